"""Define the shape of a pack's file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pdks_core.sections import ConfigSection, key_error, nearest
from pdks_covenant.fields import OR_JUST_ONE, Words
from pdks_covenant.packs.checks import CHECKS


def _is_option(word: str) -> str:
    if not word.startswith("-") or " " in word:
        raise ValueError("It should be one option, such as `--force` or `--prune=now`.")
    return word


def _has_no_option(run: str) -> str:
    if any(word.startswith("-") for word in run.split()):
        raise ValueError("It should be a program and its subcommands. Put options under `options`.")
    return " ".join(run.split())


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")]
Options = Annotated[list[Annotated[str, AfterValidator(_is_option)]], OR_JUST_ONE]
Patterns = Annotated[list[Words], OR_JUST_ONE]
ListName = Literal[
    "caches",
    "outputs",
    "ignored_outputs",
    "backups",
    "system_folders",
    "devices",
    "secret_files",
    "maybe_secret_files",
    "public_files",
    "secret_variables",
    "public_variables",
    "filters",
    "senders",
    "test_files",
    "skip_marks",
]


class CommandShape(ConfigSection):
    """One form of command. Every key that is given must hold, and one item of a key's list is enough."""

    run: Annotated[list[Annotated[Words, AfterValidator(_has_no_option)]], Field(min_length=1), OR_JUST_ONE]
    """A program and its subcommands."""
    options: Options = []
    without: Options = []
    operands: Patterns = []
    config: Patterns = []
    """Git's `-c` settings, as `key=value` in lower case."""
    valued: Options = []
    """The options that take the next word, which is then no operand."""


class PackRule(ConfigSection):
    """One rule: the steps that it is about, what it asks of the state, and what it then says."""

    id: Name
    commands: list[CommandShape] = []
    on: Annotated[list[Literal["delete", "write", "input", "read", "edit"]], OR_JUST_ONE] = []
    """What a line does, whatever the program; or with `read` and `edit`, a host's tool."""
    mentions: Annotated[list[ListName], OR_JUST_ONE] = []
    """The rule is not loaded for a step that has no piece of any name in these lists."""
    check: str | None = None
    action: Literal["block", "ask", "advise"] = "block"
    would: Words
    instead: Words

    @model_validator(mode="after")
    def _can_apply(self) -> Self:
        if self.check is not None and self.check not in CHECKS:
            hint = nearest(self.check, list(CHECKS), "checks")
            raise key_error("check", f"There is no check `{self.check}`. {hint}")
        if not self.commands and not self.on:
            raise ValueError("A rule needs `commands` or `on`.")
        takes = CHECKS[self.check][1].split() if self.check else ["commands"]
        for kind in [*self.on, *(["commands"] if self.commands else [])]:
            if kind not in takes:
                fitting = ", ".join(name for name, (_, kinds) in CHECKS.items() if kind in kinds.split())
                key = "commands" if kind == "commands" else "on"
                raise key_error(key, f"`{kind}` needs one of these as the rule's `check`: {fitting}.")
        return self


class Pack(ConfigSection):
    """A pack's file."""

    name: Name
    lists: dict[ListName, list[Words]] = {}
    rules: list[PackRule] = []

    @model_validator(mode="after")
    def _has_each_id_once(self) -> Self:
        ids = [rule.id for rule in self.rules]
        if twice := next((name for name in ids if ids.count(name) > 1), None):
            raise key_error("rules", f"Two rules have the id `{twice}`.")
        return self
