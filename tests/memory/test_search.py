import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pdks_core.errors import PdksError
from polydeukes.precedent import memory as remembering

DOCUMENTS = {
    "adr/012-retries.md": "# Retries\n\n## Backoff\n\nFailed payments are retried with growing delays.\n",
    "cli.md": "# Flags\n\nPass --dry-run or --help. A * matches all. Call foo::bar AND wait.\n",
    "camel.md": "Set maxRetryCount and parseHTTPResponse in JavaScript.",
    "snake.md": "Set read_timeout_ms.",
    "ko.md": "# 결정\n\n결제가 실패하면 재시도를 합니다. 값이 큽니다.",
    "zh.md": "我们使用数据库锁来防止重复扣款。",
    "ja.md": "猫はキャッシュを削除します。Redisを使う。",
    "other.md": "Überprüfung, повторы, भुगतान.",
}


def test_a_hit_in_json_and_as_text(project):
    run = project.track(DOCUMENTS).run("search", "--json", "growing", "delay")
    assert (list(run.json), run.out.count("\n")) == (["ingestedAt", "results"], 1)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", run.json["ingestedAt"])
    passage = "Failed payments are retried with growing delays."
    assert run.json["results"] == [
        {"id": "adr/012-retries#backoff", "conceptId": "adr/012-retries", "docTitle": "Retries"}
        | {"sectionTitle": "Backoff", "status": "stable", "trust": "unverified", "stale": False}
        | {"matchPath": "and", "supersededBy": [], "kind": "document", "path": "adr/012-retries.md"}
        | {"line": 5, "passage": passage}
    ]
    header, row = project.run("search", "growing").out.splitlines()
    assert header.startswith("# ingested at 2")
    assert row == f"adr/012-retries#backoff\tand\tstable\tunverified\tRetries \u203a Backoff\t{passage}"
    assert remembering.search(project.root, "growing delay", None)["results"] == run.json["results"]


def test_what_is_found_first(project):
    project.track(DOCUMENTS)
    expected = {
        "adr/012-retries": ["why didn't we retry a failing payment?", "adr/012", "paym"],
        "cli": ["--dry-run", "--help", "*", "foo::bar", '"foo', "dryRun", "NEAR(flags", "--", "::"],
        "camel": ["max_retry_count", "MAXRETRYCOUNT", "parse_http_response", "http response", "javascript"],
        "snake": ["readTimeoutMs", "READ_TIMEOUT_MS", "read-timeout"],
        "ko": ["재시도", "결제는 언제 실패하나요", "값", "값을", "\u1100\u1161\u11b9"],
        "zh": ["数据库", "锁", "如何防止重复付款"],
        "ja": ["キャッシュ", "削除", "猫", "猫が好き", "redis", "ｷｬｯｼｭ"],
        "other": ["uberprufung", "ПОВТОРЫ", "भुगतान"],
    }
    for document, queries in expected.items():
        firsts = {query: [hit["conceptId"] for hit in project.hits(query)[:1]] for query in queries}
        assert firsts == {query: [document] for query in queries}
    assert sorted(project.found("AND")) == ["camel#", "cli#"]
    assert project.found("zebra") == project.found("") == project.found("%") == []


def test_flags_stand_anywhere_and_unknown_ones_are_words(project):
    project.track(DOCUMENTS)
    assert project.found("--limit", "1", "--dry-run", "-x") == ["cli#"]
    assert project.run("search", "--limit", "--json", "--limit", "3").json["results"] == []
    assert "from 1 to" in project.refusal("search", "a", "--limit", "0")
    assert "QUERY" in project.refusal("search")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(st.sampled_from("\"'*()^:-_ \0\ud800\u0301aB猫값") | st.characters(), max_size=20))
def test_any_text_is_a_query(project, query):
    if not project.index.exists():
        project.track(DOCUMENTS, include=["**/*.md"])
    json.dumps(remembering.search(project.root, query, 3), ensure_ascii=False).encode()


def test_match_paths(project):
    project.track(DOCUMENTS)
    queries = ("payments backoff", "payments zebra", "paym", "timeout ms", "JavaScript")
    assert [project.hits(query)[0]["matchPath"] for query in queries] == ["and", "or", "like", "like", "and"]


def test_the_passage_is_the_one_that_matched(project):
    filler = "Nothing to see in this paragraph.\n\n" * 100
    project.track({"a.md": f"---\na: b\n---\n## Long\n{filler}The queues drained.\n\n{filler}"})
    (hit,) = project.hits("queue draining")
    assert "The queues drained." in hit["passage"]
    assert len(hit["passage"]) <= 300
    assert 185 <= hit["line"] <= 205


def test_one_document_does_not_fill_the_list(project):
    sections = "".join(f"## Part {number}\n\nThe cache is warm.\n" for number in range(30))
    others = {f"other{number}.md": "Unrelated." for number in range(70)}
    project.track({"long.md": sections, "short.md": "The cache is cold, or so we believe.", **others})
    assert len(project.found("cache")) == 20
    assert "short#" in project.found("cache")[:5]
    assert len(project.found("unrelated", "--limit", "65")) == 65


def test_front_matter_marks_and_orders_hits(project):
    project.track(
        {
            "a.md": "---\nstatus: deprecated\nverified: {by: ci}\n---\n# Cache\ncache cache",
            "b.md": "---\nstale_after: 2001-01-01\nverified: [{by: ci}, {by: 'human:ann'}]\n---\ncache cache",
            "c.md": "---\ntype: postmortem\nstale_after: 9999-01-01T00:00:00Z\n---\ncache, among others",
        },
        typeMap={"postmortem": "lesson"},
        weights={"lesson": 1.5},
    )
    assert [(hit["id"], hit["status"], hit["trust"], hit["stale"]) for hit in project.hits("cache")] == [
        ("c#", "stable", "unverified", False),
        ("b#", "stable", "human-reviewed", True),
        ("a#", "deprecated", "machine-verified", False),
    ]


def test_a_document_cannot_steer_the_terminal_or_forge_a_row(project):
    project.track({"a.md": '---\ntitle: "A\\nb\\tc"\n---\nneedle \x1b[2J'})
    _, row = project.run("search", "needle").out.splitlines()
    assert row.split("\t")[4:] == ["A b c", "needle \\x1b[2J"]
    assert "\x1b" not in project.run("show", "a").out


def test_the_api_fails_with_our_error(tmp_path):
    with pytest.raises(PdksError, match="not a folder"):
        remembering.ingest(tmp_path / "missing")
