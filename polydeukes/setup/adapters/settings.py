"""Read a host's settings file, and refuse one that the host would not load."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from pdks_core.errors import PdksError
from pdks_core.text import BOM, without_bom
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.json_text import JsonText
from polydeukes.setup.adapters.registration import hooks_by_event

EMPTY = JsonText("{}\n")
_FIX = "Fix it, as the host loads no hook from such a file."


def read_as_host(root: Path, adapter: Adapter) -> JsonText:
    settings = read_settings(root / adapter.file, adapter)
    refusal = f"{adapter.title} loads no hook from {adapter.file}, as it has"
    if settings.text.startswith(BOM) and not adapter.reads_bom:
        raise PdksError(f"{refusal} a byte order mark.", "Save it as UTF-8 without one.")
    for key in settings.data:
        if adapter.only_keys and key not in adapter.only_keys:
            raise PdksError(
                f"{refusal} the key `{key}`.", f"Keep only `{'` and `'.join(adapter.only_keys)}`."
            )
    for problem in _mistyped(hooks_by_event(adapter, settings.data)):
        raise PdksError(f"In {adapter.file}, {problem}.", "Fix it, as one bad entry can turn all hooks off.")
    return settings


def read_settings(path: Path, adapter: Adapter) -> JsonText:
    settings = read_json(path, adapter, _FIX)
    for problem in _shape_problems(adapter, settings.data):
        raise PdksError(f"In {path}, {problem}.", _FIX)
    return settings


def read_json(path: Path, adapter: Adapter, fix: str) -> JsonText:
    text = read_text(path)
    body = adapter.strict_json(without_bom(text))
    if not body.strip():
        return JsonText(f"{text.rstrip()}\n{EMPTY.text}") if without_bom(text).strip() else EMPTY
    try:
        json.loads(body, object_pairs_hook=_unrepeated, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise PdksError(f"{path} is not valid JSON: {error}.", fix) from None
    return JsonText(text)


def read_text(path: Path) -> str:
    """Return the text with its own line ends and byte order mark; empty if there is no file."""
    try:
        text = path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise PdksError(
            f"Cannot read {path}: {error.strerror}.", "Make it a file that you can read."
        ) from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise PdksError(f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    return text


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key `{key}` is repeated")
    return dict(pairs)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")


def _shape_problems(adapter: Adapter, data: Any) -> Iterator[str]:
    if not isinstance(data, dict):
        yield "the top level must be an object"
        return
    if not isinstance(data.get("hooks", {}), dict):
        yield "`hooks` must be an object"
        return
    for event, groups in hooks_by_event(adapter, data).items():
        if not _is_list_of_objects(groups):
            yield f"`hooks.{event}` must be a list of objects"
        elif adapter.groups_handlers and not all(_is_list_of_objects(group.get("hooks")) for group in groups):
            yield f"each entry of `hooks.{event}` needs `hooks`, a list of objects"


def _mistyped(hooks: dict[str, Any]) -> Iterator[str]:
    for event, groups in hooks.items():
        for group in groups:
            if not isinstance(group.get("matcher", ""), str):
                yield f"a `matcher` under `hooks.{event}` must be text"
            if any(type(it.get("timeout", 1)) not in (int, float) for it in group.get("hooks", [group])):
                yield f"a `timeout` under `hooks.{event}` must be a number"


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
