"""Model the git commands that write the files they name. Those that depend on git's state are unknown."""

from __future__ import annotations

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.git_names import is_branch, matched_paths, top_level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_LEAVE_THE_FILES = (
    " add annotate blame cat-file check-attr check-ignore cherry count-objects describe fetch"
    " for-each-ref fsck gc grep hash-object help ls-files ls-remote ls-tree merge-base name-rev reflog remote"
    " rev-list shortlog show-branch show-ref status symbolic-ref tag update-index update-ref var version "
)
_READING_FORMS = {"worktree": "list", "submodule": "status", "lfs": "ls-files"}


def _git(call: ProgramCall) -> None:
    command, *args = call.args or ["help"]
    if call.unwrapped.git_options.has("--work-tree"):
        call.cwd = call.path(call.unwrapped.git_options.value("--work-tree"))
    if f" {command} " in _LEAVE_THE_FILES or command.startswith("-") or args[:1] in (["-h"], ["--help"]):
        return
    if command in _COMMANDS:
        _COMMANDS[command](call, args)
    elif "".join(args[:1]) not in _READING_FORMS.get(command, "").split():
        call.unknown()


def _rev_parse(call: ProgramCall, args: list[str]) -> None:
    if args == ["--show-toplevel"] and call.context.stdout.takes_listings and (top := top_level(call)):
        call.print(top + "\n")
        call.succeeded = True


def _with_output(call: ProgramCall, args: list[str]) -> None:
    names = "-o --output" if call.args[0] == "archive" else "--output"
    for word in CommandOptions(args, names).values(names):
        call.write(word)


def _restore_paths(call: ProgramCall, pathspecs: list[str]) -> None:
    for word in matched_paths(call, pathspecs):
        if call.path(word) and call.path(word) == top_level(call):
            # As with `reset --hard`, only git knows which files differ.
            call.unknown()
        else:
            is_folder = call.kind(word) == FOLDER
            if write := call.write(word, follow=False):
                write.recursive = is_folder


def _checkout(call: ProgramCall, args: list[str]) -> None:
    options = CommandOptions(args, "-b -B --orphan -c -C")
    if options.has("-b -B --orphan -c -C") and not options.operands:
        return
    paths = options.after_dashes
    if paths is None:
        paths = options.operands[1:]
        if options.operands and call.kind(options.operands[0]) and not is_branch(call, options.operands[0]):
            paths = options.operands
    if not paths or call.args[0] == "switch" or options.has("-b -B --orphan"):
        call.unknown()
    else:
        _restore_paths(call, paths)


def _branch(call: ProgramCall, args: list[str]) -> None:
    """Remember a new branch, for a later `checkout` of that name."""
    if (
        args
        and not args[0].startswith("-")
        and (path := call.path(f"{top_level(call)}/.git/refs/heads/{args[0]}"))
    ):
        call.disk.put(path, FILE)


def _restore(call: ProgramCall, args: list[str]) -> None:
    options = CommandOptions(args, "-s --source")
    if options.has("--pathspec-from-file"):
        call.unknown()
    elif options.has("-W --worktree") or not options.has("-S --staged"):
        _restore_paths(call, options.operands)


def _rm(call: ProgramCall, args: list[str]) -> None:
    options = CommandOptions(args)
    for word in () if options.has("--cached -n --dry-run") else matched_paths(call, options.operands):
        call.remove(word, recursive=options.has("-r"))


def _mv(call: ProgramCall, args: list[str]) -> None:
    from pdks_covenant.shell.programs.copying import move, placements

    options = CommandOptions(args)
    for source, target in () if options.has("-n --dry-run") else placements(call, options):
        move(call, source, target)


def _apply(call: ProgramCall, args: list[str]) -> None:
    from pdks_covenant.shell.programs.patches import apply_patch

    options = CommandOptions(args, "-p -C --directory --exclude --include")
    if options.has("--check --stat --numstat --summary --cached") and not options.has("--apply"):
        return
    if options.has("--exclude --include"):
        call.unknown()
        return
    patch = "\n".join(call.read(word) for word in options.operands or ["-"])
    base = top_level(call) if "diff --git " in patch else None
    call.cwd = call.disk.resolve(base or call.cwd, options.value("--directory", "."))
    apply_patch(call, patch, options.value("-p", "1"), reverse=options.has("-R --reverse"), renames=True)


def _clean(call: ProgramCall, args: list[str]) -> None:
    options = CommandOptions(args, "-e --exclude")
    if not options.has("-n --dry-run"):
        call.unknown()
        # Whether a named file is untracked is git's secret, but naming it shows that it is meant to go.
        for word in options.operands:
            if call.kind(word) == FILE:
                call.remove(word)


def _reset(call: ProgramCall, args: list[str]) -> None:
    if CommandOptions(args).has("--hard --merge --keep"):
        call.unknown()


def _stash(call: ProgramCall, args: list[str]) -> None:
    if "".join(args[:1]) in ("list", "show", "drop", "clear"):
        return
    call.unknown()
    options = CommandOptions(args, "-m --message")
    if args[:1] == ["push"] or options.after_dashes:
        paths = options.after_dashes or options.operands[1:]
        _restore_paths(call, [word for word in paths if call.kind(word) == FILE])


def _config(call: ProgramCall, args: list[str]) -> None:
    options = CommandOptions(args, "-f --file --type --default")
    verb = "".join(options.operands[:1])
    reads = options.has("--get --get-all --get-regexp --get-urlmatch -l --list") or verb in ("get", "list")
    removes = options.has("--unset --unset-all --remove-section -e --edit") or verb == "edit"
    if reads or not (removes or len(options.operands) > 1):
        return
    key, value = ["", "", *options.operands][-2:]
    if key.lower().startswith("alias.") and not removes:
        call.shell.new_git_aliases[key.lower().removeprefix("alias.")] = value
    top = top_level(call)
    if options.has("-f --file"):
        call.write(options.value("-f --file"))
    elif options.has("--global --system"):
        call.write(
            call.state.text_of("HOME") + "/.gitconfig" if options.has("--global") else "/etc/gitconfig"
        )
    elif top and call.kind(top + "/.git") == FOLDER:
        call.write(top + "/.git/config")
    else:
        call.unknown()


_COMMANDS = {
    **dict.fromkeys(("archive", "diff", "diff-tree", "log", "range-diff", "show"), _with_output),
    "apply": _apply,
    "branch": _branch,
    "checkout": _checkout,
    "clean": _clean,
    "config": _config,
    "mv": _mv,
    "reset": _reset,
    "restore": _restore,
    "rev-parse": _rev_parse,
    "rm": _rm,
    "stash": _stash,
    "switch": _checkout,
}
PROGRAMS = {"git": _git}
