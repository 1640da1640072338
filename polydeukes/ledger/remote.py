"""Fetch and push the team ledger's ref, and nothing else."""

import os
import re
import subprocess

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.masking import MASK
from pdks_core.redaction import Redactor
from pdks_core.text import one_line, some_of

REF = "refs/polydeukes/ledger"

# Each undoes a setting of the user's that would make git do more, or fetch less.
_FETCH_ONLY_THIS = (
    *("--refmap=", "--no-tags", "--no-prune-tags", "--no-filter", "--no-recurse-submodules"),
    *("--no-write-fetch-head", "--no-write-commit-graph", "--no-auto-gc"),
)
_PUSH_ONLY_THIS = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")


class PushRejectedError(PdksError):
    """The remote was reached, and did not take the commit."""


class Remote:
    """The git remote that holds the team ledger."""

    def __init__(self, repository: Repository, name: str | None) -> None:
        self._repository = repository
        self.name = _choose(os.fsdecode(repository.run("remote")).splitlines(), name)

    def fetch(self) -> str | None:
        """Fetch the ref, and return what it points at now, if it exists."""
        copy = f"refs/polydeukes/remotes/{self.name}/ledger"
        # A pattern that matches nothing is no error, and prunes our copy of a ref that was deleted.
        done = self._git(
            "fetch", "--quiet", "--prune", *_FETCH_ONLY_THIS, "--", self.name, f"+{REF}*:{copy}*"
        )
        if done.returncode != 0:
            raise PdksError(
                f"Cannot fetch the ledger from {self.name}: {_reason(done.stderr)}.",
                f"Check that `git fetch {self.name}` works without asking for a password.",
            )
        return self._repository.ask("rev-parse", "--verify", "--quiet", copy)

    def push(self, commit: str) -> None:
        no_mirror = ("-c", f"remote.{self.name}.mirror=false")
        done = self._git(
            *no_mirror, "push", "--porcelain", *_PUSH_ONLY_THIS, "--", self.name, f"{commit}:{REF}"
        )
        if done.returncode != 0:
            rejection = re.search(rb"^!\t.*\t(.*)", done.stdout, re.MULTILINE)
            said = re.sub(rb"(?m)^hint:.*", b"", done.stderr) + (rejection[1] if rejection else b"")
            raise (PushRejectedError if rejection else PdksError)(
                f"Cannot push the ledger to {self.name}: {_reason(said)}.",
                f"Check that you may write {REF} there. Your entries are still in this clone.",
            )

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        repository = self._repository
        return subprocess.run(
            repository.command(*arguments),
            cwd=repository.root,
            env=repository.environment(),
            input=b"",
            capture_output=True,
        )


def _choose(configured: list[str], wanted: str | None) -> str:
    """Return the name of the remote to use.

    What was asked for is never repeated: it may be a URL with a password.
    """
    name = wanted or (configured[0] if len(configured) == 1 else "origin")
    if not configured:
        raise PdksError("This repository has no remote.", "Add one with `git remote add origin URL`.")
    if name not in configured:
        cause = "That is not the name of a remote." if wanted else "No remote is named origin."
        raise PdksError(cause, f"Name one of: {some_of(configured, 10)}.")
    return name


def _reason(output: bytes) -> str:
    text = re.sub(r"(?<=://)\S*@", "", output.decode(errors="replace"))
    text = re.sub(r"(://[^\s?]*\?)[^\s']*", rf"\1{MASK}", text)
    # CI hands git its token in these, under names that do not say so.
    settings = tuple(name for name in os.environ if name.startswith("GIT_CONFIG_VALUE_"))
    text = Redactor(os.environ, settings)(text).replace("\nfatal: ", "; ").replace("fatal: ", "")
    return one_line(text, 600).rstrip(".") or "git gave no reason"
