"""Every adapter, on its real library."""

import os
import random
import subprocess
import sys
from typing import Literal

import contract
import gymnasium
import pydantic
import pytest
from envs import known, libraries, own_api
from helpers import ROOT, codes, message, quick, row, statuses, timings, value, venv

import envmeter
from envmeter.adapters.base import Sampler, tensors
from envmeter.adapters.openenv import schema
from envmeter.model.case import BackendSetup, PoolSetup

WALK, LIBRARIES = "envs.known:Walk", "envs.libraries"
FIVE = {"max_episode_steps": 5}


def case(address, args=None, backend="loop", envs=1, expect=None, **options):
    name = f"{address.rpartition(':')[2]}-{backend}-{'-'.join(map(str, (args or {}).values()))}"
    return pytest.param((address, args, backend, envs), options, expect or {}, id=name)


@pytest.mark.parametrize(
    ("setup", "options", "expect"),
    [
        case("Pendulum-v1", FIVE),
        case("HalfCheetah-v5", FIVE, expect={"frame_skip": 5}),
        case("ale_py:ALE/Pong-v5", FIVE, expect={"frame_skip": 4}),
        case(WALK, None, "sync", 3),
        case(WALK, None, "async", 2),
        case("envs.known:vector", {"mode": "SameStep"}, "native", 3),
        case("envs.known:vector", {"mode": "Disabled"}, "native", 3),
        case("CartPole-v1", FIVE, "native", 20, setup=BackendSetup(vector_form=True)),
        case("envs.known:OldStyle"),
        case("envpool:Pendulum-v1", FIVE, "envpool", 3),
        case("envpool:Pong-v5", FIVE, "envpool", 2, expect={"frame_skip": 4}),
        case("envpool:Pendulum-v1", FIVE | {"batch_size": 2}, "envpool-async", 6),
        case("envpool:Pendulum-v1", FIVE | {"batch_size": 3}, "envpool-async", 7),
        case(f"{LIBRARIES}:ale_vector", None, "native", 3, expect={"frame_skip": 3}),
        case(f"{LIBRARIES}:sb3", None, "native", 3, expect={"frame_skip": 2}),
        case(f"{LIBRARIES}:sb3", {"subprocess": True}, "native", 2, expect={"frame_skip": 2}),
        case(f"{LIBRARIES}:tensors", None, "native", 3),
        case(f"{LIBRARIES}:rps", expect={"agents": 2}),
        case(f"{LIBRARIES}:rps", {"parallel": True}, expect={"agents": 2}),
        case("dm_control:walker/walk", {"time_limit": 0.125}, expect={"frame_skip": 10}),
        case(f"{LIBRARIES}:torchrl_single"),
        case(f"{LIBRARIES}:torchrl_batch", None, "native", 3, expect={"frame_skip": None}),
        case(f"{LIBRARIES}:envpool_dm", None, "native", 3),
        case("envs.served:Counter"),
        case("envs.own_api:Machine", expect={"frame_skip": 2}, adapter="envs.own_api:Honest"),
    ],
)
def test_the_contract(setup, options, expect):
    address, args, backend, envs = setup
    if address.startswith("envpool:"):
        args = dict(args)
        pool = PoolSetup(args.pop("batch_size", None))
        options = {"setup": BackendSetup(envpool_task=address.partition(":")[2]), "pool": pool}
    contract.verify(contract.build(address, args, backend, envs, **options), envs, **expect)


def test_a_session_keeps_the_contract(server):
    contract.verify(contract.build(server, backend="sessions"))


