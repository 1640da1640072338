"""Conflict markers, data files, fixtures, and the findings that faults become."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.shards.slicing import Shard
from pdks_verify.static.conflicts import conflict_markers
from pdks_verify.static.data_files import syntax_error
from pdks_verify.static.samples import is_fixture
from support.command import pdks, verify
from support.static import faults, inspect

CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> feature\n"


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.py", CONFLICT, [1, 5]),
        ("a.py", f'"""\n{CONFLICT}"""\n', [2, 6]),
        ("CHANGELOG.md", f"Fix a merge conflict.\n\n{CONFLICT}", [3, 7]),
        ("README.md", f"```python\n{CONFLICT}```\n", [2, 6]),
        ("Makefile", "a = 2\n>>>>>>> 1a2b3c4 (Add a)\n", [2]),
        ("git.md", f"A conflict looks like this:\n\n```\n{CONFLICT}```\n", []),
        ("tests/test_a.py", f'TEXT = """\n{CONFLICT}"""\n', []),
        ("tests/with_conflict.txt", CONFLICT, []),
        ("index.rst", "Heading\n=======\n", []),
        ("mail.txt", ">>>>>>> as you wrote before\n", []),
        ("prompt.txt", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", []),
    ],
)
def test_conflict_markers(path, text, lines):
    assert [fault.line for fault in conflict_markers(path, text)] == lines


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("package.json", '{\n"a": 1,\n"b" 2}', 3),
        ("package.json", '{"a": 1,}', 1),
        ("tsconfig.json", '{ // why\n"a": "http://b", /* and */\n}', None),
        ("tsconfig.json", '{ /* a\nb */\n"a": 1 "b": 2}', 3),
        ("pyproject.toml", "[a]\nb = \n", 2),
        ("Cargo.toml", 'a = {\n  version = "1",\n}\n', None),
        ("ci.yml", "a: ${{ b }}\n  c: d\n", 2),
        ("play.yml", 'a: "{{ b }}"\nc: [\n', 3),
        ("stack.yaml", "a: !Ref b\n---\nc: !!python/name:d.e\n", None),
        ("chart.yaml", "{{- if .Values.a }}\nb: c\n{{- end }}\n", None),
    ],
)
def test_data_files(path, text, line):
    fault = syntax_error(path, text)
    assert (fault and fault.line) == line


@given(st.recursive(st.text('/*,]}"\\a\n'), lambda inner: st.lists(inner, max_size=3), max_leaves=5))
def test_json_stays_valid_with_comments(value):
    assert syntax_error("a.jsonc", f'// a\n{{"a": {json.dumps(value)}, /* b */ }}') is None


@given(st.sampled_from(["a.json", "a.jsonc", "a.toml", "a.yaml"]), st.text("[]{}:=,\"'a1\n\r\t !&*-#/"))
def test_an_error_lies_within_its_file(path, text):
    fault = syntax_error(path, text)
    assert fault is None or 1 <= fault.line <= len(text.splitlines()) + 1


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("pkg/testdata/a.go", True),
        ("tests/fixtures/a.py", True),
        ("tests/data/a.json", True),
        ("tests/invalid_syntax.py", True),
        ("tests/test_invalid.py", False),
        ("tests/helpers.py", False),
        ("shop/data/prices.py", False),
        ("shop/fixtures/prices.json", True),
    ],
)
def test_fixtures(path, expected):
    assert is_fixture(path) is expected


def test_only_what_the_change_broke_is_found(repo):
    base = {"a.json": "{}", "old.json": "{", "crlf.txt": "a\n", "old.txt": CONFLICT, "b.py": "a = 1\n"}
    head = {
        "a.json": "{",
        "old.json": "{{",
        "new.json": "{",
        "crlf.txt": b"\xef\xbb\xbf" + CONFLICT.replace("\n", "\r\n").encode(),
        "old.txt": f"first\n{CONFLICT}",
        "b.py": CONFLICT,
        "tests/fixtures/a.py": "def (",
        "templates/app/main.py": "import {{ name }}\n",
    }
    cases, context = inspect(repo.branch(base, head))
    assert [case.claim.title for case in cases] == [
        "b.py has conflict markers",
        "crlf.txt has conflict markers",
        "a.json does not parse",
    ]
    assert context.statically_checked == {"b.py", "tests/fixtures/a.py", "templates/app/main.py"}
    assert inspect(repo, shard=Shard(2, 2))[0] == []


def test_a_secret_file_is_not_quoted(repo):
    (case,), _ = inspect(repo.branch({".aws/a.toml": ""}, {".aws/a.toml": "[hunter2]\n[hunter2]\n"}))
    assert "hunter2" not in repr(case)


def test_findings_are_capped(repo):
    cases, context = inspect(repo.branch({}, {f"m{n:02}.py": "def (" for n in range(12)}))
    assert len(cases) == 10
    assert context.probes[0].not_reached == ("m10.py, m11.py (only 10 findings are shown)",)


def test_a_proof_fails_until_its_fault_is_fixed(repo, no_sandbox):
    repo.branch({"a.py": "", "b.json": "{}"}, {"a.py": "print(totl)\n", "b.json": "{", "c.txt": CONFLICT})
    found = {it["path"]: it for it in verify(repo)["findings"] if it["by"] == ["static"]}
    assert [it["status"] for it in found.values()] == ["proven"] * 3
    for path, fixed in (("a.py", "totl = 1\nprint(totl)\n"), ("b.json", "[]"), ("c.txt", "a = 1\n")):
        assert pdks(repo, "verify", "replay", found[path]["id"]).code == 1
        repo.write({path: fixed})
        assert pdks(repo, "verify", "replay", found[path]["id"]).code == 0
    assert faults(repo) == set()
    repo.write({"a.py": "print(totl\n"})
    assert pdks(repo, "verify", "replay", found["a.py"]["id"]).code == 2
