import json
from pathlib import Path

import jsonschema
import pytest

from pdks_core.yaml12 import parse_yaml
from support.command import pdks
from support.rules import CONFIG, NO_PRINT, configure, custom, listing

CASES = [
    json.loads(line)
    for line in (Path(__file__).parent.parent / "covenant/cases.jsonl").read_text("utf-8").splitlines()
]
SOURCE = {"op": "source", "of": "post"}


def test_init_keeps_what_is_there_and_does_nothing_twice(repo):
    repo.write({".gitignore": b"a\r\nb"})
    assert pdks(repo, "init").out.startswith(f"created {CONFIG}\nupdated .gitignore (added")
    assert (repo.root / ".gitignore").read_bytes() == b"a\r\nb\r\n.polydeukes/\r\n"
    repo.commit()
    assert (pdks(repo, "init").out.count("skipped"), repo.git("status", "--porcelain")) == (2, "")
    start, _, examples = (repo.root / CONFIG).read_text().partition("#\n")
    configure(repo, start + examples.replace("# ", ""))
    assert pdks(repo, "config", "check").out == f"ok: {CONFIG}, 2 rules, 0 drafts, 0 examples\n"


def test_init_leaves_no_half(repo):
    (repo.root / ".gitignore").symlink_to("file/below")
    repo.write({"file": ""})
    run = pdks(repo, "init")
    assert (run.code, run.out, (repo.root / CONFIG).exists()) == (2, "", False)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (
            {"id": "x", "forbid": "a", "enforse": "block"},
            r"[0].enforse ('x'): Unknown key. Did you mean `enforce`?",
        ),
        ({"id": "x", "forbid": "(?i)a"}, "[0].forbid ('x'): /(?i)a/ is not a JavaScript regex"),
        ({"id": "x", "forbid": "a", "immutable": "b"}, "does not go with `forbid`"),
        ({"id": "x", "forbid": "a", "why": None}, ".why ('x'): It has no value"),
        ({"id": "x", "draft": True}, "needs a `why`"),
        ({"id": "self-mod", "forbid": "a"}, "a built-in covenant"),
        (listing("line"), ".x[1].op ('rule'): There is no op `line`. Did you mean `lines`?"),
        (listing({"op": "field", "nme": "a"}), ".x[1].nme ('rule'): Unknown key. Did you mean `name`?"),
        (listing({"op": "drop", "n": 0.5}), "whole number"),
        (listing({"op": "filter", "when": [{"field": "a", "eq": None, "ne": 1}]}), "exactly one"),
        (listing(SOURCE), "can only start a pipeline"),
        (listing(of="posts"), "Did you mean `post`?"),
        (listing(supply={"state": "empty"}), "Use `pass`"),
        (listing(sources={"a": {"file": "../a"}}), "no `..`"),
        (listing(sources={"a": {"sidecar": 1}}), "only be `true`"),
        (listing(scope={"source": "actor"}), "cannot be a scope"),
        (listing(of="command"), "disciplines[0] ('rule') reads command: it belongs in sessionDisciplines"),
        (custom({"x": [SOURCE]}, {"op": "subset", "of": "x", "in": "x"}), "two different"),
        (custom({"x": [SOURCE]}, {"op": "unchanged", "of": "x"}), "from `state`"),
        (listing(mechanism="delegated-scope"), "no mechanism"),
        (listing(mechanism="scoped-valve"), "needs a witness block"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_an_error_names_the_entry_the_key_and_the_fix(repo, entry, message):
    run = pdks(configure(repo, {"disciplines": [entry]}), "config", "check")
    assert (run.code, run.out, message in run.err) == (1, "", True), run.err


def test_problems_come_together_each_with_its_file_and_line(repo):
    configure(repo, "disciplines:\n  - {id: a, forbid: x}\n  - {id: a, forbid: x}\n")
    repo.write({"layer.yaml": "# extra\n\ndisciplines:\n  - {id: a, forbid: x}\n"})
    head, *problems = pdks(repo, "config", "check", "--config-layer", "layer.yaml").err.splitlines()
    assert head == f"invalid config in {CONFIG}: 2 problems"
    assert [line.split()[1:3] for line in problems] == [
        [f"{CONFIG}:3:", "disciplines[1].id"],
        ["layer.yaml:4:", "disciplines[0].id"],
    ]


def test_config_check_warns_of_what_is_valid_but_unlikely(repo):
    rules = [listing("lines"), {"id": "b", "forbid": "\bx", "in": "*.py"}]
    run = pdks(
        configure(repo, {"protectedPaths": ["ci"], "disciplines": rules}).write({"a/ci/x": ""}),
        "config",
        "check",
    )
    assert run.code == 0
    for advice in ("a/ci/x is not protected", "supply: {post: empty}", "single quotes", "`**/*.py`"):
        assert advice in run.err


def test_config_check_runs_examples(repo):
    config = r"""
        disciplines:
          - id: no-print
            in: 'src/**/*.py'
            forbid: 'print\('
            ignore: [comments]
            examples:
              breaks: ['print(1)', {path: src/a.py, pre: '', post: 'print(1)'}, BREAKS]
              holds: ['# print(1)', {path: a.py, post: 'print(1)'}, HOLDS]
          - {id: frozen, immutable: 'db/**', examples: {breaks: [db/a], holds: [a, {path: db/b, post: x}]}}
          - id: wipe
            forbidCommand: {runs: make wipe}
            examples: {breaks: [make wipe], holds: [echo make wipe]}
          - id: linted
            requirePrecedent: {command: make lint}
            examples: {breaks: [a], holds: [{path: a, ran: [make lint]}]}
    """
    good = pdks(configure(repo, config.replace(", BREAKS", "").replace(", HOLDS", "")), "config", "check")
    assert (good.out, good.err) == (f"ok: {CONFIG}, 4 rules, 0 drafts, 11 examples\n", "")
    bad = pdks(configure(repo, config.replace("HOLDS", "pprint(1)")), "config", "check")
    unbroken, broken = (line.split(": ", 2) for line in bad.err.splitlines())
    assert (bad.code, unbroken[0]) == (1, f"{CONFIG}:7")
    assert unbroken[2] == "This example should break the rule, but it holds."
    assert broken[1:] == [
        "disciplines[0].examples.holds[2] ('no-print')",
        "This example should hold, but: adds print(",
    ]


def test_the_schema_takes_every_valid_case_and_refuses_typos(repo):
    schema = jsonschema.Draft202012Validator(pdks(repo, "config", "schema").json)
    for case in CASES:
        if "invalid" not in case["id"] and "repairing" not in case["id"]:
            schema.validate(parse_yaml(case["config"], "c").data)
    assert not any(
        map(schema.is_valid, ({"discipline": []}, {"witness": None}, {"disciplines": [listing("line")]}))
    )


def test_explain(repo):
    draft = {"id": "idea", "why": "Be kind.", "draft": True}
    run = pdks(
        configure(repo, {"disciplines": [NO_PRINT, draft, {"id": "wipe", "forbidCommand": "x"}]}), "explain"
    )
    session, diff = run.out.split("\ninput: ")[1:]
    assert "registrations 6 · declare 2 · skip 1 · meta 3 · draft 1" in session
    assert ("wipe" in session, "wipe" in diff, "unpromoted" in diff) == (True, False, True)
    assert not (repo.root / ".polydeukes").exists()


def test_backtest_judges_past_commits_by_todays_rules(repo):
    repo.commit({"a.py": "print(1)\n"}, "First")
    repo.commit({"a.py": "print(1)\nx\n"}, "Harmless")
    repo.commit({"a.py": "print(1)\nx\nprint(2)\n"}, "Debug")
    configure(repo, {"disciplines": [NO_PRINT, {"id": "wipe", "forbidCommand": "x"}]})
    result = pdks(repo, "covenant", "backtest", "--json").json
    stopped = [(each["subject"], each["breaks"][0]["line"]) for each in result["rules"][0]["stopped"]]
    assert (stopped, result["sessionOnly"]) == ([("Debug", 3), ("First", 1)], ["wipe"])
    assert (
        "would have stopped 1 of 2 commits"
        in pdks(repo, "covenant", "backtest", "-n", "2", "--rule", "no-print").out
    )
    assert "Did you mean `no-print`?" in pdks(repo, "covenant", "backtest", "--rule", "noprint").err
    assert not (repo.root / ".polydeukes").exists()


@pytest.mark.parametrize("topic", ["install", "config", "discipline", "covenant", "witness", "verify"])
def test_docs_topics(repo, topic):
    run = pdks(repo, "docs", topic)
    assert (run.code, run.out[0], "See also: pdks docs" in run.out) == (0, "#", True)


def test_docs_search_leads_to_a_section(repo):
    (hit,) = pdks(repo, "docs", "search", "WITNESS valve", "--limit", "1", "--json").json["results"]
    assert pdks(repo, *hit["command"].split()[1:]).out.startswith("## The witness valve")
    assert pdks(repo, "docs", "search", "--staged", "--json").json["count"] > 0
    assert pdks(repo, "docs", "search", "zzzz", "--json").json["results"] == []


@pytest.mark.parametrize(
    "words",
    ["nope", "show ../README", "show config --section no", "search", "search a --limit 51", "config --json"],
)
def test_docs_errors_leave_stdout_empty(repo, words):
    run = pdks(repo, "docs", *words.split())
    assert (run.code, run.out, bool(run.err)) == (2, "", True)
