"""What it costs to keep the user's files safe, and to give a commit its files."""

import os
import time
from pathlib import Path
from statistics import median

import common
import histories
from common import ENVMETER, heading, row

import envmeter
from envmeter.runner import overlay

FILES, LARGE_FILES, SMALL_IGNORED = 20_000, 20, 20_000
READS_DATA = "\nDATA = open('data/0.bin', 'rb').read(8)\n"
SUBJECTS = """
import copy, os
from heater import Heater
class Copies(Heater):
    state = {"a": [1, 2, 3] * 20, "b": [[1.0] * 4 for _ in range(20)]}
    def conduct(self, push): copy.deepcopy(self.state)
class Writes(Heater):
    def conduct(self, push):
        with open("steps.log", "a") as file: file.write("a step\\n")
"""


def repository(name, *, is_large, reads_data):
    Path(name, "data").mkdir(parents=True)
    os.chdir(name)
    histories.make(0)
    Path(".gitignore").write_text("data/\n")
    Path("heater.py").write_text(Path("heater.py").read_text() + READS_DATA * reads_data)
    Path("data/0.bin").write_bytes(bytes(1000))
    if is_large:
        for number in range(FILES):
            (folder := Path(f"tracked/{number // 50}")).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.txt").write_text(os.urandom(1000).hex())
        for number in range(SMALL_IGNORED):
            (folder := Path(f"data/images/{number // 200}")).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.png").write_bytes(bytes(1000))
        for number in range(LARGE_FILES):
            Path(f"data/{number}.bin").write_bytes(os.urandom(2**20) * 103)
    histories.git("add", "--all")
    histories.git("-c", "gc.auto=0", "commit", "-qm", "All")
    histories.git("gc", "-q")
    os.chdir("..")
    os.sync()
    return Path(name).absolute()


def large_repository():
    """`diff --against` of one episode, with 20,000 tracked files of 2 kB, and 2 GB of ignored data
    in 20,020 files. Target: at most 3 s longer than in a repository of two files."""
    heading("The environment reads", "Small, s", "Large, s", "Difference, s")
    command = [*ENVMETER, "diff", "heater.py:Heater", "--against", "HEAD", "--episodes", "1"]
    home = Path.cwd()
    for reads_data in (False, True):
        os.chdir(home)
        places = [
            repository(f"{reads_data}-{is_large}", is_large=is_large, reads_data=reads_data)
            for is_large in (False, True)
        ]
        times = {place: [] for place in places}
        for place in places * 5:
            os.chdir(place)
            time.sleep(1)  # The disk is still busy with the last run's copies.
            times[place].append(common.seconds_of(command))
        small, large = (median(each) for each in times.values())
        name = "an ignored file" if reads_data else "no ignored file"
        row(name, f"{small:.1f}", f"{large:.1f}", f"{large - small:.1f}")
    os.chdir(home)


def protection():
    """The rate under each kind of protection, over that with none, in 12 rounds that take turns."""
    heading("A step", "Overlay", "Guard")
    Path("project").mkdir()
    os.chdir("project")
    histories.make(0)
    Path("subjects.py").write_text(SUBJECTS)
    mount, kinds = overlay.mount, ("none", "overlay", "guard")
    for name, words in (("Copies", "copies its state"), ("Writes", "opens and writes a file")):
        rates = {kind: [] for kind in kinds}
        for kind in kinds * 12:
            os.environ["ENVMETER_WRITABLE"] = "." if kind == "none" else ""
            overlay.mount = mount if kind == "overlay" else lambda *_: None
            report = envmeter.throughput(
                f"subjects.py:{name}", backend="loop", rounds=1, duration=0.3
            )
            rates[kind].append(report.rows()[0]["steps_per_s"])
            Path("steps.log").unlink(missing_ok=True)
        row(words, *(common.ratio(rates["none"], rates[kind], 2) for kind in kinds[1:]))


if __name__ == "__main__":
    common.main(large_repository, protection)
