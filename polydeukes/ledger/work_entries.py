"""Gather the ledger's entries into pieces of work."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from polydeukes.ledger.chain import Entry

START, VERIFY, FINISH = "work-start", "work-verify", "work-finish"


@dataclass
class Work:
    """One named piece of work, as its ledger entries tell it."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    """Since it was last begun."""

    @property
    def is_open(self) -> bool:
        return bool(self.entries[-1]["kind"] != FINISH)

    @property
    def starts(self) -> list[Entry]:
        return [entry for entry in self.entries if entry["kind"] == START]

    @property
    def terms(self) -> Entry:
        return self.starts[-1]

    def amendments(self) -> list[str]:
        return [
            f"`{command}` was dropped by {entry['by'] or 'someone'}: {entry['why']}"
            for entry in self.entries
            for command in entry.get("dropped", ())
        ]


def all_work(entries: Iterable[Entry]) -> dict[str, Work]:
    found: dict[str, Work] = {}
    for entry in (entry for entry in entries if "work" in entry):
        name = str(entry["work"])
        if entry["kind"] == START and not (name in found and found[name].is_open):
            found[name] = Work(name)
        if name in found:
            found[name].entries.append(entry)
    return found
