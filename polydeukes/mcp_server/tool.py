"""Define what a tool is: its arguments, its work and its answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from anyio import to_thread
from pydantic import AfterValidator, Field

from pdks_core.sections import ConfigSection

Json = dict[str, Any]
Arguments = TypeVar("Arguments", bound=ConfigSection)


def _as_revision(name: str) -> str:
    if name.startswith("-") or "..-" in name or not name.isprintable():
        raise ValueError("A revision is a commit, branch or tag, and does not start with `-`")
    return name


Revision = Annotated[str, Field(max_length=250), AfterValidator(_as_revision)]
FilePath = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Query = Annotated[str, Field(max_length=2000)]


class NoArguments(ConfigSection):
    pass


@dataclass(frozen=True)
class Answer:
    """A tool's result, as text and as data.

    A host may show the model only one of the two, so each says what to do next.
    """

    text: str
    data: Json


@dataclass(frozen=True)
class McpCall:
    """What a tool is given besides its arguments."""

    root: Path
    report_progress: Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class McpTool(Generic[Arguments]):
    """One tool that the server offers."""

    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[McpCall, Arguments], Awaitable[Answer]]
    only_reads: bool = True
    """It may still refresh an index or a cache, and note a query in memory's usage log."""
    may_call_a_model: bool = False


def in_a_thread(
    work: Callable[[Path, Arguments], Answer],
) -> Callable[[McpCall, Arguments], Awaitable[Answer]]:
    async def run(call: McpCall, arguments: Arguments) -> Answer:
        return await to_thread.run_sync(work, call.root, arguments, abandon_on_cancel=True)

    return run
