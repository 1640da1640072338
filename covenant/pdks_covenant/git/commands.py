"""Work out what git would do with a command of a shell line, as far as the line alone tells."""

from __future__ import annotations

import re

from pdks_covenant.git.options import GitOptions
from pdks_covenant.shell.findings import Command
from pdks_covenant.shell.git_settings import GitConfig, given_settings
from pdks_covenant.shell.unknowns import as_typed
from pdks_covenant.shell.wrappers import Unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Analysis

COMMITTING = ("commit", "merge", "cherry-pick", "revert", "am", "rebase", "pull")
SUBCOMMANDS_OF_ACTION = {
    "commit": COMMITTING,
    "push": ("push",),
    "force_push": ("push",),
    "skip_hooks": (*COMMITTING, "push", "config"),
}
_CHANGES_NO_BRANCH = {
    "commit": "--dry-run --short --porcelain --long --null",
    "merge": "--abort --quit",
    "cherry-pick": "--abort --quit",
    "revert": "--abort --quit",
    "am": "--abort --quit --show-current-patch",
    "rebase": "--abort --quit --edit-todo --show-current-patch",
    "pull": "--dry-run",
    "push": "--dry-run",
    "fetch": "--dry-run",
}
_HOOKS_OFF_AT = {
    "HUSKY": ("0",),
    "LEFTHOOK": ("0", "false"),
    "HUSKY_SKIP_HOOKS": ("1", "true"),
    "OVERCOMMIT_DISABLE": ("1", "true"),
    "SKIP_SIMPLE_GIT_HOOKS": ("1",),
}
_NO_HOOKS_FOLDER = [["core.hookspath", path] for path in ("", "/dev/null", "nul")]
_LISTS_OF_SKIPPED_HOOKS = ("SKIP", "LEFTHOOK_EXCLUDE")


class GitCommand:
    """A git command with its options and config.

    `stored` is the repository's and the user's config, where the caller has read it.
    """

    def __init__(self, command: Command, stored: GitConfig | None = None) -> None:
        words = command.arguments if command.words[0] == "git" else []
        self.subcommand = "".join(words[:1])
        """Empty if the command is not git."""
        self.cwd = command.cwd
        self.options = GitOptions(self.subcommand, words[1:])
        """Its words keep the marks of `shell.unknowns`."""
        self.operands = list(map(as_typed, self.options.operands))
        self.given = given_settings(command.git_options, command.environment)
        self.settings = GitConfig([*(stored.entries if stored else ()), *self.given.entries])
        self.is_idle = (
            command.git_options.has("-h --help -v --version")
            or self.options.has("-h --help")
            or self.options.any_on(_CHANGES_NO_BRANCH.get(self.subcommand, ""))
        )
        """True for help, a dry run, `--abort` and the like."""

    def does(self, *subcommands: str) -> bool:
        return self.subcommand in subcommands and not self.is_idle


class Refspec:
    """A parsed refspec of a push or a fetch."""

    def __init__(self, text: str) -> None:
        self.is_forced = text.startswith("+")
        self.source, colon, destination = text.removeprefix("+").partition(":")
        """Empty for a deletion, and for `:`, which stands for the branches that both sides have."""
        self.destination = destination if colon else None
        """None if it is left to git."""


def git_commands(analysis: Analysis) -> list[Command]:
    """Return the line's git commands that have a subcommand. Text that does not parse is searched loosely."""
    loose = (text for span in analysis.unread for text in re.findall(r"\bgit[ \t][^;&|()`\n]*", span))
    commands = [*analysis.commands, *map(_loosely_read, loose)]
    return [command for command in commands if command.words[0] == "git" and len(command.words) > 1]


def _loosely_read(text: str) -> Command:
    unwrapped = Unwrapped([word.strip("'\"") for word in text.split()])
    command = Command(text, [text], unwrapped.words, None)
    command.git_options, command.always_runs = unwrapped.git_options, False
    return command


