"""Read where git stands from its files."""

from __future__ import annotations

import os

from polydeukes.project.places import read_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.project.places import Project

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply")


def git_marks(project: Project) -> list[str]:
    """Return marks that change when HEAD or the stash moves, or when a merge or the like starts or ends."""
    if not project.git_dir:
        return []
    head = read_line(f"{project.git_dir}/HEAD")
    refs = [
        _resolved(project, ref)
        for ref in (head.removeprefix("ref: "), "refs/stash")
        if ref.startswith("refs/")
    ]
    return [head, *refs, *operations_under_way(project)]


def operations_under_way(project: Project) -> list[str]:
    return [name for name in _UNDER_WAY if os.access(f"{project.git_dir}/{name}", os.F_OK)]


def branch_of(project: Project) -> str:
    """Return the branch's name, which is empty on a detached HEAD and outside git."""
    return read_line(f"{project.git_dir}/HEAD").partition("ref: refs/heads/")[2] if project.git_dir else ""


def rebased_branch(project: Project) -> str:
    """Return the branch that an unfinished rebase will move."""
    folders = ("rebase-merge", "rebase-apply") if project.git_dir else ()
    return "".join(read_line(f"{project.git_dir}/{it}/head-name") for it in folders).partition("refs/heads/")[
        2
    ]


def _resolved(project: Project, ref: str) -> str:
    loose = read_line(f"{project.common_dir}/{ref}")
    for name in () if loose else ("packed-refs", "reftable/tables.list"):
        if os.access(f"{project.common_dir}/{name}", os.R_OK):
            with open(f"{project.common_dir}/{name}", "rb") as file:
                text = os.fsdecode(file.read())
            before, found, _ = text.partition(f" {ref}\n")
            return text if name != "packed-refs" else before.rpartition("\n")[2] if found else ""
    return loose
