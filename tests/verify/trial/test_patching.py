import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_core.errors import PdksError
from pdks_verify.trial.patching import PatchError, after, patched_file, patched_text
from pdks_verify.verdict import FixHunk
from polydeukes.review.file_writes import FileWrite, write_all
from polydeukes.review.proof_places import marked


def hunk(line, old, new):
    return FixHunk(line=line, old=tuple(old), new=tuple(new))


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        *((b"", "utf-8"), (b"", "latin-1"), (codecs.BOM_UTF8, "utf-8")),
        *((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("is_ended", [True, False])
def test_a_file_keeps_its_form(mark, codec, ending, is_ended):
    def saved(lines):
        return mark + (ending.join(lines) + ending * is_ended).encode(codec)

    assert patched_file(saved("aéc"), [hunk(1, "a", "xy"), hunk(3, "c", "cz")]) == saved("xyécz")
    assert patched_file(saved("aéc"), [hunk(3, "c", "")]) == saved("aé")


def test_mixed_line_ends_and_odd_breaks_stay():
    assert patched_text("a\r\nb\x0c\nc\nd\r\n", [hunk(3, "c", "xy")]) == "a\r\nb\x0c\nx\ny\nd\r\n"


@pytest.mark.parametrize("name", ["UTF-16LE", "SHIFT-JIS"])
def test_the_encoding_that_git_was_told_is_used(name):
    assert patched_file("あ\nb\n".encode(name), [hunk(1, "あ", "い")], name) == "い\nb\n".encode(name)


@pytest.mark.parametrize(
    ("data", "hunks", "why"),
    [
        (b"\xe9\nb\n", [hunk(2, "b", "€")], "has no"),
        (b"a\0\n", [hunk(1, "a", "b")], "not text"),
        (b"header\nb\nb\n", [hunk(1, "b", "x")], "filter"),
    ],
)
def test_what_cannot_be_written_back_is_refused(data, hunks, why):
    with pytest.raises(PatchError, match=why):
        patched_file(data, hunks)


@pytest.mark.parametrize(
    "hunks",
    [
        *([hunk(-1, "a", "x")], [hunk(9, "b", "x")], [hunk(1, "", "x")], [hunk(1, "b", "x")]),
        [hunk(1, "ab", "x"), hunk(2, "b", "y")],
    ],
)
def test_hunks_that_do_not_fit_are_refused(hunks):
    with pytest.raises(PatchError):
        patched_text("a\nb\n", hunks)


_HUNKS = st.builds(
    lambda line, size, new: hunk(line, "abcdefgh"[line - 1 : line - 1 + size], new),
    *(st.integers(1, 8), st.integers(1, 3), st.text("xy", max_size=3)),
)


@given(_HUNKS, _HUNKS)
def test_one_repair_after_another_equals_both_at_once(first, second):
    text, rest = "".join(f"{letter}\n" for letter in "abcdefgh"), after([first], [second])
    if first == second:
        assert rest == []
    elif set(first.old) & set(second.old):
        assert rest is None
    else:
        assert patched_text(patched_text(text, [first]), rest) == patched_text(text, [first, second])


@pytest.mark.parametrize("path", ["tests/test_a_ID.py", "ID_a_test.go", "test/a_ID.test.ts", "ID_a_spec.rb"])
def test_a_proofs_second_name_is_still_a_tests(path):
    assert marked(path.replace("_ID", "").replace("ID_", ""), "F-0123abcd") == path.replace("ID", "f0123abcd")


def test_a_write_that_fails_undoes_the_others(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    (tmp_path / "b").write_bytes(b"a person's")
    writes = [FileWrite("a", b"old", b"new"), FileWrite("x/y/c", None, b"new"), FileWrite("b", b"old", b"")]
    with pytest.raises(PdksError, match="Cannot write b"):
        write_all(tmp_path, writes)
    assert {it.name: it.read_bytes() for it in tmp_path.iterdir()} == {"a": b"old", "b": b"a person's"}
