"""Define the `memory_add` tool."""

from pathlib import Path

from pydantic import Field

from pdks_core.sections import ConfigSection
from polydeukes.lessons.adding import LessonRequest, add_lesson
from polydeukes.mcp_server.tool import Answer, FilePath, McpTool, in_a_thread


class MemoryAddArguments(ConfigSection):
    text: str = Field("", description="What to know, and why, in a sentence or two.")
    paths: list[FilePath] = Field([], description="From the project's root: FILE or FILE::FUNCTION.")
    finding: str = Field("", max_length=40, description="Make it from this fixed or dismissed finding.")
    anyway: bool = Field(False, description="Add it though another lesson says much the same.")


def _add(root: Path, asked: MemoryAddArguments) -> Answer:
    paths = [root / path for path in asked.paths]
    request = LessonRequest(asked.text, paths, asked.finding or None, asked.anyway, by_agent=True)
    added = add_lesson(root, request)
    return Answer(added.text(), added.data())


ADD = McpTool(
    "memory_add",
    "Record a lesson: something that cost time to learn about some files, and that their code does not "
    "show. It becomes a small file in .lessons/, to be committed, and whoever next edits one of the files "
    "is told it. Not for progress notes or what the code already says.",
    MemoryAddArguments,
    in_a_thread(_add),
    only_reads=False,
)
