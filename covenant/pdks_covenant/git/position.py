"""Describe where a git command runs: in which checkout, and on which branch."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from pdks_covenant.shell.git_settings import GitConfig

    class Checkout(Protocol):
        """A working tree and its repository, as they are before the line runs."""

        top: str
        git_dir: str
        common_dir: str

        @property
        def branch(self) -> str:
            """Return the current branch, or during a rebase the one being rebased.

            It is empty on a detached HEAD.
            """

        @property
        def previous_branch(self) -> str: ...

        @property
        def is_mid_operation(self) -> bool: ...

        @property
        def settings(self) -> GitConfig: ...

        @property
        def refs(self) -> dict[str, str]:
            """Return the local and remote branches by full name, each with its target if it is symbolic."""

        def commit_of(self, revision: str) -> str:
            """Return the commit that the revision names, or an empty text."""

        def is_ancestor(self, earlier: str, later: str) -> bool: ...

        def tracks(self, pathspec: str) -> bool: ...


DETACHED = ""


class Position:
    """A checkout and its branch, at one point of a shell line."""

    def __init__(self, checkout: Checkout, branch: str, new_branches: list[str]) -> None:
        self.checkout = checkout
        self.branch = branch
        self._new_branches = new_branches
        """Those that earlier commands of the line may have made."""

    def local_branches(self) -> list[str]:
        return [*self._names_below("refs/heads/"), *self._new_branches]

    def remote_branches(self, remote: str) -> list[str]:
        return [name for name in self._names_below(f"refs/remotes/{remote}/") if name != "HEAD"]

    def remotes(self) -> list[str]:
        keys = (key for key, _ in self.checkout.settings.entries)
        named = (key.removeprefix("remote.") for key in keys if key.startswith("remote."))
        fetched = (name.partition("/")[0] for name in self._names_below("refs/remotes/"))
        return list(dict.fromkeys([*(key.rpartition(".")[0] for key in named), *fetched]))

    def _names_below(self, prefix: str) -> list[str]:
        return [ref.removeprefix(prefix) for ref in self.checkout.refs if ref.startswith(prefix)]


def upstream_of(branch: str, settings: GitConfig) -> tuple[str, str]:
    """Return the branch's remote and its name there. Both are empty if it has no upstream."""
    return settings.value(f"branch.{branch}.remote"), branch_named(settings.value(f"branch.{branch}.merge"))


def branch_named(ref: str) -> str:
    """Return the branch that the ref names, or an empty text if it is no branch."""
    if ref.startswith(("refs/heads/", "heads/")):
        return ref.partition("heads/")[2]
    return "" if ref.startswith("refs/") else ref


def is_head(revision: str) -> bool:
    return revision in ("HEAD", "@", "HEAD~0", "HEAD^0", "HEAD@{0}")
