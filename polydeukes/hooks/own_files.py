"""What is protected without being listed, because the hooks rest on it."""

from __future__ import annotations

import os

from pdks_core.state import STATE_FOLDER, load_json, parse_row
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Command
    from polydeukes.project.places import Project

REGISTRATIONS = (".claude/settings.json", ".codex/hooks.json", ".codex/config.toml", ".grok/hooks")
LOCAL_SETTINGS = ".claude/settings.local.json"
_IN_HOME = (
    ("CLAUDE_CONFIG_DIR", ".claude", ("settings.json",)),
    ("CODEX_HOME", ".codex", ("config.toml", "hooks.json")),
    ("GROK_HOME", ".grok", ("trusted_folders.toml", "hooks")),
)
_WRITE_REFS = ("push", "send-pack", "fetch", "update-ref", "symbolic-ref", "config")
_PROGRAMS = ("pdks", "polydeukes", "polydeukes.cli.main", "polydeukes.__main__")


def with_own_files(policy: Policy, project: Project) -> Policy:
    watched = [*REGISTRATIONS, LOCAL_SETTINGS]
    # We and the hosts write these while a command runs, so they cannot be compared afterwards.
    unwatched = list(dict.fromkeys([STATE_FOLDER, project.state, project.shared]))
    unwatched += [os.path.join(project.common_dir, "polydeukes")] if project.common_dir else []
    if project.common_dir and policy.has_git_hooks:
        unwatched.append(os.path.join(project.common_dir, "hooks"))
    home = os.path.expanduser("~")
    for variable, usual, names in _IN_HOME:
        unwatched += [f"{os.environ.get(variable) or home + os.sep + usual}{os.sep}{name}" for name in names]
    inside = project.root + os.sep
    entries = [{"entry": path, "surfaces": [SESSION], "unlisted": True} for path in watched]
    entries += [
        {"entry": path.removeprefix(inside), "surfaces": [SESSION], "unlisted": True, "unwatched": True}
        for path in unwatched
    ]
    return Policy({**policy.data, "protected": policy.protected + entries})


def our_arguments(command: Command) -> list[str] | None:
    """What follows the program's name, if it is ours."""
    return command.words[1:] if command.words[:1] and command.words[0] in _PROGRAMS else None


def for_a_person(command: Command, policy: Policy) -> str | None:
    """Why no agent may run it, even with the valve open."""
    words = our_arguments(command) or []
    is_set = command.words[:2] == ["git", "config"] and command.words[-1].lower() != "core.hookspath"
    text = command.spellings[0].lower() if command.words[:1] == ["git"] else ""
    if policy.has_git_hooks and (" -c core.hookspath=" in text or (is_set and "core.hookspath" in text)):
        return "This would switch the project's git hooks off. Mend what they report, or tell the user."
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
    if _changes_our_hooks(words):
        return "Only a person can change these hooks. Tell the user what they keep you from doing."
    return None


def _changes_our_hooks(words: list[str]) -> bool:
    match words:
        case ["adapter", *rest]:
            return "init" in rest or "remove" in rest
        case ["githook", "install", *rest]:
            return "--shared" in rest
    return words[:1] == ["uninstall"]


def _shares_the_ledger(command: Command) -> bool:
    if command.words[:1] == ["git"] and "".join(command.words[1:2]) in _WRITE_REFS:
        # Git completes the short name, and `push --mirror` would send a local ref of that name.
        typed = command.spellings[0].split()
        return any("refs/polydeukes/" in word or word.endswith(":polydeukes/ledger") for word in typed)
    words = [word for word in our_arguments(command) or () if word != "--"]
    return words[:2] in (["ledger", "push"], ["ledger", "pull"])


def switches(data: bytes) -> list[object]:
    """What in a settings file of Claude Code can turn our hooks off. It writes the rest itself."""
    settings = parse_row(data)
    return [settings.get(key) or None for key in ("disableAllHooks", "hooks", "env")]


def switches_hooks_off(path: str, root: str) -> bool:
    """Claude Code reloads its settings within seconds, maybe before the call that changed them ends."""
    settings = load_json(path)
    is_ours = path == os.path.join(root, ".claude", "settings.json")
    return settings.get("disableAllHooks") is True or (is_ours and "hook claude-code" not in str(settings))