@pytest.mark.extended
@pytest.mark.parametrize(
    ("name", "factory", "envs", "frame_skip"),
    [
        ("jax", "gymnax_pendulum", 4, 1),
        ("jax", "brax_reacher", 3, 4),
        ("jax", "playground_cartpole", 3, 1),
        ("jax", "jumanji_tour", 12, 1),
        ("jax", "craftax_world", 2, 1),
        ("gym", "old_gym", 1, 1),
    ],
)
@pytest.mark.timeout(900)  # Craftax builds its textures, and then compiles for a minute.
def test_the_contract_in_a_further_venv(name, factory, envs, frame_skip):
    words = [f"{LIBRARIES}:{factory}", str(envs), str(frame_skip)]
    command = [venv(name), ROOT / "tests/contract.py", *words]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "src")})


@pytest.mark.parametrize(
    "cheat", [own_api.CountsResets, own_api.ForgetsItsPlace, own_api.IgnoresPolicy]
)
def test_the_contract_fails_an_adapter_that_cheats(cheat):
    with pytest.raises(AssertionError, match=r"steps|policy"):
        contract.verify(cheat(own_api.Machine()), frame_skip=2)


def test_a_users_own_adapter_is_used_by_address():
    report = quick(own_api.Machine, "processes", workers=2, steps=100, adapter=own_api.Honest)
    assert timings(report, "processes")[0]["episodes"] in range(18, 23)
    deaf = quick(own_api.Machine, adapter=own_api.IgnoresPolicy, policy_ms=1)
    assert "cannot run a policy" in row(deaf).error


def test_envpool_options_reach_the_pool_and_the_code():
    options = {"envs": 6, "batch_size": 3, "pool_threads": 1, "pool_affinity": 0}
    report = quick("envpool:LunarLander-v3", "envpool-async,sync", **options)
    assert statuses(report) == {"loop": "ok", "sync": "unsupported", "envpool-async": "ok"}
    built = timings(report, "envpool-async")[0]["built"]
    assert built["batch"] == 3
    assert "num_threads=1, thread_affinity_offset=0, batch_size=3" in built["code"]


def test_envpool_never_passes_off_another_version():
    report = quick("Taxi-v4", "envpool")
    assert "Taxi-v3" in row(report, backend="envpool").error
    assert report.exit_status == 0


@pytest.mark.extended
def test_vector_forms_that_do_other_work_are_flagged():
    report = quick("ale_py:ALE/Pong-v5", "native,envpool", envs=2)
    native, pool = (each.message for each in report.findings if each.code == "unfair")
    assert "reward clipping off against on" in native
    assert "sticky actions 0.25 against none" in pool
    assert "Use loop" in message(report, "recommendation")


@pytest.mark.extended
def test_procgen():
    assert statuses(quick("envpool:CoinrunEasy-v0", "envpool")) == {"loop": "ok", "envpool": "ok"}


def test_a_game_of_turns_has_a_step_for_each_legal_move():
    report = quick("pettingzoo.classic.tictactoe_v3:env", episodes=200)
    (timing,) = timings(report, "loop")
    assert timing["steps"] == timing["agent_steps"]
    assert 7 < timing["steps"] / 200 < 8.2  # Random legal play; an illegal move would end it early.


def test_agent_steps_are_reported_apart():
    report = quick(libraries.rps)
    assert value(report, "agent_steps_per_s") == pytest.approx(2 * value(report, "steps_per_s"))


def test_a_cuda_device_is_waited_for_inside_advance(monkeypatch):
    """No GPU is needed to see the call; that it waits is PyTorch's promise."""
    adapter = contract.build(f"{LIBRARIES}:tensors", None, "native", 3)
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    waits = []
    monkeypatch.setattr(tensors, "_cuda_devices_in_use", lambda: [0])
    monkeypatch.setattr("torch.cuda.synchronize", lambda _: waits.append(adapter.env.age[0].item()))
    adapter.advance(4)
    assert waits == [4]
    on_meta = sys.modules["torch"].zeros(1, device="meta")
    assert tensors.actions_like({"policy": on_meta})([1.0]).device.type == "meta"


