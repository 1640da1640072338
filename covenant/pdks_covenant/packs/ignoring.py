"""Tell what git will ignore once a line has changed its ignore files."""

from __future__ import annotations

import os
import re

from pdks_covenant.packs.filtering import filtered
from pdks_covenant.packs.secrets import text_of
from pdks_covenant.shell.findings import ATTRIBUTES, REMOVAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.repository import RepositoryState
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command

_IGNORE, _EXCLUDE = ".gitignore", ".git/info/exclude"


def changed_ignore_files(scene: Scene, command: Command) -> dict[str, str]:
    """Return the text of each that the line writes before the command. An unknown text ignores nothing."""
    texts: dict[str, str] = {}
    for write in scene.analysis.writes:
        path, name = write.path, os.path.basename(write.path)
        if write.effect == ATTRIBUTES or not path.endswith((f"/{_IGNORE}", f"/{_EXCLUDE}")):
            continue
        naming = [it for it in scene.before(command) if name in " ".join([*it.words, it.stdout.file])]
        if not naming:
            continue
        text = texts.get(path, text_of(path) or "")
        if write.appends:
            texts[path] = text + (write.text or "")
        elif write.by == "sed" and write.effect != REMOVAL:
            for sed in (it for it in naming if it.words[0] == "sed"):
                words = [it for it in sed.arguments if not re.fullmatch(r"-i\S*|--in-place\S*|", it)]
                text = filtered(["sed", *words], text) or ""
            texts[path] = text
        else:
            texts[path] = write.text or ""
    return texts


def ignored_with(state: RepositoryState, texts: dict[str, str], names: list[str]) -> set[str]:
    """Return those of the files that git ignores, given these texts. It is asked in an empty repository."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    files = {Path(_EXCLUDE), *(folder / _IGNORE for name in names for folder in Path(name).parents)}
    with TemporaryDirectory() as scratch:
        place = (f"--git-dir={scratch}/.git", f"--work-tree={scratch}")
        state.git(*place, "init", "--template=", cwd=scratch)
        for file in files:
            path = str(state.top / file)
            (scratch / file).parent.mkdir(parents=True, exist_ok=True)
            (scratch / file).write_bytes(texts.get(path, text_of(path) or "").encode(errors="replace"))
        question = ("check-ignore", "--no-index", "--stdin", "-z")
        # It fails if it finds none, so it is given one that it must find.
        with (scratch / Path(_IGNORE)).open("a") as top:
            top.write(f"\n/{_IGNORE}\n")
        return set(state.git(*place, *question, stdin="\0".join([*names, _IGNORE]), cwd=scratch))
