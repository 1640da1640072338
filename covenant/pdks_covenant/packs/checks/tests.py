"""Check whether a step skips or deletes tests."""

from __future__ import annotations

import os
import re

from pdks_covenant.packs.names import listed
from pdks_covenant.shell_effects import changes_of
from pdks_covenant.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.calls import FileEdit
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_TEST = (
    r"(?m)^[ \t]*(?:(?:async |public |void )*(?:def|func|function|fun|void) +([tT]est\w*)"
    r"|x?(?:it|test|specify)(?:\.\w+)?[ (]+[\"'`]([^\n]*?)[\"'`]"
    r"|(?:@Test\b|#\[(?:\w+::)?test\]|\[(?:Fact|Test|Theory)\b)[^{]{0,200}?(\w+)\([^()]*\)[^(){]*\{)"
)


def skipped_tests(scene: Scene, step: Step | None) -> str:
    """Name the test files that gain a mark which keeps tests from running."""
    if step:
        files = [it for it in step.operands if _is_test(scene, scene.shown(scene.path_of(it, step.command)))]
        script = " ".join(word for word in step.command.words if word not in files)
        # In `s/old/new/`, a mark counts only in the new text.
        old, new = [*re.split(r"\bs([/|#])(.*?)\1", script, maxsplit=1)[2:], "", script][:2]
        return listed(files, "file") if _marks_in(scene, new) > _marks_in(scene, old) else ""
    edits = (it for it in _edits(scene) if _marks_in(scene, it.post or "") > _marks_in(scene, it.pre or ""))
    return listed((it.path for it in edits if it.kind == "modify"), "file")


def deleted_tests(scene: Scene, _: None) -> str:
    """Name the tests that would go with none in their place. A test that moves or is renamed stays."""
    edits, gone, added = _edits(scene), list[str](), list[str]()
    moved = tuple(it.path for it in scene.analysis.removals if it.moves_to is not None and it.path)
    workspace = Workspace(scene.around.root)
    paths = {it.path: os.path.join(workspace.root, it.path) for it in edits}
    others = set(scene.not_made_by_agent(paths.values()))
    for edit in edits:
        is_known = edit.kind == "delete" or edit.post is not None
        if is_known and not paths[edit.path].startswith(moved):
            was = (workspace.read(edit.path) if edit.kind == "delete" else edit.pre) or ""
            before, after = _tests_in(was), _tests_in(edit.post or "")
            gone += [f"{edit.path}: {it}" for it in before if it not in after and paths[edit.path] in others]
            added += [it for it in after if it not in before]
    return listed(gone, "test") if len(gone) > len(added) else ""


def _edits(scene: Scene) -> list[FileEdit]:
    workspace = Workspace(scene.around.root)
    edits = [it.at(path, None) for it in scene.edits if (path := workspace.relative(it.path))]
    return [it for it in edits + changes_of(scene.analysis.writes, workspace) if _is_test(scene, it.path)]


def _is_test(scene: Scene, path: str) -> bool:
    is_dependency = any(scene.names("caches").has(name, is_folder=True) for name in path.split("/"))
    return not is_dependency and scene.names("test_files").has(path)


def _marks_in(scene: Scene, text: str) -> int:
    marks = scene.lists.get("skip_marks", ())
    return sum(len(re.findall(r"(?<!\w)" * mark[0].isalpha() + re.escape(mark), text)) for mark in marks)


def _tests_in(text: str) -> list[str]:
    return ["".join(groups) for groups in re.findall(_TEST, text)]
