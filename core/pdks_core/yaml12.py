"""Parse YAML 1.2 with merge keys into plain data that remembers its lines. PyYAML alone reads 1.1."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from pdks_core.errors import PdksError
from pdks_core.text import without_bom

Location = tuple[str | int, ...]
Entries = dict[str, tuple[int, yaml.Node]]
"""A mapping's keys, each with the line that it is written on and its value."""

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
    """Parsed data, with the line on which each value was written."""

    data: Any
    lines: dict[Location, int]

    def line_of(self, location: Location) -> int:
        """Return the line of this location, or else of the nearest enclosing one that is written."""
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
    """Parse YAML or JSON that may start with a byte order mark. `name` is the file's, for errors."""
    text = without_bom(text)
    if text.lstrip().startswith("{"):
        # JSON may use tabs, and escapes an emoji as two halves. PyYAML takes neither.
        text = re.sub(r"(?m)^[ \t]+|(?<=\":)\t+", lambda space: " " * len(space[0]), text)
        text = _ESCAPED_PAIR.sub(_as_one_escape, text)
    lines: dict[Location, int] = {}
    try:
        root = yaml.compose(text, _CoreLoader)
        return Document(None if root is None else _Builder(name, lines).build(root, ()), lines)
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


class _Builder:
    def __init__(self, name: str, lines: dict[Location, int]) -> None:
        self._name, self._lines = name, lines
        self._known: dict[int, Entries] = {}
        """By the node's id. A mapping that is merged many times is worked out once."""
        self._merged = 0

    def build(self, node: yaml.Node, at: Location) -> Any:
        tag = node.tag.removeprefix(_PREFIX)
        self._lines.setdefault(at, _line(node))
        self._check_size()
        if isinstance(node, yaml.SequenceNode) and tag == "seq":
            return [self.build(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode) and tag == "map":
            mapping = {}
            for key, (line, value) in self._entries(node).items():
                self._lines[*at, key] = line
                mapping[key] = self.build(value, (*at, key))
            return mapping
        if (
            isinstance(node, yaml.ScalarNode)
            and tag in _SCALARS
            and re.fullmatch(_SCALARS[tag][0], node.value)
        ):
            return _SCALARS[tag][1](node.value)
        raise self._error(node, f"the tag {node.tag} is not allowed here.", "A config is plain data.")

    def _entries(self, node: yaml.MappingNode) -> Entries:
        """Return what `<<` merges in, under the mapping's own keys. Of several sources, the first wins."""
        if id(node) not in self._known:
            own: Entries = {}
            merged: Entries = {}
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise self._error(key, "a key must be text.", "Put a value that starts with { in quotes.")
                if key.value in own:
                    fix = "List them in one: `<<: [*a, *b]`." if _is_merge(key) else "Keep one."
                    raise self._error(
                        key, f"the key `{key.value}` is already on line {own[key.value][0]}.", fix
                    )
                own[key.value] = (_line(key), value)
                if _is_merge(key):
                    merged = self._merge(key, value)
            if any(_is_merge(key) for key, _ in node.value):
                del own["<<"]
            self._known[id(node)] = merged | own
        return self._known[id(node)]

    def _merge(self, key: yaml.Node, value: yaml.Node) -> Entries:
        merged: Entries = {}
        for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            if not isinstance(source, yaml.MappingNode) or source.tag != _PREFIX + "map":
                raise self._error(key, "`<<` merges only mappings.", "Write `<<: *name` or `<<: [*a, *b]`.")
            entries = self._entries(source)
            self._merged += len(entries)
            self._check_size()
            for name, entry in entries.items():
                merged.setdefault(name, entry)
        return merged

    def _check_size(self) -> None:
        if max(len(self._lines), self._merged) > _MOST_NODES:
            raise PdksError(
                f"{self._name} expands to more than {_MOST_NODES:,} values.", "Use fewer aliases."
            )

    def _error(self, node: yaml.Node, problem: str, fix: str) -> PdksError:
        return PdksError(f"{self._name}:{_line(node)}: {problem}", fix)


def _is_merge(key: yaml.ScalarNode) -> bool:
    return key.value == "<<" and key.style is None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
