"""Let an agent only look, go back or repair the config while that is missing or does not load."""

from __future__ import annotations

import os
import re

from pdks_core.errors import PdksError
from pdks_covenant.rulings import BLOCKED, CHECK, Judgment, Ruling
from polydeukes.config.discovery import NAMES, InvalidConfigError, InvalidPackError
from polydeukes.config.remains import config_text, secrets_policy
from polydeukes.hooks.packs import judge_packs
from polydeukes.hooks.person_only import our_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from pdks_covenant.calls import JudgeRequest
    from pdks_covenant.shell.findings import Command, Write
    from polydeukes.hooks.call import HookCall
    from polydeukes.hosts.tools import ToolAction

_DIAGNOSES = (["config", "check"], ["doctor"], ["init"], ["docs"], ["--version"])
_READERS = ("cat", "cut", "echo", "grep", "head", "nl", "rg", "sed", "sort", "tail", "wc")
_GIT_READERS = ("blame", "cat-file", "diff", "log", "ls-files", "ls-tree", "rev-parse", "show", "status")
_GIT_LISTINGS = (["branch"], ["branch", "-a"], ["branch", "--show-current"], ["stash", "list"])
_CAN_BE_ABORTED = ("am", "cherry-pick", "merge", "rebase", "revert")
WAYS_OUT = (
    "These still run: reading the config or its packs, `pdks config check`, `pdks doctor`, `git status`, "
    "`git diff`, `git log`, `git switch BRANCH`, and the `--abort` of a merge or a rebase."
)


def is_a_way_out(action: ToolAction, cwd: str, packs: Sequence[str] = ()) -> bool:
    """Say whether a line only looks at what is wrong, or takes git back without losing work."""
    from pdks_covenant.shell.analysis import analyse

    analysis = analyse(action.line, cwd or os.getcwd(), {}) if action.is_shell else None
    if analysis is None or analysis.unread or not all(map(_brings_the_config_back, analysis.writes)):
        return False
    commands = [command for command in analysis.commands if command.words[:1] != ["cd"]]
    readers = [it for it in commands if _reads(it) and it.written not in analysis.unknown]
    others = [command for command in commands if command not in readers]
    looks = any(_reads_git_or(command, [*NAMES, *packs]) for command in readers)
    return all(map(_goes_back, others)) and (looks or bool(others))


def keep_secrets_guarded(call: HookCall) -> bool:
    """Give the call the rule against reading secrets as its whole policy, if the config had that."""
    if policy := secrets_policy(call.project.config_root):
        call.policy = policy
    return policy is not None


def judge_without_config(call: HookCall, request: JudgeRequest, error: PdksError) -> Judgment:
    packs = re.findall(r"[\w.-]+\.ya?ml\b", config_text(call.project.config_root))
    if is_a_way_out(call.action, call.event.cwd, packs) or not (call.action.is_shell or request.calls):
        return judge_packs(call) if keep_secrets_guarded(call) else Judgment([])
    try:
        if not isinstance(error, InvalidConfigError):
            raise error
        return judge_config_repair(call, request, error)
    except PdksError as refusal:
        from polydeukes.failures import explain

        can_repair = isinstance(error, InvalidConfigError)
        how = "repair it in one edit, or ask the user to" if can_repair else "ask the user to see to that"
        if isinstance(error, InvalidPackError):
            how = "tell the user what to correct in the pack, which only a person may edit"
        headline = f"Edits and commands are blocked until the config loads: {how}."
        call.reply.blocks.append(f"In {call.project.config_root}: {explain(refusal)}\n{headline} {WAYS_OUT}")
        return Judgment([Ruling(BLOCKED, CHECK, "-")])


def judge_config_repair(call: HookCall, request: JudgeRequest, error: InvalidConfigError) -> Judgment:
    """Let through an edit that makes it load. Like any changed config, that takes no rule away yet."""
    from polydeukes.checking.repairing import check_repair

    repair = check_repair(call.project.config_root, None, request, error)
    call.reply.notices.append(f"The agent repairs the config, which did not load. {repair.comparison}")
    if call.is_recorded:
        call.policy = repair.earlier
        call.pin_policy()
        call.watch.cover(call.full_policy)
        call.note_as_open()
    return repair.judgment


def _brings_the_config_back(write: Write) -> bool:
    return write.by == "git" and os.path.basename(write.path) in NAMES and not os.path.lexists(write.path)


def _reads_git_or(command: Command, names: list[str]) -> bool:
    return command.words[0] == "git" or any(os.path.basename(word) in names for word in command.words)


def _reads(command: Command) -> bool:
    program, *arguments = command.words or [""]
    if program == "git":
        return "".join(arguments[:1]) in _GIT_READERS or arguments in _GIT_LISTINGS
    return program in _READERS


def _goes_back(command: Command) -> bool:
    asked = our_arguments(command) or []
    match [word for word in command.words if word not in ("-q", "--quiet", "--")]:
        case ["git", verb, "--abort"]:
            return verb in _CAN_BE_ABORTED
        case ["git", "checkout" | "switch" | "restore", name] | ["git", "checkout", _, name] if name in NAMES:
            return True
        case ["git", "checkout" | "switch", name]:
            return name == "-" or not (name.startswith(("-", ":")) or name.strip("./") == "" or "*" in name)
    return any(asked[: len(words)] == words for words in _DIAGNOSES)
