"""Look findings up in the ledger, reading as little evidence as will do."""

from collections.abc import Iterator
from functools import cached_property

from pdks_core.errors import PdksError
from pdks_verify.verdict import Finding, Verdict
from polydeukes.ledger.chain import Entry, is_intact
from polydeukes.ledger.records import verdict_of
from polydeukes.ledger.store import Ledger


class Archive:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._read: dict[str, Verdict | None] = {}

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

    def verdict(self, entry: Entry) -> Verdict | None:
        if entry["id"] not in self._read:
            try:
                self._read[entry["id"]] = verdict_of(self._ledger, entry)
            except (PdksError, ValueError):
                self._read[entry["id"]] = None
        return self._read[entry["id"]]

    def finding(self, entry: Entry | None, name: str) -> Finding | None:
        verdict = self.verdict(entry) if entry else None
        return next((it for it in verdict.findings if it.id == name), None) if verdict else None

    @property
    def unreadable(self) -> list[str]:
        """The verdicts that were asked for, and were edited or have lost their evidence."""
        return sorted(name for name, verdict in self._read.items() if verdict is None)


def _findings_of(entry: Entry) -> dict[str, str]:
    findings = entry.get("findings")
    return findings if isinstance(findings, dict) else {}
