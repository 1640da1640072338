"""The config's keys for gates."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pdks_core.sections import ConfigSection, key_error
from pdks_covenant.fields import OR_JUST_ONE, Number, Text, Words, or_text
from pdks_covenant.gates.config.patterns import re2_as_python


def _compiles(pattern: str) -> str:
    re2_as_python(pattern)
    return pattern


def _is_program(name: str) -> str:
    if name != name.strip() or "/" in name or "\\" in name:
        raise ValueError("It should be a program's name, with no path and no space around it.")
    return name


def _is_folder(path: str) -> str:
    if path.startswith("/") or not path.strip("./") or ".." in path.split("/") or set(path) & set("*?"):
        raise ValueError("It should be a folder below the root, with no `..` and no glob.")
    return path.removeprefix("./").rstrip("/")


Count = Annotated[int, Field(ge=0)]
Regex = Annotated[Text, AfterValidator(_compiles)]
Some = Annotated[list[Words], Field(min_length=1), OR_JUST_ONE]
Regexes = Annotated[list[Regex], Field(min_length=1), OR_JUST_ONE]
GitAction = Literal["commit", "push", "force_push", "skip_hooks"]
GitActions = Annotated[
    list[GitAction],
    Field(min_length=1),
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=GitAction | list[GitAction],
    ),
]
Argv = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(
        lambda value: value.split() if isinstance(value, str) else value,
        json_schema_input_type=Text | list[str],
    ),
]


def _exactly_one(section: ConfigSection, *keys: str) -> None:
    if len(section.model_fields_set & set(keys)) != 1:
        raise ValueError(f"Give exactly one of {', '.join(keys[:-1])} and {keys[-1]}.")


class ConditionSettings(ConfigSection):
    """The conditions of a gate's `when` or `unless`."""

    branch: Regex | None = None
    var: Some | None = None
    path: Some | None = None
    tool: Some | None = None
    changed: Some | None = None
    file: Some | None = None
    contains: Text | None = None
    command: Some | None = None
    git: GitActions | None = None
    writes: Some | None = None
    exit: int | None = None
    actor: Some | None = None
    finished: Some | None = None
    finished_since_commit: Some | None = None
    agents_are_running: bool | None = None
    changed_lines: Count | None = None
    changed_files: Count | None = None
    risk_score: Count | None = None
    verified: bool | None = None
    message: Regexes | None = None
    negated: "ConditionSettings | None" = Field(None, alias="not")
    either: "ConditionSettings | None" = Field(None, alias="any")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.contains and not self.file:
            raise key_error("contains", "It needs `file` beside it.")
        if self.either and self.either.contains:
            raise key_error(
                "any", "`contains` cannot stand directly in `any`, where it is apart from `file`."
            )
        for key, nested in (("not", self.negated), ("any", self.either)):
            if nested and not nested.model_fields_set:
                raise key_error(key, "It must not be empty.")
        return self


class BlockAction(ConfigSection):
    """The action that refuses a step."""

    message: Words
    once: bool = False


class AskAction(ConfigSection):
    """The action that hands a step to the person."""

    message: Words


class RunAction(ConfigSection):
    """The action that runs a command, or the checks of rules."""

    command: Argv | None = None
    rules: Words | None = None
    message: Words | None = None
    always: bool = False

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        _exactly_one(self, "command", "rules")
        return self


class InjectAction(ConfigSection):
    """The action that gives text to the agent."""

    text: Words | None = None
    file: Words | None = None
    rules: Words | None = None
    always: bool = False

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        _exactly_one(self, "text", "file", "rules")
        return self


class NotifyAction(ConfigSection):
    """The action that shows a message to the person."""

    message: Words
    always: bool = False


def _as_run(value: Any) -> Any:
    return {"command": value} if isinstance(value, str | list) else value


class GateAction(ConfigSection):
    """What a gate does: one of the five actions."""

    block: Annotated[BlockAction, or_text("message", BlockAction)] | None = None
    ask: Annotated[AskAction, or_text("message", AskAction)] | None = None
    run: (
        Annotated[RunAction, BeforeValidator(_as_run, json_schema_input_type=Text | list[str] | RunAction)]
        | None
    ) = None
    inject: Annotated[InjectAction, or_text("text", InjectAction)] | None = None
    notify: Annotated[NotifyAction, or_text("message", NotifyAction)] | None = None

    @model_validator(mode="after")
    def _has_one_verb(self) -> Self:
        _exactly_one(self, "block", "ask", "run", "inject", "notify")
        return self


class GateEntry(ConfigSection):
    """One gate: its conditions and its action."""

    id: Words | None = None
    when: ConditionSettings | None = None
    unless: ConditionSettings | None = None
    action: GateAction


class AgentEvents(ConfigSection):
    """The gates of `on`, by the agent's event."""

    start: list[GateEntry] = []
    prompt: list[GateEntry] = []
    subagent_start: list[GateEntry] = []
    pre_read: list[GateEntry] = []
    pre_edit: list[GateEntry] = []
    post_edit: list[GateEntry] = []
    pre_command: list[GateEntry] = []
    pre_commit: list[GateEntry] = []
    post_command: list[GateEntry] = []
    post_commit: list[GateEntry] = []
    subagent_stop: list[GateEntry] = []
    stop: list[GateEntry] = []


class GitHookEvents(ConfigSection):
    """The gates of `githooks`, by git's hook."""

    pre_commit: list[GateEntry] = []
    commit_msg: list[GateEntry] = []
    pre_push: list[GateEntry] = []


class ForbiddenCommand(ConfigSection):
    """A command that an agent may not run."""

    pattern: Words
    reason: Words | None = None


class FormatOnEdit(ConfigSection):
    """A formatter that runs after an agent's edit."""

    run: Argv
    path: Some | None = None
    message: Words | None = None


class RunOnStop(ConfigSection):
    """A check that must pass before an agent stops."""

    run: Argv
    changed: Some | None = None
    message: Words | None = None
    wait_agents: bool = True


class Guardrails(ConfigSection):
    """The short forms of the usual gates."""

    packs: list[Words] = []
    pack_rules: dict[Words, Literal["block", "ask", "advise", "off"]] = {}
    protected_files: list[Words] = []
    forbidden_commands: list[ForbiddenCommand] = []
    forbidden_git: list[Literal["force_push", "skip_hooks"]] = []
    protected_branches: list[Words] = []
    format_on_edit: list[FormatOnEdit] = []
    run_on_stop: list[RunOnStop] = []


class Variable(ConfigSection):
    """A placeholder whose value is taken from the branch's name."""

    branch: Regex


class Risk(ConfigSection):
    """The weights of paths in the risk score."""

    weights: dict[Words, Annotated[Number, Field(ge=0)]] = {}


class RuleFiles(ConfigSection):
    """Where the files of rules are, and how their checks are run."""

    path: Annotated[Text, AfterValidator(_is_folder)] = "ai/rules"
    run: dict[Words, Argv] = {}


class GateSettings(ConfigSection):
    """Every key of the config that is about gates."""

    requirements: list[Annotated[Text, AfterValidator(_is_program)]] = []
    guardrails: Guardrails = Field(default_factory=Guardrails)
    on: AgentEvents = Field(default_factory=AgentEvents)
    githooks: GitHookEvents = Field(default_factory=GitHookEvents)
    vars: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w-]*$")], Variable] = {}
    risk: Risk = Field(default_factory=Risk)
    rules: RuleFiles = Field(default_factory=RuleFiles)
    max_stop_retries: Count = 3
    base_branch: Some = ["main"]
