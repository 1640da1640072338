"""Work in the ledger: it is done when its acceptance commands have passed on the present tree."""

import os
import re
import secrets
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress

from pdks_core.errors import PdksError
from pdks_core.git.objects import scratch_store
from pdks_core.git.repository import Repository
from pdks_core.git.uncommitted import working_tree
from pdks_core.redaction import Redactor
from pdks_core.text import some_of
from pdks_covenant.gates.running import failure_of
from pdks_covenant.gates.worktree import Worktree
from pdks_covenant.workspace import Workspace
from polydeukes.config.compiled import load_policy, log_of
from polydeukes.config.discovery import find_name
from polydeukes.ledger import start_trees
from polydeukes.ledger.chain import Entry
from polydeukes.ledger.layout import is_intact
from polydeukes.ledger.store import CHECK_IT, Ledger
from polydeukes.ledger.work_entries import FINISH, START, VERIFY, Work, all_work
from polydeukes.project.open_calls import is_within_a_call

_COMMAND_SECONDS = 3600
_MOST_LISTED = 20


class Tracker:
    """Starts, verifies and finishes one piece of work."""

    def __init__(self, repository: Repository, name: str) -> None:
        if not re.fullmatch(r"[^\s\x00-\x1f]{1,100}", name):
            raise PdksError(
                f"{name!r} cannot name a piece of work.", "Use up to 100 characters and no space."
            )
        self._repository, self._name, self._ledger = repository, name, Ledger(repository)
        work = all_work(self._ledger.entries(containing='"work-')).get(name)
        self._work = work if work and work.is_open else None
        if self._work and not all(map(is_intact, self._work.entries)):
            raise PdksError(f"An entry of {name} was edited.", CHECK_IT)

    def start(self, commands: Sequence[str], title: str, *, replace: bool, why: str) -> Entry:
        """Record the start of the work, with its acceptance commands.

        For work that is open, more commands are added. Dropping one takes a person and a reason.
        """
        if not commands or not all(map(str.strip, commands)):
            raise PdksError("Work needs an acceptance command.", "Give one or more with --accept 'COMMAND'.")
        if any(Redactor(os.environ).certain(text) != text for text in (*commands, title, why)):
            raise PdksError(
                "That holds a key, which the ledger would keep.", "Read it from a variable instead."
            )
        before: Entry = self._work.terms if self._work else {"commands": [], "title": ""}
        wanted = list(dict.fromkeys(commands if replace else [*before["commands"], *commands]))
        dropped = [command for command in before["commands"] if command not in wanted]
        if dropped and (not why.strip() or is_within_a_call(str(self._repository.root))):
            raise PdksError(
                f"This would drop `{dropped[0]}`.", "A person can do that, with a reason in --why."
            )
        files = {**_named_files(wanted, self._tree()[1]), **before.get("files", {})}
        fields: Entry = {"title": title or before["title"], "commands": wanted, "files": files}
        fields |= {"dropped": dropped, "why": why, "by": self._user_name()} if dropped else {}
        entry_id = _new_id()
        fields["start_tree"] = start_trees.keep_tree(self._repository, entry_id)
        return self._append(START, fields | {"id": entry_id})

    def verify(self, announce: Callable[[str], None]) -> Entry:
        terms, results = self.work.terms, []
        self._ledger.require_writable()
        tree, before = self._tree()
        edited = [path for path, blob in terms["files"].items() if before.get(path) != blob]
        for command in terms["commands"]:
            announce(command)
            shell = ["cmd", "/c"] if os.name == "nt" else ["sh", "-c"]
            failure = failure_of([*shell, command], str(self._repository.root), _COMMAND_SECONDS)
            output = Redactor(os.environ)((failure or "").removeprefix(" ".join([*shell, command])).strip())
            results.append({"command": command, "passed": failure is None, "output": output})
        moved = {path for path, _ in before.items() ^ self._tree()[1].items()}
        passed = all(result["passed"] for result in results) and not moved
        fields = {
            "tree": tree,
            "passed": passed,
            "results": results,
            "moved": sorted(moved)[:20],
            "edited": edited,
        }
        return self._append(VERIFY, fields)

    def finish(self, why: str = "") -> Entry | str:
        """Close the work, or say why it is not done. With `why`, a person accepts weakened tests."""
        if why.strip() and is_within_a_call(str(self._repository.root)):
            raise PdksError("Only a person can accept weakened tests.", "Tell the user what changed and why.")
        commands = self.work.terms["commands"]
        tree, runs = self._tree()[0], [entry for entry in self.work.entries if entry["kind"] == VERIFY]
        run = next((entry for entry in reversed(runs) if entry["tree"] == tree), None)
        again = f"Run `pdks ledger verify {shlex.quote(self._name)}`."
        if run is None:
            return f"{'The tree has changed since it was' if runs else 'It has never been'} verified. {again}"
        passed = {result["command"] for result in run["results"] if result["passed"]}
        if wanting := [f"`{command}`" for command in commands if command not in passed]:
            return f"On this tree, {some_of(wanting)} did not pass. {again}"
        if not run["passed"] and run["moved"]:
            return f"The tree changed while the commands ran: {some_of(run['moved'])}. {again}"
        fields = {"tree": tree, "run": run["id"], "edited": run["edited"]}
        if weakened := self._weakened():
            if not why.strip():
                return _about_weakened(self._name, weakened)
            fields |= {"weakened": weakened, "why": Redactor(os.environ)(why), "by": self._user_name()}
        finished = self._append(FINISH, fields)
        for entry in self.work.starts:
            start_trees.forget_tree(self._repository, entry["id"])
        return finished

    def _weakened(self) -> list[str]:
        """Describe how the tests were weakened since the work began.

        Each command is held to the tests of the moment when it was first recorded.
        """
        waiting, found = list(self.work.terms["commands"]), []
        for entry in self.work.starts:
            commands = [command for command in waiting if command in entry["commands"]]
            waiting = [command for command in waiting if command not in commands]
            if commands and "start_tree" in entry:
                tree = entry["start_tree"]
                found += start_trees.weakened_since(self._repository, entry["id"], tree, commands)
        return list(dict.fromkeys(found))

    def _user_name(self) -> str:
        return self._repository.ask("config", "user.name") or ""

    @property
    def work(self) -> Work:
        if self._work is None:
            raise PdksError(f"No work named {self._name} is open.", "`pdks ledger list` shows what is.")
        return self._work

    def _append(self, kind: str, fields: Entry) -> Entry:
        branch = self._repository.ask("branch", "--show-current") or ""
        place = {"branch": branch, "worktree": self._repository.root.name}
        return self._ledger.append({"id": _new_id(), "kind": kind, "work": self._name, **place, **fields})

    def _tree(self) -> tuple[str, dict[str, str]]:
        """Return the working tree's id, and each file's."""
        root = str(self._repository.root)
        Worktree(root, root).require_whole()
        log = Workspace(root).relative(
            log_of(root, None, load_policy(root) if find_name(root) else None).path
        )
        with scratch_store(self._repository) as store:
            tree = working_tree(store).tree
            tree = tree.with_entries({log: None}) if log and log in tree else tree
            return tree.id, {path: f"{entry.mode} {entry.id}" for path, entry in tree.entries.items()}


def _new_id() -> str:
    return f"W-{secrets.token_hex(6)}"


def _about_weakened(name: str, weakened: list[str]) -> str:
    listed = "".join(f"  {each}\n" for each in weakened[:_MOST_LISTED])
    rest = f"  and {len(weakened) - _MOST_LISTED} more\n" if weakened[_MOST_LISTED:] else ""
    return (
        f"The tests behind its commands were weakened since it began:\n{listed}{rest}"
        "Restore them and make the code pass. If the change is right, a person can accept it with "
        f"`pdks ledger finish {shlex.quote(name)} --why TEXT`."
    )


def _named_files(commands: Sequence[str], files: dict[str, str]) -> dict[str, str]:
    """Return the scripts and tests that the commands name.

    Editing one weakens them as surely as dropping one.
    """
    words = set()
    for command in commands:
        with suppress(ValueError):
            words |= {
                word.partition("::")[0].removeprefix("./").rstrip("/;") for word in shlex.split(command)
            }
    words |= {name for word, name in (("make", "Makefile"), ("npm", "package.json")) if word in words}
    named = (path for path in files if path in words or any(path.startswith(f"{word}/") for word in words))
    return {path: files[path] for path in list(named)[:500]}
