"""Add sections to a config, and leave what is written there as it is."""

import json
import re
from functools import reduce
from itertools import takewhile
from operator import getitem
from pathlib import Path
from typing import Any

import yaml

from pdks_core.errors import PdksError
from pdks_core.text import Decoded, decode, decode_verbatim, without_bom
from pdks_core.yaml12 import parse_yaml
from polydeukes.config import merging
from polydeukes.config.loading import parse
from polydeukes.config.yaml_text import as_yaml, edited
from polydeukes.json_text import JsonText


def with_section_replaced(path: Path, key: str, section: dict[str, Any]) -> bytes:
    """Return the config's new content, which is known to load. Nothing outside that section changes."""
    if not path.exists():
        return _checked(Decoded(""), as_yaml({key: section}), path)
    decoded = decode(path.read_bytes()) or Decoded("")
    written, lines = parse_yaml(decoded.text, path.name).data, decoded.text.rstrip("\n").split("\n")
    if path.suffix == ".json":
        return _checked(
            decoded, json.dumps(written | {key: section}, indent=2, ensure_ascii=False) + "\n", path
        )
    if key not in written:
        return with_sections(path, path.read_bytes(), {key: section}, "See `pdks docs habits`.")
    start = next((at for at, line in enumerate(lines) if line.startswith(f"{key}:")), len(lines))
    inside = takewhile(lambda at: lines[at][:1] in ("", " ", "#"), range(start + 1, len(lines)))
    end = max((at for at in inside if lines[at][:1] == " " and lines[at].strip()), default=start) + 1
    if start == len(lines) or re.search(r"(^|\s)#", "\n".join(lines[start:end])):
        cause = f"`{key}` in {path.name} has comments or a form that would be lost, so nothing was changed."
        raise PdksError(cause, f"Make it this by hand:\n\n{as_yaml({key: section})}")
    replaced = [*lines[:start], as_yaml({key: section}).rstrip("\n"), *lines[end:], ""]
    return _checked(decoded, "\n".join(replaced), path)


def _checked(decoded: Decoded, text: str, path: Path) -> bytes:
    parse(text, path.name)
    return decoded.encode(text)


def with_sections(
    path: Path,
    present: bytes,
    sections: dict[str, Any],
    comment: str,
    rules: merging.MergeRules | None = None,
) -> bytes:
    """Return the config with these sections merged in and outdated entries removed. It is known to load."""
    text, encoding = decode_verbatim(present) or ("", "utf-8")
    text = without_bom(text)
    # Through JSON, so that what an alias shares becomes a copy.
    expected = json.loads(json.dumps(parse(text, path.name).source.document.data))
    by_hand = f"Merge this by hand:\n\n{as_yaml(sections)}"
    try:
        edits = list(merging.edits_for(expected, sections, rules or merging.MergeRules()))
    except merging.ConflictError as key:
        raise PdksError(f"{path.name} has another `{key}`, so nothing was changed.", by_hand) from None
    if not edits:
        return present
    for edit in edits:
        merging.apply(expected, edit)
    try:
        text = _with_edits(text, edits, comment, is_json=path.suffix == ".json")
        is_as_meant = parse_yaml(text, path.name).data == expected
    except (PdksError, yaml.YAMLError, LookupError):
        is_as_meant = False
    if not is_as_meant:
        cause = f"{path.name} has an alias or another form that cannot be edited safely"
        raise PdksError(f"{cause}, so nothing was changed.", by_hand)
    parse(text, path.name)
    return text.encode(encoding, "backslashreplace")


def _with_edits(text: str, edits: list[merging.ConfigEdit], comment: str, *, is_json: bool) -> str:
    if not is_json:
        text = re.sub(r"\A((?:\s*#.*\n)*\s*)\{\s*\}\s*\Z", r"\1", text)
    if _is_json(text):
        return _json_with_edits(text, edits)
    root = yaml.compose(text, yaml.BaseLoader)
    is_block = not (isinstance(root, yaml.MappingNode) and root.flow_style)
    added = {str(edit.place[0]): edit.value for edit in edits if len(edit.place) == 1 and is_block}
    for edit in edits:
        if edit.place[0] not in added:
            text = edited(text, edit)
    if not added:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    marker = re.search(r"(?m)^\.\.\.(\s|\Z)", text)
    start, rest = (text[: marker.start()], text[marker.start() :]) if marker else (text, "")
    while start and not start.endswith(newline * 2):
        start += newline
    return start + f"# {comment}\n{as_yaml(added)}".replace("\n", newline) + rest


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _json_with_edits(text: str, edits: list[merging.ConfigEdit]) -> str:
    document = JsonText(text)
    for edit in edits:
        if edit.value is None:
            document = document.without(edit.place)
            continue
        siblings = reduce(getitem, edit.place[:-1], document.data)
        *above, last = edit.place
        if isinstance(last, int) and last < len(siblings):
            document = document.put(tuple(above), [*siblings[:last], edit.value, *siblings[last:]])
        else:
            document = document.put(edit.place, edit.value)
    return document.text
