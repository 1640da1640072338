"""Pick the rules that a step may concern. Every hook call runs this, so it looks at no file."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy_types import PackRuleData
    from pdks_covenant.shell.findings import Analysis, Command

_STARTERS = ("parallel", "su", "fish", "fd", "fdfind", "bun")
_INTERPRETERS = ("awk", "gawk", "node", "perl", "php", "ruby")
FIND_DELETES = {"-delete", "rm", "/bin/rm", "shred", "unlink"}


def rules_for_paths(rules: list[PackRuleData], event: str, paths: list[str]) -> list[PackRuleData]:
    text = " ".join(paths).lower()
    return [rule for rule in rules if event in rule["on"] and _is_hinted(rule, text)]


def rules_for_line(rules: list[PackRuleData], analysis: Analysis) -> list[PackRuleData]:
    commands = analysis.commands
    if analysis.unread or any(map(may_start_another, commands)):
        return rules
    inputs = [command.stdin.file for command in commands if command.stdin.file]
    happens: dict[str, object] = {
        "delete": analysis.removals or _finds_to_delete(commands),
        "write": bool(analysis.devices) or any(it.replaces for it in analysis.writes),
        "input": inputs,
    }
    # Of git's commands, which most lines have, the subcommand must fit too.
    names = {" ".join(it.words[:2]) if it.words[0] == "git" else it.words[0] for it in commands}
    words = (word for command in commands for word in command.words)
    text = " ".join([*words, *(command.written for command in commands), *inputs, *analysis.devices])
    text = " ".join([text, *(it.path.rpartition("/")[2] for it in analysis.writes)]).lower()
    return [
        rule
        for rule in rules
        if (any(map(happens.get, rule["on"])) or _names_a_program(rule, names, text))
        and _is_hinted(rule, text)
    ]


def may_start_another(command: Command) -> bool:
    """Return whether it may run a line that the analysis does not follow. `inner_lines` finds that line."""
    name, written = command.words[0], command.written
    if name in _INTERPRETERS:
        return "system" in written or "exec" in written
    return name in _STARTERS or "foreach" in command.words or written.startswith(("$(", "`", '"$('))


def _finds_to_delete(commands: list[Command]) -> bool:
    has_find = any(command.words[0] == "find" for command in commands)
    return has_find and any(not FIND_DELETES.isdisjoint(command.words) for command in commands)


def _names_a_program(rule: PackRuleData, names: set[str], text: str) -> bool:
    for name in names:
        if name in rule["programs"] and any(map(text.__contains__, rule["programs"][name])):
            return True
    return bool(rule["prefixes"]) and any(name.startswith(tuple(rule["prefixes"])) for name in names)


def _is_hinted(rule: PackRuleData, text: str) -> bool:
    return not rule["hints"] or any(map(text.__contains__, rule["hints"]))
