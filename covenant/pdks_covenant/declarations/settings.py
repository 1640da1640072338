"""The config's keys for covenants."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from pdks_core.sections import ConfigSection, key_error
from pdks_covenant.declarations.declaration import Declaration
from pdks_covenant.declarations.steps import Parts
from pdks_covenant.fields import Globs, Marker, Number, Pattern, Text, Words, or_text
from pdks_covenant.gates.config.settings import GateSettings
from pdks_covenant.habits.settings import HabitSettings

Level = Literal["advise", "block"]
LISTS = ("disciplines", "sessionDisciplines", "changeSetDisciplines")
_KEYS_OF_FORM = {
    "declare": set(),
    "forbid": {"in", "except", "ignore"},
    "immutable": set(),
    "forbidCommand": set(),
    "requirePrecedent": {"in", "except", "when"},
}


class Forbid(ConfigSection):
    """The short form `forbid`: a pattern that a change may not add."""

    added: Pattern


class ForbidCommand(ConfigSection):
    """The short form `forbidCommand`: a command that may not run."""

    text: Pattern | None = None
    runs: Pattern | None = Field(None, description="Must match at the start of a command that the line runs.")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("Give exactly one of text and runs.")
        return self


class Evidence(ConfigSection):
    """What `requirePrecedent` asks for.

    Other keys belong to hosts that we do not know. They load, and their rule is skipped.
    """

    model_config = ConfigDict(extra="allow")

    command: Pattern | None = None
    tool: Pattern | None = None
    subagent: Text | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("Give exactly one of command, tool and subagent.")
        return self


class RuleExample(ConfigSection):
    """One change or command on which a rule is tried."""

    text: str | None = Field(
        None, description="A command, a new file's content or a path: what the rule reads."
    )
    path: Text | None = None
    pre: str | None = None
    post: str | None = None
    command: str | None = None
    files: dict[Text, str] = Field({}, description="The project's other files.")
    changes: list[Text] = Field([], description="The other paths of the change set.")
    agent: Text | None = Field(None, description="The type of the subagent that acts.")
    ran: list[Text] = Field([], description="Commands that succeeded earlier in the session.")
    said: list[Text] = Field([], description="What the person has just typed.")


class Examples(ConfigSection):
    """The examples that must break a rule, and those on which it must hold."""

    breaks: list[Annotated[RuleExample, or_text("text", RuleExample)]] = []
    holds: list[Annotated[RuleExample, or_text("text", RuleExample)]] = []


class RuleSettings(ConfigSection):
    """One discipline, written as a declaration or in a short form."""

    id: Text
    why: str = ""
    enforce: Level = "advise"
    draft: Marker | None = None
    declare: Declaration | None = None
    forbid: Annotated[Forbid, or_text("added", Forbid)] | None = None
    immutable: Globs | None = None
    forbid_command: Annotated[ForbidCommand, or_text("text", ForbidCommand)] | None = Field(
        None, alias="forbidCommand"
    )
    require_precedent: Evidence | None = Field(None, alias="requirePrecedent")
    within: Globs | None = Field(None, alias="in")
    outside: Globs | None = Field(None, alias="except")
    when: Pattern | None = None
    ignore: Parts | None = None
    examples: Examples = Field(default_factory=Examples)

    @property
    def written(self) -> set[str]:
        return {type(self).model_fields[name].alias or name for name in self.model_fields_set}

    @property
    def form(self) -> str:
        return next(form for form in ("draft", *_KEYS_OF_FORM) if form in self.written)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if not self.written & {"draft", *_KEYS_OF_FORM}:
            raise ValueError(f"It needs one of {', '.join(_KEYS_OF_FORM)}, or `draft: true`.")
        allowed = set() if self.draft else {"enforce", "examples", *_KEYS_OF_FORM[self.form]}
        if stray := self.written - allowed - {"id", "why", self.form}:
            raise key_error(min(stray), f"It does not go with `{self.form}`.")
        if self.draft and not self.why:
            raise ValueError("A draft needs a `why`.")
        return self


class LanguageSettings(ConfigSection):
    """An entry of `languages`, which is checked and otherwise unused."""

    production_glob: Globs = Field(alias="productionGlob")
    test_cmd: Text = Field(alias="testCmd")


class Telemetry(ConfigSection):
    """Where the log of judgments is written."""

    log_path: Words | None = Field(None, alias="logPath")


class HumanWitness(ConfigSection):
    """The token with which a person overrides a block, and how long an override lasts."""

    token: Words
    ttl_minutes: Annotated[Number, Field(gt=0)] = Field(alias="ttlMinutes")


class CovenantSettings(GateSettings):
    """Every key of the config that the covenant package reads."""

    languages: dict[str, LanguageSettings] = {}
    protected_paths: list[Text] = Field([], alias="protectedPaths")
    adapters: dict[str, dict[str, Any]] = {}
    telemetry: Telemetry = Field(default_factory=Telemetry)
    witness: HumanWitness | None = None
    habits: HabitSettings = Field(default_factory=HabitSettings)
    disciplines: list[RuleSettings] = []
    session_disciplines: list[RuleSettings] = Field([], alias="sessionDisciplines")
    change_set_disciplines: list[RuleSettings] = Field([], alias="changeSetDisciplines")

    @property
    def entries(self) -> list[tuple[str, int, RuleSettings]]:
        lists = zip(
            LISTS, (self.disciplines, self.session_disciplines, self.change_set_disciplines), strict=True
        )
        return [(name, index, entry) for name, entries in lists for index, entry in enumerate(entries)]

    @property
    def git_adapter(self) -> dict[str, Any]:
        """Return the two settings of `adapters.git` that still act. Anything else there is ignored."""
        written = self.adapters.get("git", {})
        paths, level = written.get("protectedPaths"), written.get("enforce")
        return {
            "protectedPaths": [path for path in paths if isinstance(path, str)]
            if isinstance(paths, list)
            else [],
            "enforce": level if level in ("advise", "block") else None,
        }
