"""What the real Isaac Lab and CompilerGym need to run with no download.

Both download whatever they miss, so they are only ever started in a loopback-only namespace.
As a script, this lays out CompilerGym's data from what its venv already holds.
"""

import shutil
from pathlib import Path

HERE = Path(__file__).resolve().parent
ISAAC, COMPILER_GYM = (HERE.parents[1] / ".venvs" / name for name in ("isaac", "compilergym"))
VARIABLES = {
    "ISAACSIM_ASSET_ROOT": str(HERE / "isaac_assets"),
    "WARP_CACHE_PATH": str(ISAAC / "kernels"),
    "COMPILER_GYM_SITE_DATA": str(COMPILER_GYM / "site"),
    "COMPILER_GYM_CACHE": str(COMPILER_GYM / "cache"),
}


def lay_out_compiler_gym(folder, names):
    """Give it clang, and under each name the one program that its wheel holds."""
    site = folder / "llvm-v0"
    programs = site / "benchmark/cbench-v1/contents/cBench-v1"
    runtime_data = site / "cbench-v1-runtime-data/runtime_data"
    for folder in (programs, runtime_data):
        folder.mkdir(parents=True)
    for marker in (
        site / ".unpacked",
        programs.parents[1] / ".extracted",
        runtime_data / "unpacked",
    ):
        marker.touch()
    (site / "bin").symlink_to(COMPILER_GYM / "bin")
    program = next(COMPILER_GYM.glob("lib/*/site-packages/compiler_gym/**/crc32.bc"))
    for name in names:
        shutil.copy(program, programs / f"{name}.bc")


if __name__ == "__main__":
    lay_out_compiler_gym(COMPILER_GYM / "site", ["crc32", "qsort"])  # qsort is its default.
