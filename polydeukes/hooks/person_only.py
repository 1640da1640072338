"""Recognise the commands that only a person may run."""

from __future__ import annotations

from polydeukes.hosts.claude_code import PLUGIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy import Policy
    from pdks_covenant.shell.findings import Command

_WRITE_REFS = ("push", "send-pack", "fetch", "update-ref", "symbolic-ref", "config")
_PROGRAMS = ("pdks", "polydeukes", "polydeukes.cli.main", "polydeukes.__main__")


def our_arguments(command: Command) -> list[str] | None:
    """Return what follows the program's name, if it is ours."""
    return command.words[1:] if command.words[:1] and command.words[0] in _PROGRAMS else None


def for_a_person(command: Command, policy: Policy) -> str | None:
    """Return why no agent may run the command, even with an override; None if one may."""
    words = our_arguments(command) or []
    is_set = command.words[:2] == ["git", "config"] and command.words[-1].lower() != "core.hookspath"
    text = command.spellings[0].lower() if command.words[:1] == ["git"] else ""
    if policy.has_git_hooks and (" -c core.hookspath=" in text or (is_set and "core.hookspath" in text)):
        return "This would switch the project's git hooks off. Fix what they report, or tell the user."
    if "--help" in words:
        return None
    if words[:1] == ["verify"] and "dismiss" in words:
        return (
            "Only a person can dismiss a finding. Fix the fault, or tell the user why you think it is none."
        )
    if words[:2] == ["ledger", "start"] and "--replace" in words:
        return "Only a person can weaken the acceptance commands. Tell the user why they cannot be met."
    if _shares_the_ledger(command):
        return "Only a person can push or pull the ledger. Tell the user if that is needed."
    if words[:1] == ["habits"] and any(
        it.startswith(("adopt", "--adopt", "--correct", "--discount")) for it in words
    ):
        return (
            "Only a person can adopt a habit or change what verifies. Tell the user what you would propose."
        )
    if words[:1] == ["restore"] and any(not word.startswith("-") for word in words[1:]):
        return "Only a person can restore a file. Tell the user which one, and why."
    if _changes_our_hooks(words) or _switches_our_plugin_off(command.words):
        return "Only a person can change these hooks. Tell the user what they keep you from doing."
    return None


def _changes_our_hooks(words: list[str]) -> bool:
    match words:
        case ["adapter", *rest]:
            return "init" in rest or "remove" in rest
        case ["init", *rest]:
            return any(not word.startswith("-") for word in rest)
        case ["githook", "install", *rest]:
            return "--shared" in rest
    return words[:1] == ["uninstall"]


def _switches_our_plugin_off(words: list[str]) -> bool:
    if words[:2] not in (["claude", "plugin"], ["claude", "plugins"]):
        return False
    names_ours = any(word.partition("@")[0] in (PLUGIN, "--all", "-a") for word in words)
    return names_ours and not {"disable", "uninstall", "remove", "rm"}.isdisjoint(words)


def _shares_the_ledger(command: Command) -> bool:
    if command.words[:1] == ["git"] and "".join(command.words[1:2]) in _WRITE_REFS:
        # Git completes the short name, and `push --mirror` would send a local ref of that name.
        typed = command.spellings[0].split()
        return any("refs/polydeukes/" in word or word.endswith(":polydeukes/ledger") for word in typed)
    words = [word for word in our_arguments(command) or () if word != "--"]
    return words[:2] in (["ledger", "push"], ["ledger", "pull"])
