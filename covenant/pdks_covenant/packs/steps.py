"""Find the commands of a line that have the shape which a rule describes."""

from __future__ import annotations

import re

from pdks_covenant.git.commands import GitCommand
from pdks_covenant.shell.globs import matches
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import as_typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy_types import ShapeData
    from pdks_covenant.shell.findings import Command


class Step:
    """A command that fits a rule, with its options read as the rule's shape says."""

    def __init__(self, command: Command, options: CommandOptions, operands: list[str]) -> None:
        self.command = command
        self.options = options
        self.operands = operands
        """Those after the subcommands. They keep the marks of `shell.unknowns`."""


def step_of(command: Command, shapes: list[ShapeData]) -> Step | None:
    """Return the command as the first shape that it fits reads it."""
    for shape in shapes:
        for program, *subcommands in map(str.split, shape["run"]):
            step = _read(command, subcommands, shape) if _is_program(command.words[0], program) else None
            if step and _fits(step, shape):
                return step
    return None


def _is_program(name: str, program: str) -> bool:
    is_python = program in ("python", "python3") and re.fullmatch(r"python[\d.]*", name)
    return bool(is_python) or matches(name, program)


def _read(command: Command, subcommands: list[str], shape: ShapeData) -> Step | None:
    if command.words[0] == "git":
        if subcommands[:1] not in ([], command.words[1:2]):
            return None
        git = GitCommand(command)
        if git.is_idle and not (git.options.has("--abort") and "--abort" in shape.get("options", ())):
            return None
        rest, operands = subcommands[1:], git.options.operands
        return Step(command, git.options, operands[len(rest) :]) if operands[: len(rest)] == rest else None
    options = CommandOptions(command.arguments, " ".join(shape.get("valued", ())))
    operands = options.operands
    for subcommand in subcommands:
        while operands and not _is_named(operands[0], subcommand) and _follows_option(operands[0], command):
            operands = operands[1:]
        if not operands or not _is_named(operands[0], subcommand):
            return None
        operands = operands[1:]
    return None if options.has("--help --version") else Step(command, options, operands)


def _is_named(word: str, subcommand: str) -> bool:
    """Return whether the word is that subcommand. A script is the same by any path."""
    return word == subcommand or (
        "." in subcommand and f"/{word}".endswith(f"/{subcommand.removeprefix('./')}")
    )


def _follows_option(word: str, command: Command) -> bool:
    """Return whether the word may be an option's value, as `prod` is in `kubectl -n prod delete`."""
    before = ["", *command.arguments][command.arguments.index(word)]
    return before.startswith("-") and "=" not in before


def _fits(step: Step, shape: ShapeData) -> bool:
    settings = [setting.lower() for setting in step.command.git_options.values("-c")]
    return (
        ("options" not in shape or any(_has_option(step, option) for option in shape["options"]))
        and not any(_has_option(step, option) for option in shape.get("without", ()))
        and ("operands" not in shape or _any_matches(list(map(as_typed, step.operands)), shape["operands"]))
        and ("config" not in shape or _any_matches(settings, shape["config"]))
    )


def _has_option(step: Step, option: str) -> bool:
    name, equals, value = option.partition("=")
    given = [(it, text) for it, text in step.options.given if it in (name, f"--no-{name[2:]}")]
    if given and given[-1][0] == name and (not equals or matches(given[-1][1], value)):
        return True
    # Some programs write a long option with one dash.
    is_long = len(name) > 2 and name[1] != "-"
    return is_long and _any_matches(step.command.arguments, [option, f"{option}=true"])


def _any_matches(words: list[str], globs: list[str]) -> bool:
    return any(matches(word, glob) for word in words for glob in globs)
