"""Look findings up in the ledger, reading as little evidence as will do."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property

from pdks_core.errors import PdksError
from pdks_verify.verdict import Finding, Verdict
from polydeukes.ledger.chain import Entry, oldest_first
from polydeukes.ledger.layout import is_intact
from polydeukes.ledger.records import verdict_of
from polydeukes.ledger.store import Ledger

_HOLDERS_READ = 20


class Archive:
    """The ledger's verdicts and dismissals, read as they are asked for."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._read: dict[str, Verdict | None] = {}

    @cached_property
    def _entries(self) -> list[Entry]:
        return oldest_first(self._ledger.entries())

    @cached_property
    def verdicts(self) -> list[Entry]:
        """Return the entries of all verdicts, newest first."""
        return [entry for entry in reversed(self._entries) if entry["kind"] == "verdict"]

    def statuses(self) -> Iterator[tuple[str, str, Entry]]:
        """Yield each finding's id and status in each verdict, newest first."""
        for entry in self.verdicts:
            yield from ((name, status, entry) for name, status in _findings_of(entry).items())

    def dismissals(self) -> Iterator[tuple[Entry, list[Entry]]]:
        """Yield the dismissals, oldest first, each with the verdicts that may have held its finding.

        The likeliest verdict comes first.
        """
        holders: dict[str, list[int]] = {}
        for place, entry in enumerate(self._entries):
            for name in _findings_of(entry):
                holders.setdefault(name, []).append(place)
        for place, entry in enumerate(self._entries):
            if entry["kind"] == "dismissal" and is_intact(entry):
                places = holders.get(entry["finding"], [])
                split = bisect(places, place)
                # Clocks differ between clones, so its verdict can seem the later of the two.
                nearest = [*places[:split][::-1][:_HOLDERS_READ], *places[split:][:_HOLDERS_READ]]
                yield entry, [self._entries[each] for each in nearest]

    def dismissed(self, dismissal: Entry, holders: list[Entry]) -> Finding | None:
        """Return the finding that was dismissed.

        Another clone may have met the same finding in other code, so the one in its own code is sought.
        """
        likeliest = None
        for finding in filter(None, (self.finding(entry, dismissal["finding"]) for entry in holders)):
            if finding.code_hash == dismissal.get("code_hash"):
                return finding
            likeliest = likeliest or finding
        return likeliest

    def verdict(self, entry: Entry) -> Verdict | None:
        if entry["id"] not in self._read:
            try:
                self._read[entry["id"]] = verdict_of(self._ledger, entry)
            except (PdksError, ValueError):
                self._read[entry["id"]] = None
        return self._read[entry["id"]]

    def finding(self, entry: Entry, name: str) -> Finding | None:
        verdict = self.verdict(entry)
        return next((it for it in verdict.findings if it.id == name), None) if verdict else None

    @property
    def unreadable(self) -> list[str]:
        """Return the verdicts that were asked for, and were edited or have lost their evidence."""
        return sorted(name for name, verdict in self._read.items() if verdict is None)


def _findings_of(entry: Entry) -> dict[str, str]:
    findings = entry.get("findings")
    return findings if isinstance(findings, dict) else {}
