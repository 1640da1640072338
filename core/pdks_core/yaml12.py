"""YAML 1.2 with the core schema, as plain data that remembers its lines. PyYAML alone reads 1.1."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from pdks_core.errors import PdksError

Location = tuple[str | int, ...]

_MOST_NODES = 200_000
_ESCAPED_PAIR = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
_FIXES = {
    "\t": "Indent with spaces.",
    "```": "Remove the Markdown fence.",
    "\xa0": "Replace the no-break space on this line or the one before.",
    "\\": "Put a pattern in single quotes, where a backslash is itself.",
}
_PREFIX = "tag:yaml.org,2002:"
_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda text: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    "int": (
        r"[-+]?[0-9]{1,300}|0o[0-7]+|0x[0-9a-fA-F]+",
        lambda text: int(text, 0 if text[1:2] in ("o", "x") else 10),
    ),
    "float": (
        r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
        lambda text: float(text.replace(".", "") if text[-1].isalpha() else text),
    ),
    "str": (r"(?s).*", str),
}


@dataclass(frozen=True)
class Document:
    data: Any
    lines: dict[Location, int]

    def line_of(self, location: Location) -> int:
        """Of the nearest thing that is written."""
        return next(
            (self.lines[location[:n]] for n in range(len(location), 0, -1) if location[:n] in self.lines), 1
        )


class _CoreLoader(yaml.BaseLoader):
    def resolve(self, kind: type[yaml.Node], value: Any, implicit: Any) -> str:
        if kind is not yaml.ScalarNode:
            return _PREFIX + ("seq" if kind is yaml.SequenceNode else "map")
        names = (
            name for name, (pattern, _) in _SCALARS.items() if implicit[0] and re.fullmatch(pattern, value)
        )
        return _PREFIX + next(names, "str")


def parse_yaml(text: str, name: str) -> Document:
    if text.lstrip().startswith("{"):
        # JSON may use tabs, and escapes an emoji as two halves. PyYAML takes neither.
        text = re.sub(r"(?m)^[ \t]+|(?<=\":)\t+", lambda space: " " * len(space[0]), text)
        text = _ESCAPED_PAIR.sub(_as_one_escape, text)
    lines: dict[Location, int] = {}
    try:
        root = yaml.compose(text, _CoreLoader)
        return Document(None if root is None else _build(root, (), lines, name), lines)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = "".join(text.split("\n")[max(line - 2, 0) : line])
        fix = next(
            (fix for mark, fix in _FIXES.items() if mark in nearby), "Check the indentation and the quotes."
        )
        raise PdksError(f"{name}:{line}: not valid YAML: {error.problem}.", fix) from None
    except yaml.YAMLError as error:
        raise PdksError(f"{name}: not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise PdksError(f"{name} is nested too deeply, or an alias refers to itself.") from None


def _as_one_escape(match: re.Match[str]) -> str:
    if not match[1]:
        return match[0]
    character = bytes.fromhex(match[1] + match[2]).decode("utf-16-be")
    return f"\\U{ord(character):08x}"


def _build(node: yaml.Node, at: Location, lines: dict[Location, int], name: str) -> Any:
    where, tag = f"{name}:{node.start_mark.line + 1}", node.tag.removeprefix(_PREFIX)
    lines.setdefault(at, node.start_mark.line + 1)
    if len(lines) > _MOST_NODES:
        raise PdksError(f"{name} expands to more than {_MOST_NODES:,} values.", "Use fewer aliases.")
    if isinstance(node, yaml.SequenceNode) and tag == "seq":
        return [_build(item, (*at, index), lines, name) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode) and tag == "map":
        mapping = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise PdksError(
                    f"{name}:{line}: a key must be text.", "Put a value that starts with { in quotes."
                )
            if key.value in mapping:
                first = lines[*at, key.value]
                raise PdksError(
                    f"{name}:{line}: the key `{key.value}` is already on line {first}.", "Keep one."
                )
            lines[*at, key.value] = line
            mapping[key.value] = _build(value, (*at, key.value), lines, name)
        return mapping
    if isinstance(node, yaml.ScalarNode) and tag in _SCALARS and re.fullmatch(_SCALARS[tag][0], node.value):
        return _SCALARS[tag][1](node.value)
    raise PdksError(f"{where}: the tag {node.tag} is not allowed here.", "A config is plain data.")
