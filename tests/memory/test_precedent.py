"""`pdks memory precedent`, and the log of its use."""

import pytest

from pdks_memory.precedent.commits import PastCommit
from support.command import only_finding, pdks, verify
from support.shop import BROKEN, NO_CHECKS, SHOP, claim

KEY = "sk-ant-" + "a1" * 12
CART = "class Cart:\n    def add(self):\n        return 1\n\n    def total(self):\n        return 2\n"


@pytest.fixture
def fix(project):
    """The commit that mended the fee."""
    decision = "# Free shipping\n\nThe threshold lives in `shop.py`.\n"
    project.repo.commit({"shop.py": BROKEN, "adr/1.md": decision, "other.md": "# Logging\n"}, "Start")
    return project.repo.commit({"shop.py": SHOP}, f"Fix the threshold\n\nFound with {KEY}.")


def kinds_and_ids(project, *question):
    return [(result["kind"], result["id"]) for result in project.ask("precedent", *question)["results"]]


def test_every_kind_is_found_by_words_by_file_and_by_change(project, fix):
    repo = project.repo.write({"shop.py": SHOP.replace("return 5", "return 6")})
    before = project.hits("threshold logging")
    assert kinds_and_ids(project, "--diff") == [("commit", fix)]
    claims = [
        claim(None, title="The threshold is a magic number"),
        claim(None, title="Lost threshold", line=99),
    ]
    finding = verify(repo, claims=claims, config=NO_CHECKS)["findings"][0]["id"]
    pdks(repo, "verify", "dismiss", finding, "--why", "Agreed with sales")
    (dismissal,) = project.ask("precedent", "sales")["results"]
    assert (dismissal["kind"], dismissal["path"], dismissal["finding"]) == ("dismissal", "shop.py", finding)
    everything = [
        ("dismissal", dismissal["id"]),
        ("finding", finding),
        ("commit", fix),
        ("document", "adr/1"),
    ]
    assert kinds_and_ids(project, "--path", "shop.py") == everything
    assert kinds_and_ids(project, "--diff") == [everything[0], ("commit", fix)]
    assert sorted(kinds_and_ids(project, "threshold")) == sorted(everything)
    assert project.hits("threshold logging") == before
    told = project.run("precedent", "--path", "../shop.py", cwd="adr").out
    assert ("Fix the threshold" in told, KEY in told) == (True, False)
    project.index.with_name("precedent.db").write_bytes(b"garbage")
    assert kinds_and_ids(project, "--path", "shop.py") == everything


def test_commits_follow_the_history_and_rank_by_the_symbol_that_is_changed(project, monkeypatch):
    repo, name = project.repo, 'käse "cart".py'
    repo.commit({name: CART}, "Fix nothing, as there is no parent")
    add = repo.commit({name: CART.replace("1", "3")}, "fix: count twice")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00+09:00")
    total = repo.commit({name: CART.replace("1", "3").replace("2", "4")}, 'Revert "Round the sum"')
    assert kinds_and_ids(project, "--path", name) == [("commit", total), ("commit", add)]
    repo.write({name: CART.replace("2", "4")})
    assert kinds_and_ids(project, "--diff") == [("commit", add)]
    assert kinds_and_ids(project, "rounding") == [("commit", total)]
    repo.git("switch", "-q", "--discard-changes", "--detach", add)
    assert kinds_and_ids(project, "--path", name) == [("commit", add)]


def test_what_counts_as_a_fix():
    fixes = [
        "Fixed a crash",
        "fix(cart): sum",
        "Hotfix login",
        "Guard the sum\n\nFixes #12",
        "Fix date formatting",
    ]
    others = ["Add a prefix", "Add fixtures", "Fix a typo", "docs: fix a link", "Fix formatting"]
    assert [message for message in fixes + others if PastCommit("", "", message).is_fix] == fixes


def test_what_mends_only_form():
    form = ["Fix generic type hints", "fix: typing of load (#3)", "Fix mypy errors", "Fix the error wording"]
    others = ["Fix crash on type hints", "Fix type hints being dropped", "Fix the type of a sum"]
    assert [message for message in form + others if PastCommit("", "", message).mends_only_form] == form


def test_a_project_below_the_top_of_its_checkout_sees_only_its_own_commits(project):
    repo = project.repo
    repo.commit({"app/polydeukes.config.yaml": "{}", "app/cart.py": CART, "cart.py": CART})
    inside = repo.commit({"app/cart.py": CART + "# x\n"}, "Fix the sum")
    repo.commit({"cart.py": CART + "# x\n"}, "Fix the other sum")
    for question in (["sum"], ["--path", "cart.py"]):
        (result,) = project.run("precedent", *question, "--json", cwd="app").json["results"]
        assert (result["id"], result["path"]) == (inside, "cart.py")


def test_an_empty_repository_has_no_precedent_and_bad_questions_are_refused(project):
    assert kinds_and_ids(project, "--dry-run") == kinds_and_ids(project, "--diff") == []
    for question, cause in {
        (): "exactly one",
        ("fee", "--diff"): "exactly one",
        ("fee", "--base", "main"): "only goes with --diff",
        ("fee", "--limit", "0"): "The limit is 0",
        ("--path", "../x.py"): "outside the project",
        ("--path", "."): "is a folder",
        ("--diff", "--base", "nowhere"): "not a commit",
    }.items():
        assert cause in project.refusal("precedent", *question)


def test_the_skills_that_we_install_are_not_the_projects_records(repo):
    repo.commit(
        {"pyproject.toml": "", ".claude/skills/deploy/SKILL.md": "# Deploy\n\nRun pdks verify first.\n"}
    )
    for host in ("claude-code", "codex", "grok"):
        assert pdks(repo, "adapter", host, "init").code == 0
    assert pdks(repo, "init", "--flow").code == 0
    repo.commit()
    for command in ("search", "precedent"):
        found = pdks(repo, "memory", command, "pdks verify config rule", "--json").json["results"]
        assert {hit["id"].partition("#")[0] for hit in found} == {".claude/skills/deploy/SKILL"}


def test_gain_shows_what_found_nothing_and_what_was_cited(project, fix):
    log = project.index.with_name("memory-log.jsonl")
    for command in ("search", "precedent"):
        project.run(command, f"zebra {KEY.replace('a1', 'b2')}")
    project.run("search", "threshold")
    assert only_finding(verify(project.repo.write({"shop.py": BROKEN}), config=NO_CHECKS))["precedent"] == [
        fix
    ]
    with log.open("a") as file:
        file.write(
            '{"format": 2, "command": "search", "query": "new", "results": []}\n{"results": 1}\n{"torn'
        )
    assert pdks(project.repo, "gain", "--json").json["memory"] == {
        "searches": 3,
        "foundNothing": 2,
        "misses": [{"query": "zebra [redacted]", "count": 2}],
        "found": [{"id": "adr/1", "count": 1}],
        "cited": [{"id": fix, "count": 1}],
    }
    assert "Found nothing:\n  2  zebra" in pdks(project.repo, "gain").out


def test_the_log_is_bounded(project, fix):
    log = project.index.with_name("memory-log.jsonl")
    for _ in range(3):
        project.run("search", "zebra " * 1000)
        assert log.stat().st_size < 1000
        log.write_bytes(b"x" * 1_000_000)
    assert sorted(path.name for path in log.parent.glob("memory-log*")) == [log.name, f"{log.name}.1"]
