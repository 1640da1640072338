"""The ledger's findings and dismissals, as sources for the index."""

import json
from collections.abc import Collection
from functools import cached_property
from itertools import islice
from sqlite3 import Connection
from typing import Any

from pdks_core.text import one_line, shorten
from pdks_memory.precedent.kinds import DISMISSAL, FINDING, touches
from pdks_memory.records import IndexRecord, RecordSection
from pdks_verify.reconcile import line_count
from polydeukes.ledger.chain import Entry
from polydeukes.precedent.archive import Archive

Json = dict[str, Any]

_MOST_RECORDS, _LONGEST_TEXT = 2000, 3000


class FindingSource:
    """Each as it last stood. One that never did, as it was rebutted every time, is no precedent."""

    kind, rules = FINDING, "1"

    def __init__(self, archive: Archive, except_verdicts: Collection[str] = ()) -> None:
        self._archive, self._except = archive, except_verdicts

    @cached_property
    def _verdicts(self) -> dict[str, Entry]:
        latest: dict[str, Entry] = {}
        for name, status, entry in self._archive.statuses():
            if status != "rebutted" and entry["id"] not in self._except:
                latest.setdefault(name, entry)
        return dict(islice(latest.items(), _MOST_RECORDS))

    def stamps(self) -> dict[str, str]:
        return {name: entry["hash"] for name, entry in self._verdicts.items()}

    def content(self, record_id: str) -> bytes | None:
        entry = self._verdicts[record_id]
        finding = self._archive.finding(entry, record_id)
        if finding is None or finding.by == (line_count.BY,):
            return None
        return json.dumps([entry["at"], finding.model_dump(mode="json")]).encode()

    def parse(self, record_id: str, content: bytes) -> IndexRecord:
        at, finding = json.loads(content)
        texts = [f"{finding['status'].capitalize()}: {finding['reason']}.", *finding["also_titled"]]
        return _record(record_id, finding, texts, {"at": at, "status": finding["status"]})

    def resolve(self, db: Connection) -> None:
        return None


class Dismissals:
    """The ledger's dismissals, as a source for the index."""

    kind, rules = DISMISSAL, "1"

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    @cached_property
    def _entries(self) -> dict[str, tuple[Entry, list[Entry]]]:
        return {pair[0]["id"]: pair for pair in list(self._archive.dismissals())[-_MOST_RECORDS:]}

    def stamps(self) -> dict[str, str]:
        """Return, for each dismissal, a stamp that changes when its record does.

        A pull can bring a dismissal's verdict after the dismissal.
        """
        return {name: f"{entry['hash']} {len(holders)}" for name, (entry, holders) in self._entries.items()}

    def content(self, record_id: str) -> bytes | None:
        entry, holders = self._entries[record_id]
        finding = self._archive.dismissed(entry, holders)
        return json.dumps([entry, finding and finding.model_dump(mode="json")]).encode()

    def parse(self, record_id: str, content: bytes) -> IndexRecord:
        entry, finding = json.loads(content)
        finding = finding or {"title": entry["title"], "path": "", "symbol": "", "explanation": ""}
        texts = [f"{entry['by'] or 'Someone'} dismissed {entry['finding']}: {entry['why']}"]
        return _record(record_id, finding, texts, {"at": entry["at"], "finding": entry["finding"]})

    def resolve(self, db: Connection) -> None:
        return None


def _record(record_id: str, finding: Json, texts: list[str], metadata: Json) -> IndexRecord:
    path, symbol = finding["path"], finding["symbol"]
    body = "\n".join([*texts, f"In {symbol}." if symbol else "", finding["explanation"]])
    return IndexRecord(
        id=record_id,
        path=path,
        title=one_line(finding["title"]),
        sections=[RecordSection("", "", shorten(body, _LONGEST_TEXT))],
        facts=[touches(path, symbol.split("."))],
        metadata=metadata,
    )
