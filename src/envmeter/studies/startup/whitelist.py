"""Isaac Lab's whitelist: YAML that maps a phase to the patterns of the functions to report."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

import yaml

from envmeter.errors import UsageError
from envmeter.model.text_file import read_text
from envmeter.worker.profiled_functions import Function

LARGEST_MB = 1
MOST_PATTERNS = 10_000
DEEPEST = 8

Whitelist = dict[str, list[str]]


def read(path: Path) -> Whitelist:
    """Read a whitelist as YAML nodes, never as values, so that aliases cannot blow up its size."""

    def refuse(line: int, problem: str) -> NoReturn:
        raise UsageError(f"The whitelist {path} is wrong on line {line + 1}: {problem}.")

    text = read_text(path, "whitelist", LARGEST_MB)
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST or count > 2 * MOST_PATTERNS:
                line = event.start_mark.line if event.start_mark else 0
                refuse(line, "it is far larger than a map of lists should be")
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        is_alias_error = "alias" in f"{error.context} {error.problem}"
        hint = ". Put quotes around a pattern that starts with *" if is_alias_error else ""
        refuse(line, f"it is not YAML ({error.problem}){hint}")
    except yaml.reader.ReaderError as error:
        refuse(text.count("\n", 0, error.position), "it holds a control character")
    if root is None or root.tag.endswith(":null"):
        return {}
    if not isinstance(root, yaml.MappingNode):
        refuse(root.start_mark.line, "it must map phases to lists of patterns")

    whitelist: Whitelist = {}
    total = 0
    for key, value in root.value:
        if not _is_text(key):
            refuse(key.start_mark.line, "a phase's name must be text")
        items = value.value if isinstance(value, yaml.SequenceNode) else None
        if (total := total + len(items or ())) > MOST_PATTERNS:
            refuse(key.start_mark.line, f"it has more than {MOST_PATTERNS:,} patterns")
        if items is None or not all(map(_is_text, items)):
            culprit = next((item for item in items or () if not _is_text(item)), value)
            refuse(culprit.start_mark.line, f"{key.value} must be a list of strings")
        whitelist.setdefault(key.value.strip().lower(), []).extend(item.value for item in items)
    return whitelist


def select(profiled: list[Function], patterns: list[str]) -> list[Function]:
    """Keep the matching functions. A pattern with no match becomes a row of zeros."""
    matches = {
        pattern: [f for f in profiled if fnmatchcase(f.label, pattern)] for pattern in patterns
    }
    chosen = {function for functions in matches.values() for function in functions}
    unmatched = [Function(pattern, 0.0, 0.0, 0) for pattern, hits in matches.items() if not hits]
    return [function for function in profiled if function in chosen] + unmatched


def _is_text(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str")
