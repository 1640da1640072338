"""Check whether a search through a folder would print a secret."""

from __future__ import annotations

import os

from pdks_covenant.packs.filtering import GREP_VALUED, GREPS, patterns_of
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.outputs import way_out
from pdks_covenant.packs.secret_text import SecretText
from pdks_covenant.packs.secrets import is_secret, text_of, with_secret_names
from pdks_covenant.shell.globs import matches
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Command

_MOST_FOLDERS = 200


def searched_secrets(scene: Scene, step: Step) -> str:
    """Name the secret files near the top of a searched folder of which a secret value would be shown."""
    command = step.command
    options = CommandOptions(command.arguments, GREP_VALUED)
    is_grep = command.words[0] in GREPS
    if is_grep and (options.has("-t --type -f --file") or not all(map(is_known, patterns_of(options)))):
        return ""
    if "{}" in options.operands:
        files = [file for it in scene.before(command) if it.words[0] == "find" for file in _found(scene, it)]
    else:
        roots = options.operands[not options.has("-e --regexp") :] or ["."]
        files = [file for root in roots for file in _files_near(scene, root, command)]
    shown = (
        scene.shown(path)
        for word, path in files
        if _is_included(word, options) and (text := text_of(path)) and is_secret(scene, path)
        if way_out(scene, command, SecretText(scene, text), label=word)
    )
    return listed(shown, "file")


def _files_near(scene: Scene, word: str, command: Command) -> list[tuple[str, str]]:
    """Return the files with a secret name, each as the command would name it and by its path."""
    root, caches = scene.path_of(word, command, follow=True), scene.names("caches")
    paths: list[str] = []
    for count, (folder, below, names) in enumerate(os.walk(root)):
        is_deep = folder.removeprefix(root).count("/") >= 2 or count >= _MOST_FOLDERS
        below[:] = [it for it in below if not (is_deep or it == ".git" or caches.has(it, is_folder=True))]
        paths += (f"{folder.rstrip('/')}/{name}" for name in names)
    return [(os.path.join(word, os.path.relpath(it, root)), it) for it in with_secret_names(scene, paths)]


def _found(scene: Scene, find: Command) -> Iterator[tuple[str, str]]:
    """Yield the files with a secret name that a `find` may hand to a program."""
    from pdks_covenant.shell.disk import FILE, FOLDER
    from pdks_covenant.shell.programs.find_expression import EXECUTORS, Expression, FoundFile

    words = [word for word in find.arguments if word not in ("-H", "-L", "-P", "-E")]
    count = next((at for at, word in enumerate(words) if word[:1] == "-" or word in ("(", "!")), len(words))
    expression = Expression(words[count:])
    for root in words[:count] or ["."]:
        for word, path in _files_near(scene, root, find):
            parts = os.path.relpath(word, root).split("/")
            above = (os.path.join(root, *parts[:depth]) for depth in range(1, len(parts)))
            folders = [FoundFile(it, scene.path_of(it, find), FOLDER) for it in above]
            for folder in folders:
                expression.actions_for(folder)
            is_reached = expression.min_depth <= len(parts) <= expression.max_depth
            actions = expression.actions_for(FoundFile(word, path, FILE)) if is_reached else []
            if any(it.name in EXECUTORS for it, _ in actions) and not any(it.is_pruned for it in folders):
                yield word, path


def _is_included(word: str, options: CommandOptions) -> bool:
    *folders, name = word.split("/")
    globs = [it.replace("**/", "").removesuffix("/**") for it in options.values("-g --glob")]
    wanted = [*options.values("--include"), *(it for it in globs if it[:1] != "!")]
    unwanted = [it[1:] for it in globs if it[:1] == "!"]
    skipped = [it.strip("/").removeprefix("./") for it in (*options.values("--exclude-dir"), *unwanted)]
    return (
        (not wanted or any(matches(name, glob) for glob in wanted))
        and not any(matches(name, glob) for glob in (*options.values("--exclude"), *unwanted))
        and not any(matches(folder, glob) for folder in folders if folder.strip(".") for glob in skipped)
    )
