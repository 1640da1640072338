"""Search every commit's message. Git lists them faster than an index could be filled, so none is kept."""

import os
import re
import sqlite3
from contextlib import closing
from functools import cached_property

from pdks_core.git.repository import Repository
from pdks_core.redaction import Redactor
from pdks_memory.index.terms import TOKENIZER, folded, searchable
from pdks_memory.precedent.commits import LOG, commits_on, read_commits
from pdks_memory.precedent.kinds import Result
from pdks_memory.search.query import SearchQuery, parse_query

_MOST_RANKED, _LONGEST_MESSAGE, _SHORTEST_STEM = 3000, 3000, 3
_TEST_OR_PROSE = re.compile(r"test|spec|\.(md|rst|txt)$|^[A-Z]+$")


class CommitLog:
    """The commits up to `tip`. `folder` is the project's, ending in a slash, if it is below the top."""

    def __init__(self, repository: Repository, tip: str | None, folder: str = "") -> None:
        self._repository, self._tip, self._folder = repository, tip, folder

    def for_query(self, text: str, limit: int) -> list[Result]:
        results = []
        for commit in read_commits(self._repository, best_matches(self._messages, text, limit)):
            own = [path.removeprefix(self._folder) for path in commit.files if path.startswith(self._folder)]
            results.append(commit.as_result(min(own, key=_is_test_or_prose, default="")))
        return results

    def for_files(self, paths: list[str], limit: int) -> list[Result]:
        """Return the commits on these files: fixes, then what reads like one, then the newest."""
        found = {
            commit: path
            for path in paths
            for commit in (commits_on(self._repository, self._tip, self._folder + path) if self._tip else ())
        }
        ranked = sorted(found, key=lambda it: (it.is_fix, it.tells_of_a_fault, it.date), reverse=True)
        return [commit.as_result(found[commit]) for commit in ranked[:limit]]

    @cached_property
    def _messages(self) -> dict[str, str]:
        if self._tip is None:
            return {}
        log = self._repository.run(*LOG, "--format=%H %B", self._tip, "--", *filter(None, [self._folder]))
        entries = (entry.partition(" ") for entry in log.decode(errors="replace").split("\0")[:-1])
        return {name: message[:_LONGEST_MESSAGE] for name, _, message in entries}


def best_matches(messages: dict[str, str], text: str, limit: int) -> list[str]:
    """Return the ids of the messages that match best. Of equals, the earlier in `messages` comes first."""
    query = parse_query(text)
    if not query.terms:
        return []
    names = _likeliest(messages, {term.phrase.split()[0] for term in query.terms})
    best = _ranked({name: messages[name] for name in names}, query, limit)
    # A secret must not be found by its parts. Masking is slow, so only the best are checked.
    redact = Redactor(os.environ)
    matching = _ranked({name: redact(messages[name]) for name in best}, query, limit)
    return [name for name in best if name in matching]


def _ranked(messages: dict[str, str], query: SearchQuery, limit: int) -> list[str]:
    parts = (message.partition("\n") for message in messages.values())
    rows = ((row, searchable(subject), searchable(body)) for row, (subject, _, body) in enumerate(parts))
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"""CREATE VIRTUAL TABLE message USING fts5(subject, body, tokenize="{TOKENIZER}")""")
        db.executemany("INSERT INTO message (rowid, subject, body) VALUES (?, ?, ?)", rows)
        best = db.execute(
            "SELECT rowid FROM message WHERE message MATCH ? ORDER BY bm25(message, 3, 1), rowid LIMIT ?",
            (query.expression, limit),
        )
        names = list(messages)
        return [names[row] for (row,) in best]


def _likeliest(messages: dict[str, str], words: set[str]) -> list[str]:
    """Return the ids that are worth ranking: those with the most and the rarest of the words' beginnings."""
    if len(messages) <= _MOST_RANKED:
        return list(messages)
    texts = {name: (text if text.isascii() else folded(text)).lower() for name, text in messages.items()}
    scores = dict.fromkeys(texts, 0.0)
    for stem in sorted({word[: max(_SHORTEST_STEM, len(word) - 3)] for word in words}):
        holders = [name for name, text in texts.items() if stem in text]
        for name in holders:
            scores[name] += len(holders) ** -0.5
    return sorted(scores, key=lambda name: -scores[name])[:_MOST_RANKED]


def _is_test_or_prose(path: str) -> bool:
    return _TEST_OR_PROSE.search(path) is not None