def named_git_dir(command: Command) -> str:
    return command.git_options.value("--git-dir") or command.environment.get("GIT_DIR", "")


def makes_commit(command: Command) -> bool:
    """Return whether it can make a commit, as do commit, merge, cherry-pick, revert, am, rebase and pull."""
    git = GitCommand(command)
    return git.does("commit") or (
        git.does(*COMMITTING) and not git.options.any_on("--no-commit --squash --ff-only")
    )


def pushes(command: Command) -> bool:
    return GitCommand(command).does("push")


def skips_hooks(command: Command) -> bool:
    git, environment = GitCommand(command), command.environment
    if git.does("config"):
        # Any real folder may be the project's own.
        return [word.lower() for word in git.operands[-2:]] in _NO_HOOKS_FOLDER
    return git.does(*COMMITTING, "push") and (
        git.options.is_on("--no-verify")
        or bool(git.given.values("core.hooksPath"))
        or any(environment.get(name) in values for name, values in _HOOKS_OFF_AT.items())
        or any(map(environment.get, _LISTS_OF_SKIPPED_HOOKS))
    )


def forces_push(command: Command, stored: GitConfig | None = None, usual_remote: str = "origin") -> bool:
    """Return whether the command overwrites whatever the remote has. A lease alone does not."""
    git = GitCommand(command, stored)
    remote = remote_of(git, usual_remote)
    return git.does("push") and (
        git.options.is_on("--force")
        or is_mirroring(git, remote)
        or any(refspec.is_forced for refspec in pushed_refspecs(git, remote))
    )


def actions_of(command: Command) -> set[str]:
    """Return the words of the condition `git` that hold for this command."""
    if command.words[0] != "git":
        return set()
    tests = {"commit": makes_commit, "push": pushes, "force_push": forces_push, "skip_hooks": skips_hooks}
    return {action for action, holds in tests.items() if holds(command)}


def remote_of(git: GitCommand, usual: str = "origin") -> str:
    return git.operands[0] if git.operands else git.options.value("--repo", usual)


def is_mirroring(git: GitCommand, remote: str) -> bool:
    return git.options.is_on("--mirror") or git.settings.is_true(f"remote.{remote}.mirror")


def pushed_refspecs(git: GitCommand, remote: str) -> list[Refspec]:
    """Return the refspecs that a push or its remote's config names; none if `push.default` decides."""
    options = git.options
    if options.any_on("--all --branches") or is_mirroring(git, remote):
        return [Refspec("refs/heads/*:refs/heads/*")]
    configured = list(map(Refspec, git.settings.values(f"remote.{remote}.push")))
    found = [Refspec("refs/tags/*:refs/tags/*")] if options.is_on("--tags") else []
    words = iter(options.operands[1:])
    for word in words:
        text = f"refs/tags/{next(words, '')}" if word == "tag" else word
        found.append(Refspec(f":{text}") if options.is_on("--delete") else _mapped(text, configured))
    return found or configured


def _mapped(text: str, configured: list[Refspec]) -> Refspec:
    """Return the refspec for a name. A bare branch name goes where the remote's config sends it."""
    for rule in configured if ":" not in text else ():
        for source in (text, f"refs/heads/{text}"):
            if rule.destination and (destination := destination_of(source, rule)):
                return Refspec(f"{'+' if rule.is_forced else ''}{text}:{destination}")
    return Refspec(text)


def destination_of(ref: str, refspec: Refspec) -> str | None:
    """Return where the refspec, which may have a `*`, sends this ref, or None if it does not match."""
    destination = refspec.destination or refspec.source
    start, star, end = refspec.source.partition("*")
    if not star:
        return destination if ref == start else None
    if not (ref.startswith(start) and ref[len(start) :].endswith(end)):
        return None
    return destination.replace("*", ref[len(start) :].removesuffix(end))
