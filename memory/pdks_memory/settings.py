"""The `memory` section of the config."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from regress import Regex, RegressError

from pdks_core.digest import digest
from pdks_core.sections import ConfigSection, key_error


def _compiles(pattern: str) -> str:
    try:
        Regex(pattern)
    except (RegressError, UnicodeEncodeError) as error:
        raise ValueError(f"This is not a JavaScript regular expression: {error}.") from None
    return pattern


def _stays_inside(glob: str) -> str:
    if glob.startswith("/") or ".." in glob.split("/") or "\0" in glob:
        raise ValueError("It must stay inside the project. Write it relative to the root, as in `docs/**`.")
    return glob


Words = Annotated[str, Field(min_length=1)]
Pattern = Annotated[Words, AfterValidator(_compiles)]
Glob = Annotated[Words, AfterValidator(_stays_inside)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Direction = Literal["supersedes", "superseded-by"]


class TicketRule(ConfigSection):
    """How a document's ticket is found."""

    source: Literal["title", "path", "frontmatter"] = Field(alias="from")
    key: Words | None = None
    type: Words | None = None
    pattern: Pattern | None = None

    @model_validator(mode="after")
    def _has_a_key_for_front_matter(self) -> Self:
        if self.source == "frontmatter" and self.key is None:
            raise key_error("from", "Add `key`: the front matter key that holds the ticket.")
        if self.source != "frontmatter" and self.key is not None:
            raise key_error("key", "It only goes with `from: frontmatter`. Remove it.")
        return self


class ObligationRule(ConfigSection):
    """How a document's open obligations are found."""

    line: Pattern | None = None
    key: Pattern | None = None
    section: Pattern | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.section and (self.line or self.key):
            raise key_error("section", "It cannot be mixed with `line` or `key`. Write two rules.")
        if not self.section and not (self.line and self.key):
            raise ValueError("Give both `line` and `key`, or only `section`.")
        return self


class SupersessionRule(ConfigSection):
    """How a document says that it replaces another, or is replaced."""

    line: Pattern
    key: Pattern
    direction: Direction


class ModelSettings(ConfigSection):
    """The models for semantic ranking. Each is a name on the Hugging Face hub, or a folder."""

    embedding: Words = "Xenova/all-MiniLM-L6-v2"
    reranker: Words = "mixedbread-ai/mxbai-rerank-xsmall-v1"


class MemorySettings(ConfigSection):
    """The config's `memory` section."""

    include: Annotated[list[Glob], Field(min_length=1)] | None = None
    exclude: list[Glob] = Field(default_factory=list)
    type_map: dict[str, Words] = Field(default_factory=dict, alias="typeMap")
    weights: dict[str, Weight] = Field(default_factory=dict)
    ticket: list[TicketRule] = Field(default_factory=list)
    obligations: list[ObligationRule] = Field(default_factory=list)
    supersedes: list[SupersessionRule] = Field(default_factory=list)
    tell_on_first_edit: bool = Field(default=True, alias="tellOnFirstEdit")
    ranking: Literal["lexical", "semantic"] = "lexical"
    models: ModelSettings = Field(default_factory=ModelSettings)

    @property
    def rules(self) -> str:
        """A digest of what decides how a file is read."""
        parsing = self.model_dump(include={"type_map", "ticket", "obligations", "supersedes"})
        return digest(parsing, bool(self.include))

    @property
    def whole(self) -> "MemorySettings":
        return self
