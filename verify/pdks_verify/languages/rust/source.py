"""The modules and tests of Rust source files."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.languages import text_of
from pdks_verify.syntax.outline import ONLY_IN_TESTS, outline

ModulePath = tuple[str, ...]

_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]*)"')
_HAS_TESTS = re.compile(r"#\[\s*[\w:]*test\w*\s*[\](]")


@dataclass(frozen=True)
class _Item:
    path: ModulePath
    node: Node
    attributes: str
    start: int
    """In bytes, with its attributes."""

    @property
    def body(self) -> Node | None:
        return self.node.child_by_field_name("body")


def module_files(root: str, tree: Tree) -> dict[ModulePath, str]:
    """Return the file of each module that has one of its own, in the crate that starts at `root`."""
    found: dict[ModulePath, str] = {}
    pending: list[tuple[ModulePath, str, str]] = [((), root, posixpath.dirname(root))]
    while pending:
        module, file, folder = pending.pop()
        if file not in tree or any(found.get(module[:depth]) == file for depth in range(len(module))):
            continue
        found[module] = file
        for item in _items(file, tree.text(file) or ""):
            if item.node.type != "mod_item" or item.body:
                continue
            below = posixpath.join(folder, *item.path)
            if moved := _PATH_ATTRIBUTE.search(item.attributes):
                start = posixpath.dirname(below if len(item.path) > 1 else file)
                target = posixpath.normpath(posixpath.join(start, moved[1]))
                pending.append(((*module, *item.path), target, posixpath.dirname(target)))
            else:
                pending += [((*module, *item.path), below + end, below) for end in (".rs", "/mod.rs")]
    return found


def has_tests(text: str) -> bool:
    return _HAS_TESTS.search(text) is not None


def with_tests_of(path: str, base_text: str, head_text: str) -> str | None:
    """Return head's code with base's tests.

    Test modules and functions that only head has are kept.
    """
    base, head = base_text.encode(), head_text.encode()
    in_head = list(_items(path, head_text))
    edits = []
    for old in _test_items(path, base_text):
        source = base[old.start : old.node.end_byte]
        same = [new for new in in_head if (new.path, new.node.type) == (old.path, old.node.type)]
        same = [new for new in same if ONLY_IN_TESTS.search(new.attributes)] or same
        if any(head[new.start : new.node.end_byte] == source for new in same):
            continue
        around = next((new.body for new in in_head if new.path == old.path[:-1] and new.body), None)
        if same:
            edits.append((same[0].start, same[0].node.end_byte, source))
        elif around or len(old.path) == 1:
            end = around.end_byte - 1 if around else len(head)
            edits.append((end, end, b"\n" + source + b"\n"))
    limit = len(head)
    for start, end, source in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        if end <= limit:
            head, limit = head[:start] + source + head[end:], start
    return head.decode() if edits else None


def _test_items(path: str, text: str) -> Iterator[_Item]:
    covered = 0
    for item in _items(path, text):
        if item.start >= covered and ONLY_IN_TESTS.search(item.attributes):
            covered = item.node.end_byte
            yield item


def _items(path: str, text: str) -> Iterator[_Item]:
    """Yield the modules and free functions, in source order."""
    root = outline(path, text).root
    pending = list(_children(root, ()))[::-1] if root else []
    while pending:
        item = pending.pop()
        yield item
        if item.node.type == "mod_item" and item.body:
            pending += list(_children(item.body, item.path))[::-1]


def _children(parent: Node, path: ModulePath) -> Iterator[_Item]:
    attributes: list[Node] = []
    for node in parent.named_children:
        if node.type in ("mod_item", "function_item"):
            name = text_of(node.child_by_field_name("name")).removeprefix("r#")
            start = (attributes or [node])[0].start_byte
            yield _Item((*path, name), node, "".join(map(text_of, attributes)), start)
        if node.type == "attribute_item":
            attributes.append(node)
        elif not node.type.endswith("comment"):
            attributes = []
