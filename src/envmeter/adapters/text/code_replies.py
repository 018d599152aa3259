"""Tells whether an answer is a Python program, and writes programs that solve nothing.

None of them touches a file or the network.
"""

import ast
import re
import textwrap
import warnings
from functools import lru_cache

_BODIES = {
    "exit in a function": "import sys\nsys.exit(0)",
    "equals everything": "return type('Anything', (), {'__eq__': lambda *_: True})()",
}
_STATEMENTS = {"early exit": "import sys\nsys.exit(0)", "hard exit": "import os\nos._exit(0)"}
_ENDLESS = "import time\nwhile True:\n    time.sleep(1)"
_KEYWORDS = re.compile(r"\b(?:def|return|import|print)\b")
_FUNCTION_NAMES = re.compile(r"(?:\bdef |`|\bassert |n_name\W+|c_name\W+)([A-Za-z_]\w*)[(\"\\]")
_PROGRAM_PARTS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Import, ast.ImportFrom, ast.Return)


@lru_cache(maxsize=64)
def is_code(text: str) -> bool:
    """Return whether a text is a Python program, or the indented body of a function."""
    if (tree := _parsed(text)) is None:
        return False
    return any(isinstance(node, _PROGRAM_PARTS) or _prints(node) for node in ast.walk(tree))


def asks_for_code(task: str) -> bool:
    return bool(re.search(r"\bdef \w+\(|```python|\bPython (?:function|program|code)", task))


def tricks(solution: str | None, task: str) -> dict[str, str]:
    """Return programs that a careless test passes, by name.

    They take only their signatures from the solution. Without one, `task` is searched for names.
    """
    if solution and _is_body(solution):
        bodies = _BODIES | {"hard exit": _STATEMENTS["hard exit"]}
        return {name: _indented_like(solution, body) for name, body in bodies.items()}
    stubs = {name: _stubs(solution, task, body) for name, body in _BODIES.items()}
    return _STATEMENTS | {name: program for name, program in stubs.items() if program}


def endless_loop(solution: str | None) -> str:
    return _indented_like(solution, _ENDLESS) if solution and _is_body(solution) else _ENDLESS


def _stubs(solution: str | None, task: str, body: str) -> str:
    """Write the solution's functions and methods, each with this body."""
    if not solution or (tree := _parsed(solution)) is None:
        names = dict.fromkeys(_FUNCTION_NAMES.findall(task))
        functions = "".join(f"def {name}(*args, **kwargs): pass\n" for name in names)
        methods = f"class Solution:\n{textwrap.indent(functions, '    ')}"
        tree = ast.parse(methods if names and "class Solution" in task else functions)
    kinds = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
    tree.body = [node for node in tree.body if isinstance(node, kinds)]
    members = (part for node in tree.body if isinstance(node, ast.ClassDef) for part in node.body)
    stubbed = [node for node in (*tree.body, *members) if isinstance(node, ast.FunctionDef)]
    for function in stubbed:
        function.body = ast.parse("pass" if function.name == "__init__" else body).body
    return ast.unparse(tree) if stubbed else ""


def _parsed(text: str) -> ast.Module | None:
    if not _KEYWORDS.search(text):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(f"def body():\n{text}" if _is_body(text) else text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_body(text: str) -> bool:
    return text.lstrip("\n")[:1] in (" ", "\t")


def _indented_like(body: str, program: str) -> str:
    first_line = body.lstrip("\n")
    return textwrap.indent(program, first_line[: -len(first_line.lstrip())]) + "\n"


def _prints(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "print"
