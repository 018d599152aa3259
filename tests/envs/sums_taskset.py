"""A taskset for verifiers. Run as a script, it saves traces as the library does."""

import sys

import verifiers.v1 as vf

__all__ = ["Sums"]


class Data(vf.TaskData):
    total: int


class Sum(vf.Task[Data]):
    @vf.reward
    async def contains(self, trace):
        return float(str(self.data.total) in trace.last_reply)

    @vf.reward
    async def passes_tests(self, trace, runtime):
        raise AssertionError("there is no sandbox")


class Sums(vf.Taskset[Sum, vf.TasksetConfig]):
    def load(self):
        for a in range(200, 230):
            yield Sum(Data(prompt=f"{a} + {a}", total=2 * a), self.config.task)


def save(file):
    from verifiers.v1.graph import MessageNode

    for task in Sums(vf.TasksetConfig()).take(6):
        about = vf.TraceTask(type="Sum", data=task.data)
        for said in (["let me see", str(task.data.total)], ["no idea"]):
            replies = [vf.AssistantMessage(content=each) for each in said]
            nodes = [MessageNode(message=vf.UserMessage(content=task.data.prompt))]
            nodes += [MessageNode(parent=n, message=m, sampled=True) for n, m in enumerate(replies)]
            agent = vf.AgentInfo(config=vf.AgentConfig())
            trace = vf.Trace(task=about, agent=agent, nodes=nodes, ok=True)
            trace.record_reward("contains", float(len(said) > 1), 1.0)
            print(vf.Episode(task=about, traces=[trace], ok=True).model_dump_json(), file=file)


if __name__ == "__main__":
    save(sys.stdout)
