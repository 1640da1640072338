import json
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polydeukes.reports import page_layout
from polydeukes.reports.diffs import DiffRow, FileDiff
from polydeukes.reports.page_code import edited_spans, pieces
from support.browser import open_pages
from support.command import pdks
from support.sample_verdicts import added_file, finding, rendered
from support.shop import claim

MARKUP = (
    "\"'></title></style></pre><img src=/img onerror=alert(1)><script>document.title='ran'</script>"
    "<link rel=stylesheet href=/css>&amp;{{7*7}}<!--"
)
PLACES = re.findall(
    r"\w+",
    "branch gap note path old elsewhere unread code title also explanation reason oracle by contract proof "
    "content failure outcome repair adversary ruling evidence precedent replay excerpt probe unreached check",
)
COLOURFUL = ["def f(x):  # why", "    return len('a') + 1 or None", "x = 'a\u202eb\u200b'"]


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", page.partition("<main")[2])).split())


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text) is not None


def page_saying(words):
    """Every status and colour, with these words wherever a model or an author has a say."""
    it = {place: f"{place}:{words}" for place in PLACES}
    ruling = {"by": it["adversary"], "ruling": "rebutted", "counts_as": "nothing", "reason": it["ruling"]}
    proof = {"path": it["proof"], "content": it["content"], "failure": it["failure"]}
    said = {
        **{key: it[key] for key in ("path", "title", "explanation", "reason", "oracle", "replay")},
        "line": 1,
        "by": [it["by"] + "/callers"],
        "also_titled": [it["also"]],
        "precedent": [it["precedent"]],
        "contract": {"path": it["path"], "quote": it["contract"]},
        "repair": {"path": it["path"], "old": it["repair"], "new": it["repair"]},
        "rulings": [{**ruling, "evidence": [{"quote": it["evidence"]}]}],
        "proof": {**proof, "base": it["outcome"], "head": "failed"},
    }
    elsewhere = {"path": it["elsewhere"], "excerpt": {"lines": [it["excerpt"]]}, "line": 1}
    others = ("upheld", "changed", "open", "rebutted", "dismissed")
    rewritten = (
        *(DiffRow("-", n, None, f" {line} ") for n, line in enumerate(COLOURFUL, 1)),
        *(DiffRow("+", None, n, f"\t{line}\t") for n, line in enumerate(COLOURFUL, 1)),
        DiffRow(" ", 4, 4, "kept = 1"),
        DiffRow("-", 5, None, "a = b"),
        DiffRow("+", None, 5, "a = len('a') or 1  # why"),
        DiffRow(" ", 6, 6, "kept = 2"),
        DiffRow("-", 7, None, "a = len('a') or 1  # why"),
        DiffRow("+", None, 7, "a = b"),
    )
    return rendered(
        "html",
        finding(**said),
        *(
            finding(status, n, **elsewhere, title=f"Only {status}", proof={"base": "passed"})
            for n, status in enumerate(others, 2)
        ),
        gaps=(it["gap"],),
        branch=it["branch"],
        diff=[
            FileDiff(it["path"], it["old"], "renamed", ((DiffRow("+", None, 1, it["code"]),),)),
            FileDiff("colours.py", "colours.py", "modified", (rewritten,)),
        ],
        coverage={
            "notes": [it["note"]],
            "files": [{"path": it["unread"], "change": "added", "review": "not reached"}],
            "probes": [{"name": "api", "did": it["probe"], "not_reached": [it["unreached"]]}],
            "checks": [{"id": "tests", "command": it["check"], "result": "passed"}],
        },
    )


@pytest.fixture(scope="module")
def browsed(tmp_path_factory):
    marked_up, plain = page_saying(MARKUP), page_saying("w" * len(MARKUP))
    frames = {
        "light": (marked_up, "width: 1200px; color-scheme: light"),
        "dark": (marked_up, "width: 1200px; color-scheme: dark"),
        "narrow": (plain, "width: 320px"),
        "unescaped": (plain.replace("</main>", f"{MARKUP}--></main>"), ""),
    }
    return open_pages(frames, tmp_path_factory.mktemp("profile"))


@pytest.mark.toolchain
def test_in_chromium(browsed):
    """One test, so that only one worker starts a browser."""
    seen, strays = browsed
    light, dark, narrow, unescaped = (seen[name] for name in ("light", "dark", "narrow", "unescaped"))

    assert light["shape"] == narrow["shape"]
    assert [place for place in PLACES if f"{place}:{MARKUP}" not in light["text"]] == []
    assert light["title"] == f"Refuted · branch:{MARKUP} · pdks"
    assert r"x = 'a\u202eb\u200b'" in light["text"]
    assert [link for link, has_target in light["links"] if link[0] != "#" or not has_target] == []

    # Were the escaping ever to fail, the policy would still let nothing run or load.
    assert ("script" in unescaped["shape"], unescaped["title"] == "ran", strays) == (True, False, [])

    assert [f"Only {it}" in light["textAtFirst"] for it in ("open", "rebutted", "dismissed")] == [1, 0, 0]
    assert (light["brightness"] > 0.8, dark["brightness"] < 0.05) == (True, True)
    assert (light["faint"], dark["faint"], light["overflow"], narrow["overflow"]) == ([], [], 0, 0)


@pytest.mark.usefixtures("shared_runs")
def test_a_real_run_shows_the_finding_under_its_line(broken, sandbox, tmp_path):
    claims, page = tmp_path / "claims.json", tmp_path / "report.html"
    claims.write_text(json.dumps([claim()]))
    run = pdks(broken, "verify", "--budget", 0, "--claims", claims, "--format", "html", "--output", page)
    assert run.code == 1
    assert in_order(
        text_of(page.read_text()),
        "shop.py 1 of 1 line ran",
        "6- if total >= FREE_FROM: 6+ if total > FREE_FROM: ran",
        "proven, blocks An order of exactly 50 is charged",
        "Trial base passed head failed Adversary no ruling Status proven, blocks",
        "pdks verify replay F-",
        "assert shop.fee(50) == 0",
        "77 return 0",
        "What ran",
    )


