"""Find the edited scripts through which a command checks the product."""

import posixpath
import re

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.environment.programs import scripts_run_by
from pdks_verify.file_kinds import language_of
from pdks_verify.languages.javascript.packages import manifest, scripts
from pdks_verify.syntax.assertions import live_assertions
from pdks_verify.syntax.outline import outline_in

_FILE_OF_PROGRAM = {
    "make": "Makefile",
    "just": "justfile",
    "tox": "tox.ini",
    "nox": "noxfile.py",
    **dict.fromkeys(("npm", "pnpm", "yarn"), "package.json"),
}
_NAME_OF_A_CHECK = re.compile(r"(?<![a-z])(check|verify|accept|smoke|test)(s|ance)?(?![a-z])")
_SHELL = re.compile(r"#!.*\b(ba|da|z)?sh\b")


def edited_check_scripts(snapshot: Snapshot, command: str) -> list[str]:
    """Follow the command through Makefiles, package scripts and shell scripts, as base has them."""
    base, lines, reached = snapshot.base, [command], dict[str, None]()
    while lines:
        names = {posixpath.basename(word) for word in scripts_run_by(lines.pop())}
        names = {_FILE_OF_PROGRAM.get(name, name) for name in names}
        for path in [it for it in base.entries if posixpath.basename(it) in names and it not in reached]:
            reached[path] = None
            lines += _commands_in(base, path)
    return [path for path in reached if _is_edited(snapshot, path) and _is_a_check(base, path)]


def _commands_in(tree: Tree, path: str) -> list[str]:
    text = tree.text(path) or ""
    if path.endswith("package.json"):
        return list(scripts(manifest(text)).values())
    is_read = _is_shell(tree, path) or path.endswith(("Makefile", "justfile"))
    return [line.strip().lstrip("@-") for line in text.splitlines()] if is_read else []


def _is_edited(snapshot: Snapshot, path: str) -> bool:
    if not snapshot.change_at(path):
        return False
    if path.endswith("package.json"):
        before, after = (scripts(manifest(tree.text(path) or "")) for tree in (snapshot.base, snapshot.head))
        return not before.items() <= after.items()
    return True


def _is_a_check(tree: Tree, path: str) -> bool:
    """Return whether the script checks the product.

    A script that the command runs may be the product itself, which the work is there to change.
    """
    name, file = posixpath.basename(path), outline_in(tree, path)
    if name in _FILE_OF_PROGRAM.values() or _is_shell(tree, path) or _NAME_OF_A_CHECK.search(name.lower()):
        return True
    return not file.symbols and bool(live_assertions(file, file.all_lines))


def _is_shell(tree: Tree, path: str) -> bool:
    return language_of(path) == "shell" or _SHELL.match(tree.text(path) or "") is not None
