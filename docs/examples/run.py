"""Runs the manual's examples, and writes their output into it: `make docs`, or `run.py PAGE ...`.

A page is one shell script, in a new folder that has the files of this one. It has no network.

| In the page | Is |
|---|---|
| a `console` block | Commands after `$ `. What they print replaces the other lines. |
| a `sh` block, or a comment `<!-- sh: ... -->` | Commands that have to succeed |
| a `python` block | A program that has to succeed. With `title="NAME"`, any block is that file. |
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PAGES = [HERE.parents[1] / "README.md", *sorted(HERE.parent.glob("*.md"))]
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
BLOCK = re.compile(
    r'^```(?P<kind>\w+)(?: title="(?P<file>.*?)")?\n(?P<code>.*?)^```|<!-- sh: (?P<hidden>.*?) -->',
    re.M | re.S,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
STATUS = re.compile(r"^\[exit status (\d+)\]\n\Z", re.M)


class Shown(NamedTuple):
    command: str
    output: str
    status: int

    def text(self):
        status = f"[exit status {self.status}]\n" if self.status else ""
        return f"$ {self.command}\n{self.output}{status}"


def shown_in(code):
    """Return the commands of a `console` block, with the output that it gives for them."""
    return [
        Shown(command, STATUS.sub("", output), int(next(iter(STATUS.findall(output)), 0)))
        for command, output in COMMAND.findall(code)
    ]


def shown_on(text):
    blocks = (block for block in BLOCK.finditer(text) if block["kind"] == "console")
    return [shown for block in blocks for shown in shown_in(block["code"])]


def script_of(text):
    lines = []
    for block in BLOCK.finditer(text):
        kind, code = block["kind"], block["code"]
        if block["file"] or kind == "python":
            file = shlex.quote(block["file"] or "example.py")
            lines.append(f"mkdir -p $(dirname {file}); printf %s {shlex.quote(code)} > {file}")
            lines += [] if block["file"] else ["python example.py"]
        elif kind == "console":
            lines += [
                f'{{ {shown.command}\n}} >> "$SHOWN" && status=0 || status=$?\n'
                'printf "\\0%s\\0" $status >> "$SHOWN"'
                for shown in shown_in(code)
            ]
        elif kind == "sh" or block["hidden"]:
            lines.append(code or block["hidden"])
    return "\n".join(lines)


def run(text):
    """Run a page. Return what each command of its `console` blocks printed, and its status."""
    with tempfile.TemporaryDirectory() as temporary:
        project, shown = Path(temporary, "project"), Path(temporary, "shown")
        shutil.copytree(HERE, project, ignore=shutil.ignore_patterns("run.py", "__pycache__"))
        shown.touch()
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        variables = os.environ | {"PATH": path, "SHOWN": str(shown), "COLUMNS": "100"}
        for role in ("AUTHOR", "COMMITTER"):
            variables |= {f"GIT_{role}_NAME": "docs", f"GIT_{role}_EMAIL": "docs@example.invalid"}
        command = [*LOOPBACK_ONLY, "bash", "-ec", script_of(text)]
        done = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        printed = shown.read_text().replace(temporary, "~").replace(sys.prefix, "~/venv")
    parts = printed.split("\0")
    results = zip(shown_on(text), parts[0:-1:2], parts[1::2], strict=True)
    return [Shown(old.command, output, int(status)) for old, output, status in results]


def regenerated(text):
    results = iter(run(text))

    def rewritten(block):
        if block["kind"] != "console":
            return block[0]
        return f"```console\n{''.join(next(results).text() for _ in shown_in(block['code']))}```"

    return BLOCK.sub(rewritten, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        if shown_on(page.read_text()):
            print(page.name, flush=True)
            page.write_text(regenerated(page.read_text()))