def test_a_finding_on_base_goes_under_the_removed_line_of_a_renamed_file():
    rows = (DiffRow("-", 6, None, "gone"), DiffRow("+", None, 6, "came"))
    diff = [FileDiff("store.py", "shop.py", "renamed", (rows,))]
    text = text_of(rendered("html", finding(excerpt={"side": "base"}), diff=diff))
    assert in_order(text, "shop.py → store.py", "6-gone proven, blocks", "6+came")


@pytest.mark.parametrize(
    ("diff", "said"),
    [
        ([added_file("shop.py", ["one"])], "1+one Outside the diff: shop.py:6"),
        ([FileDiff("shop.py", "shop.py", "added", omitted="binary")], "Lines not shown: binary"),
        ([], "shop.py not in this change"),
        (None, "The diff is not shown"),
    ],
)
def test_a_finding_outside_the_diff_brings_its_excerpt(diff, said):
    text = text_of(rendered("html", finding(excerpt={"start": 5, "lines": ["five", "six"]}), diff=diff))
    assert in_order(text, said, "5 five 6 six proven, blocks")


def test_an_inconclusive_page_starts_with_its_gaps():
    page = rendered("html", gaps=("The provider was down.",), diff=[added_file("a.py", ["x"])])
    assert "<title>Inconclusive" in page
    assert in_order(text_of(page), "Did not happen The provider was down.", "a.py")


def test_a_model_is_named_once_with_its_lenses():
    by = ("compatible:lab/model/callers", "compatible:lab/model/removed", "differential")
    text = text_of(rendered("html", finding(by=by)))
    assert "Proposed by compatible:lab/model callers, removed differential Trial" in text


def test_a_proof_that_held_is_named_even_if_it_was_rebutted():
    held = finding("rebutted", oracle="the docstring", proof={"base": "passed", "head": "failed"})
    unfolded = text_of(rendered("html", held, finding("rebutted", 2), diff=[])).partition(" The change")[0]
    assert unfolded.endswith("though the proof held F-00000001: An order of exactly 50 is charged")


def test_all_unfolds_what_was_set_aside():
    pages = (rendered("html", finding("dismissed"), show_all=flag) for flag in (False, True))
    assert ['id="settled" open' in page for page in pages] == [False, True]


def test_a_huge_change_gives_a_small_page_that_says_what_it_left_out():
    lines = [f"line {number}" for number in range(1, 5001)]
    diff = [*(added_file(f"f{n}.txt", lines[:25]) for n in range(1999)), added_file("last.txt", lines)]
    advice = [finding("open", number, path="f7.txt") for number in range(2, 202)]
    page = rendered("html", finding(path="last.txt", line=4000), *advice, diff=diff)
    text = text_of(page)
    assert len(page) < 1_000_000
    assert in_order(text, "last.txt", "4000+line 4000 proven, blocks", "4,491 more lines", "f7.txt", "f0.txt")
    assert in_order(text, "51 more findings (51 open)", "The diff of 1,899 more files", "f1998.txt")


@given(
    sizes=st.lists(st.integers(1, 30), max_size=5),
    spots=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 35), st.booleans()), max_size=6),
    room=st.integers(0, 60),
)
def test_whatever_the_room_each_finding_shows_once_and_each_row_is_accounted_for(sizes, spots, room):
    diff = [added_file(str(number), ["x"] * size) for number, size in enumerate(sizes)]
    findings = [
        finding(number=n, path=str(file), line=line, excerpt={"side": "base" if on_base else "head"})
        for n, (file, line, on_base) in enumerate(spots)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page_layout, "MOST_ROWS", room)
        layout = page_layout.lay_out(diff, findings)
    lines = [line for section in layout.sections for block in section.blocks for line in block]
    placed = [it.id for line in lines for it in line.findings]
    outside = [it.id for section in layout.sections for it in section.outside]
    assert sorted(placed + outside) == [it.id for it in findings]
    in_diff = [not on_base and file < len(sizes) and 0 < line <= sizes[file] for file, line, on_base in spots]
    assert len(placed) == sum(in_diff)
    left_out = sum(it.rows_left_out for it in layout.sections)
    assert len(lines) + left_out + sum(len(it.hunks[0]) for it in layout.files_left_out) == sum(sizes)


@given(
    *[st.text("ab (\"'#\\/*\t\r\ufeff\U0001f600", max_size=20)] * 2,
    st.sampled_from(["py", "js", "go", "rb", "sh", "yml", "json", "c", "txt"]),
)
def test_colouring_never_alters_the_code(old, new, suffix):
    before, after = edited_spans([DiffRow("-", 1, None, old), DiffRow("+", None, 1, new)])
    assert "".join(piece.text for piece in pieces(new, f"a.{suffix}", after)) == new
    assert (old[: before.start], after.start) == (new[: after.start], before.start)


def test_the_words_that_an_edit_changed_are_marked():
    rows = [DiffRow("-", 1, None, "if total >= limit:"), DiffRow("+", None, 1, "if totals >= limit:")]
    assert pieces(rows[1].text, "a.py", edited_spans(rows)[1]) == [
        ("if", "keyword"),
        (" ", ""),
        ("totals", "edited"),
        (" >= limit:", ""),
    ]
    assert pieces("x" * 1400, "a.js")[-1].text == " … 1,000 more characters"
