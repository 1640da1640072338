"""The modules of a tree, the workspaces that join them, and which of them use which."""

import os
import posixpath
import re
from collections.abc import Iterator

from pdks_core.git.objects import Tree
from pdks_verify.languages.folders import folder_at
from pdks_verify.runners.layout import folders_with, in_folder, manifests_above
from pdks_verify.runners.projects import DetectedProject

_WORD = re.compile(r'"[^"\n]*"|`[^`\n]*`|//.*|=>|[()]|(?:(?!//|=>)[^\s()])+')


def directives(text: str, verb: str) -> Iterator[list[str]]:
    """Yield the arguments of each line with this verb in a go.mod or go.work, those in a block too."""
    block = ""
    for line in text.splitlines():
        words = [word.strip('"`') for word in _WORD.findall(line) if not word.startswith("//")]
        if words[1:2] == ["("]:
            block, words = words[0], words[2:]
        elif words and not block:
            if words[0] == verb:
                yield words[1:]
            continue
        if block == verb and (arguments := [word for word in words if word != ")"]):
            yield arguments
        block = "" if ")" in words else block


def module_of(path: str, tree: Tree) -> str | None:
    return next(manifests_above(path, "go.mod", tree), None)


def workspace_of(module: str, tree: Tree) -> str | None:
    """Return the folder of the go.work that `go` finds from there, whether or not it lists the module."""
    return next(manifests_above(posixpath.join(module, "go.mod"), "go.work", tree), None)


def go_in(module: str, tree: Tree) -> str:
    """Return the start of a `go` command that works in the module."""
    workspace = workspace_of(module, tree)
    return "go" if workspace is None or module in _members(workspace, tree) else "GOWORK=off go"


def go_projects(tree: Tree) -> list[DetectedProject]:
    modules = folders_with("go.mod", tree)
    tests = (path for path in tree.entries if path.endswith("_test.go"))
    tested = {module for path in tests if _is_listed(path, module := module_of(path, tree))}
    names = {module: name_of(module, tree) for module in modules}
    has_workspace = len(modules) > 1 and any(workspace_of(module, tree) is not None for module in modules)
    imports = _imports(tree, set(names.values())) if has_workspace else set()
    return [
        DetectedProject(
            module,
            in_folder(module, f"{go_in(module, tree)} test ./...") if module in tested else None,
            tuple(it for it in _used_by(module, tree, names, imports) if it in names and it != module),
        )
        for module in modules
    ]


def _is_listed(path: str, module: str | None) -> bool:
    """Return whether `./...` in the module reaches the file."""
    parts = path.removeprefix(module or "").split("/")
    return not any(part in ("testdata", "vendor") or part.startswith(("_", ".")) for part in parts)


def _used_by(module: str, tree: Tree, names: dict[str, str], imports: set[tuple[str, str]]) -> list[str]:
    used = _replacements(module, "go.mod", tree)
    workspace = workspace_of(module, tree)
    if workspace is not None and module in (members := _members(workspace, tree)):
        # In a workspace, a module may import another without requiring it.
        required = {words[0] for words in directives(_text(module, "go.mod", tree), "require") if words}
        used += [it for it in members if names.get(it) in required or (module, names.get(it)) in imports]
        used += _replacements(workspace, "go.work", tree)
    return list(dict.fromkeys(used))


def _imports(tree: Tree, names: set[str]) -> set[tuple[str, str]]:
    """Return pairs of a module's folder and the name of a module that its code mentions as an import."""
    patterns = "".join(f'"{name}{end}\n' for name in names if name for end in '"/')
    search = ("--no-literal-pathspecs", "grep", "-zoIF", "--no-line-number", "--no-column", "-f", "-")
    found = tree.store.git(*search, tree.id, "--", "*.go", stdin=patterns.encode(), allow=(0, 1))
    matches = re.findall(rf'{tree.id}:([^\0]+)\0"(.+)["/]', os.fsdecode(found))
    return {(module_of(path, tree) or "", name) for path, name in matches}


def name_of(module: str, tree: Tree) -> str:
    return "".join(next(directives(_text(module, "go.mod", tree), "module"), []))


def _members(workspace: str, tree: Tree) -> list[str]:
    used = directives(_text(workspace, "go.work", tree), "use")
    return [folder_at(workspace, word) for words in used for word in words]


def _replacements(folder: str, file: str, tree: Tree) -> list[str]:
    replaced = directives(_text(folder, file, tree), "replace")
    return [folder_at(folder, words[-1]) for words in replaced if words and words[-1].startswith(".")]


def _text(folder: str, file: str, tree: Tree) -> str:
    return tree.text(posixpath.join(folder, file)) or ""
