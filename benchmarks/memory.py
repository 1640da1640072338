"""Measure the figures of docs/memory.md.

With no arguments, it measures speed and size on generated documents. With `ROOT CASES.jsonl [--semantic]`, it
measures ranking, for lines of {"query", "style", "relevant": [paths]}.
"""

import itertools
import json
import multiprocessing
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from pdks_memory.documents.parsing import parse_document
from pdks_memory.search import hits
from pdks_memory.search.lexical import SearchScope
from pdks_memory.settings import MemorySettings
from polydeukes.precedent import memory as remembering
from support.command import INSTALLED
from support.repos import Repo

SIZES, QUERIES, QUERY_WORDS = (1000, 10_000), 50, 8
STOP_WORDS = ["the", "of", "to", "a", "and", "in", "is", "that", "for", "it", "be", "as", "with", "not", "on"]
HEADINGS = ("Context", "Options", "Decision", "Consequences", "Open points")


class Language:
    """30,000 made-up words, whose frequencies follow Zipf's law."""

    def __init__(self):
        self.random = random.Random(0)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.words = STOP_WORDS + ["".join(self.random.choices(syllables, k=3)) for _ in range(30_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def text(self, count):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=count))

    def document(self, earlier):
        link = f"[{self.text(2)}]({self.random.randrange(earlier + 1)}.md#decision)"
        sections = (f"## {title}\n\n{self.text(80)}.\n\n- {self.text(70)}.\n" for title in HEADINGS)
        return f"---\ntype: decision\n---\n# {self.text(5)}\n\nSee {link}.\n\n" + "\n".join(sections)


def seconds(action, *arguments):
    """Return the processor time of the action, git's included.

    Other work on the machine disturbs that less than it does the clock.
    """

    def used():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    started = used()
    action(*arguments)
    return used() - started


def whole_command(root, queries):
    """Print the median time of `pdks memory search`, start-up included, against a bare interpreter's."""

    def run(*command):
        subprocess.run(command, cwd=root, capture_output=True, check=True)

    # In turns, so that both meet the same load.
    pairs = [
        (
            seconds(run, sys.executable, "-c", "pass"),
            seconds(run, INSTALLED, "memory", "search", query, "--json"),
        )
        for query in queries
    ]
    bare, whole = map(statistics.median, zip(*pairs, strict=True))
    print(f"  the whole command {whole * 1e3:.0f} ms, {whole / bare:.1f}x a bare interpreter")


def measure(root, queries):
    """Time the ingest and the queries, in a process of its own so that the peak memory is the ingest's."""
    first = seconds(remembering.ingest, root)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    unchanged = statistics.median(seconds(remembering.ingest, root) for _ in range(5))
    index, scope = remembering.Memory(root).index, SearchScope(("document",))
    alone = index.read(lambda db: sorted(seconds(hits.search, db, query, scope) for query in queries))
    checked = statistics.median(seconds(remembering.search, root, query) for query in queries)
    whole_command(root, queries)
    with next(root.rglob("*.md")).open("a") as file:
        file.write("More.\n")
    edited = seconds(remembering.ingest, root)
    print(f"  first ingest {first:.1f} s, peak {peak:.0f} MB, index {index.path.stat().st_size / 1e6:.0f} MB")
    print(f"  nothing changed {unchanged / first:.1%} of that, one file changed {edited / first:.1%}")
    median, slow = statistics.median(alone), alone[len(alone) * 95 // 100]
    print(f"  query {median * 1e3:.0f} ms ({median / first:.2%} of an ingest), 95% in {slow * 1e3:.0f} ms")
    print(f"  with the check for stale files {checked * 1e3:.0f} ms", flush=True)
    return first


def speed():
    each = []
    for size in SIZES:
        language = Language()
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
            repo = Repo(folder)
            written = sum((repo.root / f"{n}.md").write_text(language.document(n)) for n in range(size))
            repo.git("add", "-A")
            # Files under two seconds old are read and hashed, which is not the usual case.
            time.sleep(2)
            print(f"{size:,} documents, {written / 1e6:.0f} MB", flush=True)
            queries = [language.text(QUERY_WORDS) for _ in range(QUERIES)]
            each.append(pool.apply(measure, (repo.root, queries)) / size)
    print(f"A document costs {each[-1] / each[0]:.2f} times as much in the larger corpus")


def malformed():
    """Time a file of long runs of signs that open something, and one that is ten times as long."""
    signs = ("<A {", "`", ":a", ".. |", "[[", "1.", "xref:", " ", "* ")
    for name in ("NEWS.rst", "NEWS.adoc", "NEWS.mdx", "NEWS.txt"):
        texts = ("\n\n".join(sign * count for sign in signs).encode() for count in (1, 2000, 20_000))
        _, short, long = (seconds(parse_document, name, name, text, MemorySettings()) for text in texts)
        print(f"a malformed {name}, ten times as long: {long / short:.1f}x the time")


def ranking(root, cases, *flags):
    memory, places = remembering.Memory(Path(root)), defaultdict(list)
    for case in map(json.loads, Path(cases).read_text().splitlines()):
        results = memory.search(case["query"], semantic="--semantic" in flags)["results"]
        paths = dict.fromkeys(hit["path"] for hit in results)
        place = next((n for n, path in enumerate(paths, 1) if path in case["relevant"]), sys.maxsize)
        for group in ("all", case["style"]):
            places[group].append(place)
    for group, found in places.items():
        first, five = (statistics.mean(place <= k for place in found) for k in (1, 5))
        reciprocal = statistics.mean(1 / place if place <= 10 else 0 for place in found)
        print(f"{group} ({len(found)}): hit@1 {first:.3f}, hit@5 {five:.3f}, MRR@10 {reciprocal:.3f}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        ranking(*sys.argv[1:])
    else:
        speed()
        malformed()
