"""Write YAML, and edit one entry of a document while every other character stays as its author wrote it."""

import json
import re
from typing import Any

import yaml

from polydeukes.config.merging import ConfigEdit

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Quote text that would read as a number.

        PyYAML leaves `1e3` and `0o7` bare, which YAML 1.2 takes for numbers.
        """
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, "'" if text[:1] in "0123456789.+-" else None
        )


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(sections: dict[str, Any]) -> str:
    parts = (_dumped({key: value}) for key, value in sections.items())
    return "\n".join(
        "on:" + part.removeprefix("'on':") if part.startswith("'on':") else part for part in parts
    )


def edited(text: str, edit: ConfigEdit) -> str:
    """Make the edit. Where aliases or merge keys are involved the result may be wrong, so check it."""
    node: Any = yaml.compose(text, yaml.BaseLoader)
    *above, last = edit.place
    for key in above:
        node = node.value[key] if isinstance(key, int) else {k.value: v for k, v in node.value}[key]
    if isinstance(last, int):
        number, items = last, [(item, item) for item in node.value]
    else:
        items = node.value
        number = next((at for at, (key, _) in enumerate(items) if key.value == last), len(items))
    spans = [(first.start_mark.index, _end_of(final)) for first, final in items]
    if node.flow_style:
        label = f"{json.dumps(last)}: " if isinstance(last, str) else ""
        item = None if edit.value is None else label + json.dumps(edit.value, ensure_ascii=False)
        return _in_brackets(text, spans, number, item, node.end_mark.index - 1)
    if isinstance(last, int):
        spans = [(_dash_before(text, start), end) for start, end in spans]
    new = [edit.value] if isinstance(last, int) else {last: edit.value}
    return _in_block(text, spans, number, None if edit.value is None else _dumped(new))


def _dumped(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


def _end_of(node: Any) -> int:
    """Return where the node's last value ends. A block's own end lies after the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    last = node.value[-1]
    return _end_of(last[1] if isinstance(last, tuple) else last)


def _in_brackets(text: str, spans: list[tuple[int, int]], number: int, item: str | None, closing: int) -> str:
    if item is None:
        start, end = spans[number]
        comma = re.compile(r"\s*, ?").match(text, end)
        return text[:start] + text[comma.end() if comma else end :]
    if number < len(spans):
        at, item = spans[number][0], f"{item}, "
    else:
        at, item = (spans[-1][1], f", {item}") if spans else (closing, item)
    return text[:at] + item + text[at:]


def _in_block(text: str, spans: list[tuple[int, int]], number: int, item: str | None) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    margin = " " * (spans[0][0] - _line_start(text, spans[0][0]))
    if item is None:
        start, end = _line_start(text, spans[number][0]), _line_end(text, spans[number][1])
        comments = "".join(margin + comment + newline for comment in _COMMENT.findall(text[start:end]))
        return text[:start] + comments + text[end:]
    at = _line_end(text, spans[number - 1][1]) if number else _line_start(text, spans[0][0])
    lines = "".join(margin + line + newline for line in item.rstrip("\n").split("\n"))
    return text[:at] + ("" if text[:at].endswith("\n") else newline) + lines + text[at:]


def _dash_before(text: str, start: int) -> int:
    return [found.end() - 1 for found in re.finditer(r"(?m)^ *-(?=\s)", text[:start])][-1]


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    """Return where the value's line ends.

    A block scalar ends after its line break, and any other value before it.
    """
    return text.find("\n", at - 1) + 1 or len(text)