@pytest.mark.extended
def test_gymnax_reports_compilation_apart_and_can_run_a_policy():
    report = quick("gymnax:CartPole-v1", "native", envs=64, python=venv("jax"))
    (timing,) = timings(report, "native")
    assert timing["warm_up"]["first_call_s"] > 10 * timing["warm_up"]["call_s"]
    assert 15 < timing["steps"] / timing["episodes"] < 30
    assert "policy-bound" in codes(quick("gymnax:CartPole-v1", python=venv("jax"), policy_ms=20))


@pytest.mark.extended
def test_another_venv_gets_none_of_our_packages(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "import gym, importlib.util\n"
        "for name in ('gymnasium', 'rich', 'psutil', 'scipy', 'clock', 'server'):\n"
        "    assert importlib.util.find_spec(name) is None, name\n"
        "def make(): return gym.make('CartPole-v1')"
    )
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(pytest.__path__[0]))  # noqa: PTH120
    for target in ("mine.py:make", "CartPole-v1"):
        report = envmeter.throughput(target, python=venv("gym"), rounds=1, duration=0.05)
        assert statuses(report) == {"loop": "ok", "threads": "ok", "processes": "ok"}
        assert report.machine["packages"]["gym"] == "0.23.1"


class Inner(pydantic.BaseModel):
    kind: Literal["a", "b"]
    pair: tuple[int, bool]


class Outer(pydantic.BaseModel):
    odd: int = pydantic.Field(gt=-7, lt=-1, multiple_of=3)
    share: float = pydantic.Field(gt=0, lt=1e-3)
    text: str = pydantic.Field(min_length=7, max_length=8)
    parts: list[Inner] = pydantic.Field(min_length=2)
    table: dict[str, int]
    next: "Outer | None" = None


def test_generated_actions_fit_their_schema():
    rng = random.Random(0)
    made = [
        Outer.model_validate(schema.generate(Outer.model_json_schema(), rng)) for _ in range(50)
    ]
    assert {each.odd for each in made} == {-6, -3}


@pytest.mark.parametrize("kind", ["env_v0", "parallel_v0"])
def test_pettingzoo_needs_no_list_of_possible_agents(kind):
    factory = "env" if kind == "env_v0" else "parallel_env"
    adapter = contract.build(f"pettingzoo.test.example_envs.generated_agents_{kind}:{factory}")
    assert adapter.describe().action is None
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    assert adapter.advance(300).agent_steps >= 300


def test_a_multibinary_mask_of_two_flags_for_each_bit_is_followed():
    sampler = Sampler(gymnasium.spaces.MultiBinary(3), 0)
    drawn = {tuple(sampler.legal([1, 0, 0, 1, 1, 1])) for _ in range(30)}
    assert drawn == {(0, 1, 0), (0, 1, 1)}


def test_an_object_that_we_would_call_wrongly_is_unsupported_and_not_broken():
    class Functional:
        action_space = gymnasium.spaces.Discrete(2)

        def reset(self, key):
            return 0

        def step(self, key, state, action):
            return state

    report = envmeter.check(Functional)
    assert (row(report).status, codes(report, "error"), report.exit_status) == (
        "unsupported",
        [],
        3,
    )
    assert "step(key, state, action) fits no API" in row(report).error
    assert "--adapter" in row(report).error


def test_a_port_that_kept_return_info_runs_and_an_info_that_no_vector_holds_is_no_error():
    report = quick(known.HalfPorted, backend="loop,sync", envs=8, steps=400)
    assert {row.case["backend"]: row.status for row in report.tables["rates"]} == {
        "loop": "ok",
        "sync": "unsupported",
    }
    assert codes(report, "error") == []


def test_five_values_from_a_reset_without_a_seed_are_not_taken_for_the_old_gym():
    report = quick(known.Unseedable, steps=50)
    assert value(report, "steps_per_s") == pytest.approx(5 * value(report, "episodes_per_s"))
    assert envmeter.startup(known.Unseedable, rounds=1).exit_status == 0
    assert codes(envmeter.check(known.Unseedable, only="determinism,seeding"), "error") == []
