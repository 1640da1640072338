"""Define the `suggest` tool."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from pdks_core.sections import ConfigSection
from polydeukes.habits.suggesting import suggest
from polydeukes.mcp_server.tool import Answer, McpTool, in_a_thread


class Steps(ConfigSection):
    steps: list[Annotated[str, Field(max_length=20_000)]] | None = Field(
        None,
        max_length=200,
        description="Shell lines that succeeded, oldest first. Default: the latest session's.",
    )


def _suggest(root: Path, asked: Steps) -> Answer:
    found = suggest(root, asked.steps)
    return Answer(found["text"], found)


SUGGEST = McpTool(
    "suggest",
    "Say whether the steps taken so far are inside a workflow that this project's history repeats, and what "
    "usually comes next. When it is unsure, it suggests nothing.",
    Steps,
    in_a_thread(_suggest),
)
