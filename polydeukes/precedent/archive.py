"""Look findings up in the ledger, reading as little evidence as will do."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pdks_core.errors import PdksError
from polydeukes.ledger.chain import Entry, is_intact
from polydeukes.ledger.store import Ledger

Json = dict[str, Any]


class Archive:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._evidence: dict[str, Json | None] = {}
        self.unreadable: set[str] = set()
        """The verdicts that were asked for, and were edited or have lost their evidence."""

    @cached_property
    def _entries(self) -> list[Entry]:
        return list(self._ledger.entries())

    @cached_property
    def verdicts(self) -> list[Entry]:
        """Newest first."""
        return [entry for entry in reversed(self._entries) if entry["kind"] == "verdict"]

    def statuses(self) -> Iterator[tuple[str, str, Entry]]:
        """Each finding's id and status in each verdict, newest first."""
        for entry in self.verdicts:
            yield from ((name, status, entry) for name, status in _findings_of(entry).items())

    def dismissals(self) -> Iterator[tuple[Entry, Entry | None]]:
        """Each with the verdict that held its finding at the time, oldest first."""
        latest: dict[str, Entry] = {}
        for entry in self._entries:
            if entry["kind"] == "verdict":
                latest |= dict.fromkeys(_findings_of(entry), entry)
            elif entry["kind"] == "dismissal" and is_intact(entry):
                yield entry, latest.get(entry["finding"])

    def evidence(self, entry: Entry) -> Json | None:
        if entry["id"] not in self._evidence:
            try:
                self._evidence[entry["id"]] = self._ledger.evidence(entry) if is_intact(entry) else None
            except PdksError:
                self._evidence[entry["id"]] = None
            if self._evidence[entry["id"]] is None:
                self.unreadable.add(entry["id"])
        return self._evidence[entry["id"]]

    def finding(self, entry: Entry | None, name: str) -> Json | None:
        evidence = (entry and self.evidence(entry)) or {}
        return next((finding for finding in evidence.get("findings", ()) if finding["id"] == name), None)


def _findings_of(entry: Entry) -> dict[str, str]:
    findings = entry.get("findings")
    return findings if isinstance(findings, dict) else {}
