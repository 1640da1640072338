"""Model the walk and the actions of `find`."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FOLDER, LINK
from pdks_covenant.shell.programs.files import remove_if_empty
from pdks_covenant.shell.programs.find_expression import EXECUTORS, Expression, FoundFile, Primary
from pdks_covenant.shell.programs.xargs import list_without_running, run_each
from pdks_covenant.shell.unknowns import UNKNOWN, is_known, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _find(call: ProgramCall) -> None:
    words = list(call.args)
    while words[:1] in (["-H"], ["-L"], ["-P"], ["-E"]):
        del words[0]
    count = next((at for at, word in enumerate(words) if word[:1] == "-" or word in ("(", "!")), len(words))
    expression = Expression(words[count:])
    actions = expression.actions
    for action in actions:
        if action.name in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            call.write("".join(action.args[:1]))
    has_effects = any(action.name == "-delete" or action.name in EXECUTORS for action in actions)
    if not has_effects and not call.context.stdout.takes_listings:
        return
    if not call.context.stdout.takes_listings and all(map(_only_reads, actions)):
        for action in actions:
            if action.name in EXECUTORS:
                call.run(action.args, call.cwd)
        return
    chosen: list[tuple[Primary, FoundFile]] = []
    for root in words[:count] or ["."]:
        chosen += _walk(call, root, expression)
    _print(call, chosen)
    for action in actions:
        _act(call, action, [entry for other, entry in chosen if other is action])


def _only_reads(action: Primary) -> bool:
    """Return whether the action writes nothing. Such a search is common, and is not worth a walk."""
    if action.name not in EXECUTORS:
        return action.name != "-delete"
    return "".join(action.args[:1]) in ("cat", "du", "file", "grep", "head", "ls", "stat", "tail", "wc")


def _walk(call: ProgramCall, root: str, expression: Expression) -> list[tuple[Primary, FoundFile]]:
    path = call.path(root, follow=bool({"-H", "-L"} & set(call.args[:2])))
    if path is None:
        return [(action, FoundFile(unknown("{}"), "", "")) for action in expression.actions]
    if not call.disk.kind(path):
        return []
    chosen: list[tuple[Primary, FoundFile]] = []
    queue = [(FoundFile(root, path, call.disk.kind(path)), 0)]
    for entry, depth in queue:
        call.shell.budget.spend(0)
        actions = expression.actions_for(entry) if depth >= expression.min_depth else []
        chosen += [(action, entry) for action, is_sure in actions if is_sure]
        chosen += [(action, FoundFile(unknown("{}"), "", "")) for action, is_sure in actions if not is_sure]
        if not all(is_sure for _, is_sure in actions):
            call.shell.recorder.analysis.maybe_found.append(entry.path)
        if entry.kind == FOLDER and depth < expression.max_depth and not entry.is_pruned:
            prefix = entry.word.removesuffix("/")
            for name, kind in call.disk.entries(entry.path):
                child = os.path.join(entry.path, name)
                if kind == LINK and "-L" in call.args[:2] and call.kind(child):
                    child, kind = call.path(child) or child, call.kind(child)
                queue.append((FoundFile(f"{prefix}/{name}", child, kind), depth + 1))
    return chosen


def _print(call: ProgramCall, chosen: list[tuple[Primary, FoundFile]]) -> None:
    printed = [_line(action, entry) for action, entry in chosen]
    call.print("".join(printed) if call.context.stdout.takes_listings else UNKNOWN)


def _line(action: Primary, entry: FoundFile) -> str:
    if action.name == "-printf":
        template = "".join(action.args)
        ending = {"\\n": "\n", "\\0": "\0"}.get(template[2:], UNKNOWN)
        return {"%p": entry.word, "%f": entry.word.rpartition("/")[2]}.get(template[:2], UNKNOWN) + ending
    return {"-print": entry.word + "\n", "-print0": entry.word + "\0", "-ls": UNKNOWN}.get(action.name, "")


def _act(call: ProgramCall, action: Primary, entries: list[FoundFile]) -> None:
    words = list(dict.fromkeys(entry.word for entry in entries))
    if action.name == "-delete":
        for word in reversed(words):
            call.shell.budget.spend(0)
            if call.kind(word, follow=False) == FOLDER:
                remove_if_empty(call, word)
            else:
                call.remove(word)
    elif action.name in EXECUTORS and action.args:
        if not words:
            list_without_running(call, action.args)
        elif action.is_batched and not action.name.endswith("dir"):
            call.run(action.args[:-1] + words, call.cwd)
        else:
            run_each(call, [_command_for(call, action, word) for word in words])


def _command_for(call: ProgramCall, action: Primary, word: str) -> tuple[list[str], str | None]:
    cwd = call.cwd
    if action.name.endswith("dir") and is_known(word):
        folder, name = os.path.split(word)
        cwd, word = call.path(folder or "."), "./" + name
    return [piece.replace("{}", word) for piece in action.args], cwd


PROGRAMS = {"find": _find}
