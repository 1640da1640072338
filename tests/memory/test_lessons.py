"""Writing lessons, finding them, and knowing when they are stale."""

import re
from pathlib import Path

import pytest

from pdks_memory.documents.front_matter import split_front_matter
from pdks_memory.lessons.lesson import Lesson, parse_lesson, render_lesson, spell_tie
from pdks_memory.lessons.staleness import has_name
from pdks_memory.lessons.wording import names_in, says_the_same
from support import shop
from support.command import only_finding, pdks, verify
from support.rules import configure

TEXT = "Sales promised that `fee` is zero at exactly fifty."
MANUAL = (Path(__file__).parents[2] / "docs/lessons.md").read_text()


@pytest.fixture
def project(project):
    project.repo.commit({**shop.BASE, "docs/a.md": "# Logging\n"})
    return project


def on_file(project, path):
    return [it for it in project.ask("precedent", "--path", path)["results"] if it["kind"] == "lesson"]


@pytest.mark.parametrize(
    "head",
    [
        "paths:\n  - a.py::f  # why\n\n# more\n- 'b c.py'\nother:\n  - z.py",
        'paths: [./a.py::f(), "b c.py"] # why',
        "title: x\npaths: [\n  a.py::f, # why\n  b c.py\n]",
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_lesson_is_read_as_people_write_it(head, encoding, newline):
    lesson = parse_lesson("x", f"---\n{head}\n---\nOne\n---\ntwo".replace("\n", newline).encode(encoding))
    assert (lesson.ties, lesson.text) == ([("a.py", "f"), ("b c.py", "")], "One\n---\ntwo")


def test_any_file_name_is_written_as_yaml_reads_it():
    ties = [(name, "") for name in ("a: b.py", "#x", "true", "1.5", "[id].tsx", 'q"\n.py', "한.py", ".inf")]
    content = render_lesson(Lesson("x", "---\npaths: [z]\n---", [*ties, ("a.py", "A.b")]))
    written = list(map(spell_tie, parse_lesson("x", content).ties))
    assert written == split_front_matter(content.decode())[0]["paths"] == [*dict(ties), "a.py::A.b"]


def test_a_name_is_there_while_code_uses_it():
    there = ["def fee(a):", "const fee = () => 1", "func (s S) fee() {", "  int fee(int a) {", "class fee"]
    gone = ["# fee(1) was here", "def fees(a):", "def old_fee(a):", '"""The fee is due."""', "// fee = 1"]
    assert [line for line in there + gone if has_name(line, "Shop.fee")] == there


def test_only_words_written_as_code_are_names():
    text = "The fee of `Cart.add` and tax() uses FREE, free_from and maxRetries in my_shop.py for file(s)."
    assert names_in(text) == ["Cart.add", "tax", "free_from", "maxRetries"]


def test_a_rewording_is_the_same_lesson_and_another_fact_is_not():
    reworded = "An order of fifty must have zero fee, as sales promised"
    assert [says_the_same(TEXT, reworded, is_near=near) for near in (True, False)] == [True, False]
    assert not says_the_same(TEXT, "`fee` takes cents, never a float.", is_near=True)


@pytest.mark.parametrize("settings", [{}, {"include": ["docs"]}])
def test_a_new_lesson_is_found_before_git_tracks_it(project, settings):
    project.track({"docs/a.md": "---\ntype: guide\n---\n"}, **settings)
    added = project.run("add", TEXT, "--path", "../shop.py", "--json", cwd="docs").json
    assert (project.root / added["path"]).read_text() == f"---\npaths:\n  - shop.py::fee\n---\n\n{TEXT}\n"
    assert [(hit["path"], hit["stale"]) for hit in project.hits("sales")] == [(added["path"], False)]
    results = project.ask("precedent", "--path", "shop.py")["results"]
    assert [(it["kind"], it["passage"]) for it in results if it["id"] == added["id"]] == [("lesson", TEXT)]
    assert project.run("lint").code == 0


def test_the_manuals_lesson_is_what_its_command_writes(project):
    text, path = re.search(r"pdks memory add '(.*)' --path (\S+)", MANUAL).groups()
    assert project.run("add", text, "--path", path).out in MANUAL
    assert next((project.root / ".lessons").iterdir()).read_text() in MANUAL


def test_a_near_duplicate_is_named_and_can_be_kept(project):
    first = project.ask("add", TEXT, "--path", "shop.py")["path"]
    again = ("add", "An order of fifty must have zero fee, as sales promised", "--path", "shop.py")
    assert re.search(f"{first} says much the same.*--anyway", project.refusal(*again))
    assert project.ask(*again, "--anyway")["path"] != first
    assert "there already" in project.refusal(*again, "--anyway")


def test_secrets_reach_neither_the_file_nor_its_name(project):
    project.repo.write({".gitignore": ".env\n.lessons\n", ".env": "DB_PASSWORD=correct9horse\n"})
    key = "sk-ant-" + "a1" * 12
    text = (
        f"correct9horse, {key}, `mysql --password=hunter22`. The password is Tr0ub4dor. The token is base64."
    )
    added = project.ask("add", text)
    written = added["path"] + (project.root / added["path"]).read_text()
    assert [it for it in ("correct9horse", key, "hunter22", "0ub4dor", "base64") if it in written] == [
        "base64"
    ]
    assert ("[redacted]" in added["summary"], "Git ignores it" in added["summary"]) == (True, True)


def test_a_lesson_follows_its_file_until_its_function_is_gone(project):
    repo, lesson = project.repo, project.ask("add", TEXT, "--path", "shop.py")["id"]
    for old, new in (("shop.py", "store.py"), ("store.py", "market.py")):
        repo.git("mv", old, new)
        repo.commit()
    (repo.root / "market.py").rename(repo.root / "docs/mall.py")
    assert [it["stale"] for it in on_file(project, "docs/mall.py")] == [False]
    assert project.run("lint").code == 0
    repo.commit()
    repo.write({"docs/mall.py": shop.SHOP.replace("def fee", "def charge")})
    assert "(Stale" in project.run("precedent", "--path", "docs/mall.py").out
    for _ in ("the function", "the file"):
        assert [hit["stale"] for hit in project.hits("sales")] == [True]
        assert project.ask("lint")["violations"] == [
            {"rule": "stale-lesson", "id": lesson, "detail": "gone: shop.py::fee"}
        ]
        (repo.root / "docs/mall.py").unlink(missing_ok=True)


def test_lint_names_a_key_that_was_meant_as_paths(project):
    heads = [
        "pahts: [shop.py]",
        "Paths: shop.py",
        "files:\n  - shop.py",
        "paths: []",
        "title: Fees\ndate: 2020",
    ]
    project.repo.write({f".lessons/{n}.md": f"---\n{it}\n---\n{TEXT}\n" for n, it in enumerate(heads)})
    assert [(it["rule"], it["id"], it["detail"]) for it in project.ask("lint")["violations"]] == [
        ("untied-lesson", f".lessons/{n}", f"`{key}` is not read: start the line with `paths:`")
        for n, key in enumerate(["pahts", "Paths", "files"])
    ]


def test_bad_input_is_refused_and_nothing_is_written(project, tmp_path):
    (project.root / "link.py").symlink_to(tmp_path / "elsewhere.py")
    for arguments, cause in {
        (): "is empty",
        (" \n",): "is empty",
        ("x" * 1001,): "1,001 characters",
        (TEXT, "--path", "../x.py"): "outside the project",
        (TEXT, "--path", "link.py"): "outside the project",
        (TEXT, "--path", ".git/config"): "outside the project",
        (TEXT, "--path", "docs"): "is a folder",
        (TEXT, "--path", "no.py"): "no file no.py",
        (TEXT, "--path", "shop.py::nothing"): "has no nothing",
        ("--from", "F-12345678"): "has no finding",
    }.items():
        assert cause in project.refusal("add", *arguments)
    configure(project.repo, {"protectedPaths": [".lessons"]})
    assert "rules forbid" in project.refusal("add", TEXT)
    assert not (project.root / ".lessons").exists()
    (project.root / ".lessons").symlink_to(project.root / "docs")
    assert "symbolic link" in project.refusal("add", TEXT)


@pytest.mark.usefixtures("shared_runs", "sandbox")
def test_a_fixed_finding_becomes_a_lesson_by_the_command_that_fix_names(project):
    repo = project.repo.write({"shop.py": shop.BROKEN})
    repair = {"path": "shop.py", "old": "total > FREE_FROM", "new": "total >= FREE_FROM"}
    name = only_finding(verify(repo, claims=[shop.claim(repair=repair)], config=shop.NO_CHECKS))["id"]
    assert "is not fixed" in project.refusal("add", "--from", name)
    command = re.search(r"`pdks memory (add .*?)`", pdks(repo, "verify", "fix", name).out)[1]
    added = project.ask(*command.split())
    assert (added["paths"], "exactly 50 is charged" in added["text"]) == (["shop.py::fee"], True)


def test_a_dismissal_becomes_a_lesson_by_the_command_that_dismiss_names(project):
    repo = project.repo.write({"shop.py": shop.BROKEN})
    name = only_finding(verify(repo, claims=[shop.claim(None)], config=shop.NO_CHECKS))["id"]
    assert "neither a proven fault nor dismissed" in project.refusal("add", "--from", name)
    dismissed = pdks(repo, "verify", "dismiss", name, "--why", "Agreed with sales")
    added = project.ask(*re.search(r"`pdks memory (add .*?)`", dismissed.err)[1].split())
    assert (added["paths"], added["text"].endswith("Agreed with sales")) == (["shop.py::fee"], True)
    assert "there already" in project.refusal("add", "--from", re.search(r"D-\w+", dismissed.out)[0])
