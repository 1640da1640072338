"""The precedent for a change's lines, and the search of every commit's message."""

import subprocess

import pytest

from pdks_core.code_phrases import only_in, tokens
from pdks_memory.precedent.edits import defined_in
from pdks_memory.precedent.messages import best_matches
from support.command import pdks

GUARD = "    if not rows or width is None:\n        return 'nothing'\n"
PLAIN = """\
def render(rows, width):
    cells = [str(row).ljust(width) for row in rows]
    longest = max(len(cell) for cell in cells)
    return '|'.join(cells).center(longest)


def title(text):
    return text.strip().upper()
"""
GUARDED = PLAIN.replace("    cells =", f"{GUARD}    cells =")
KEY = "sk-ant-" + "a1" * 12


@pytest.fixture
def fix(project):
    """A fix that does not say so."""
    project.repo.commit({".gitignore": "*.log"})
    project.repo.commit({"table.py": PLAIN}, "Initial commit")
    return project.repo.commit({"table.py": GUARDED}, f"Cope with an empty table\n\nSeen with {KEY}.")


def reasons(project, files):
    project.repo.write(files)
    return [(it["id"], it["why"]) for it in project.ask("precedent", "--diff")["results"]]


def test_a_removed_line_leads_through_formatting_a_rename_and_a_move_to_its_commit(project, fix):
    repo = project.repo
    wrapped = GUARDED.replace("'", '"').replace(
        "not rows or width is None", "(\n not rows\n or width is None\n)"
    )
    repo.commit({"table.py": wrapped}, "Adopt the house layout")
    repo.git("mv", "table.py", "grid.py")
    repo.commit({"draw.py": "LIMIT = 1\n"}, "Call it a grid")
    render, _, title = wrapped.partition("def title")
    repo.commit({"grid.py": f"def title{title}", "draw.py": f"LIMIT = 1\n{render}"}, "Gather the drawing")
    ((found, why),) = reasons(project, {"draw.py": "LIMIT = 1\n" + PLAIN.partition("def title")[0]})
    assert (found, why) == (
        fix,
        "It wrote `or width is None` in render, which this change removes or alters.",
    )
    told = project.run("precedent", "--diff").out
    assert (why in told, "Seen with" in told, KEY in told) == (True, True, False)


def test_a_fix_is_shown_for_its_own_function_and_for_a_copy_that_lacks_it(project, fix):
    edited = GUARDED.replace("ljust", "rjust")
    assert reasons(project, {"table.py": edited}) == [(fix, "It mended render, which this change edits.")]
    copy = PLAIN.partition("def title")[0].replace("render", "render_html")
    assert reasons(project, {"table.py": GUARDED, "html.py": copy}) == [
        (fix, "It mended render. The new render_html resembles that, but lacks its lines.")
    ]


@pytest.mark.parametrize(
    ("old", "new"), [("upper", "lower"), ("'", '"'), ("def title", "# Loud.\ndef title")]
)
def test_nothing_is_shown_when_nothing_is_close(project, fix, old, new):
    project.repo.commit({"guide.md": "# Tables\n\nThe title and the rows are drawn by `table.py`.\n"})
    assert reasons(project, {"table.py": GUARDED.replace(old, new)}) == []


def test_bases_lessons_and_documents_are_shown_where_they_speak_of_the_changed_code(project, fix):
    def lesson(name):
        return f"---\npaths: [table.py::{name}]\n---\nMind the widths.\n"

    guide = "# Tables\n\n`title()` shouts, by way of `upper`.\n"
    project.repo.commit(
        {"guide.md": guide, ".lessons/a.md": lesson("title"), ".lessons/b.md": lesson("render")}
    )
    change = {"table.py": GUARDED.replace("upper", "lower"), ".lessons/planted.md": lesson("title")}
    assert reasons(project, change) == [
        (".lessons/a", "It is a lesson on title."),
        ("guide", "It speaks of title and of `upper`, which is on a changed line."),
    ]


def test_a_lesson_on_a_former_name_is_shown(project, fix):
    repo = project.repo
    repo.commit({".lessons/a.md": "---\npaths: [table.py::title]\n---\nMind the case.\n"})
    for old, new in (("table.py", "grid.py"), ("grid.py", "sheet.py")):
        repo.git("mv", old, new)
        repo.commit()
    repo.git("mv", "sheet.py", "page.py")
    change = {"page.py": GUARDED.replace("upper", "lower")}
    assert reasons(project, change) == [(".lessons/a", "It is a lesson on title.")]


def test_what_base_excludes_from_verify_is_not_shown(project, fix):
    project.repo.commit({"polydeukes.config.yaml": "verify:\n  exclude: [table.py]\n"})
    assert reasons(project, {"table.py": PLAIN, "polydeukes.config.yaml": "{}\n"}) == []


def test_a_fix_is_found_in_a_file_that_the_change_replaces(project, fix):
    (project.root / "table.py").unlink()
    assert [found for found, _ in reasons(project, {"grid.py": "def draw(a):\n    return str(a)\n"})] == [fix]


def test_a_fix_is_followed_through_a_rewording(project, fix):
    reworded = GUARDED.replace("render", "draw").replace("rows", "lines").replace("'nothing'", "'empty'")
    reworded = reworded.replace("width", "span").replace("is None", "is UNSET")
    project.repo.commit({"table.py": reworded}, "Refactor the drawing")
    guard = "if not lines or span is UNSET:"
    assert reasons(project, {"table.py": reworded.replace(f"    {guard}\n        return 'empty'\n", "")}) == [
        (fix, f"It wrote what later became `{guard}`, which this change removes.")
    ]


def test_a_call_that_a_fix_gave_up_in_another_file_is_shown_while_it_is_rare(project, fix):
    reader = "def read(stream):\n    return codec.{}(stream, STRICT)\n"
    project.repo.commit({"reader.py": reader.format("decode_fast")}, "Read the settings")
    cure = project.repo.commit({"reader.py": reader.format("decode_checked")}, "Fix a crash on short input")
    line = "return codec.decode_fast(text, STRICT)"
    change = {"table.py": GUARDED.replace("return text.strip().upper()", line)}
    assert reasons(project, change) == [
        (cure, f"In reader.py, it replaced a line like `{line}`, which this change adds.")
    ]
    assert reasons(project, {"table.py": change["table.py"].replace("_fast", "_checked")}) == []
    project.repo.commit({"table.py": GUARDED} | {f"use{n}.py": "codec.decode_fast(a)\n" for n in range(4)})
    assert reasons(project, change) == []


def test_an_object_that_is_missing_elsewhere_is_named_and_costs_no_close_commit(project, fix):
    repo = project.repo
    repo.commit({"far.py": "LIMIT = 1\n"})
    blob = repo.git("rev-parse", "HEAD:far.py").strip()
    repo.commit({"far.py": "LIMIT = 2\n"}, "Fix the limit")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repo.write({"table.py": PLAIN})
    answer = pdks(repo, "memory", "precedent", "--diff", "--json").json
    assert ([it["id"] for it in answer["results"]], "in other files" in answer["note"]) == ([fix], True)


def test_a_line_of_a_private_key_is_not_quoted(project, fix):
    line, armour = (
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC+BKcwggSjAgEAAoIBAQC7/abcdefgh",
        "-----{} PRIVATE KEY-----",
    )
    key = f'PEM = """\n{armour.format("BEGIN")}\n{line}\n{armour.format("END")}\n"""\n'
    project.repo.commit({"table.py": GUARDED + key}, "Fix the signature")
    told = str(reasons(project, {"table.py": PLAIN + key.replace(line, line[::-1])}))
    assert (fix in told, line[:20] in told) == (True, False)


def test_any_commit_is_found_by_its_words_and_by_the_new_name_of_its_file(project, fix):
    project.repo.git("mv", "table.py", "grid.py")
    moved = project.repo.commit({}, "Call it a grid")
    assert [it["id"] for it in project.ask("precedent", "grids")["results"]] == [moved]
    assert [it["id"] for it in project.ask("precedent", "--path", "grid.py")["results"]] == [fix, moved]


def test_a_shallow_clone_says_what_it_lacks(project, fix, tmp_path):
    clone = tmp_path / "shallow"
    subprocess.run(["git", "clone", "-q", "--depth=1", project.root.as_uri(), clone], check=True)
    assert "note" not in project.ask("precedent", "table")
    answer = pdks(type(project.repo)(clone), "memory", "precedent", "--path", "table.py", "--json").json
    assert (answer["results"], "git fetch --unshallow" in answer["note"]) == ([], True)


def test_the_oldest_of_many_messages_is_found():
    messages = {str(number): f"Tune the table, step {number}" for number in range(5000)}
    assert best_matches(messages | {"oldest": "Paginate the table"}, "table pagination", 2) == ["oldest", "0"]


def test_layout_is_no_difference_but_an_operator_or_a_pattern_is():
    assert not only_in([["var a = f('x', b); // why"]], [["const a = f(", '  "x",', "  b,", ")"]])
    assert tokens("a = b // 10") != tokens("a = b // 20")
    assert tokens("match(r'(a.)')") != tokens("match(r'a')")


def test_definitions_are_named_in_many_spellings():
    lines = ["  async def go(a):", "res.go = function (a) {", "export const go = (a) => {", "  go(a): T {"]
    assert {defined_in(line) for line in [*lines, "func (s *S) go() {"]} == {"go"}
    assert {defined_in(line) for line in ("  if (a) {", "  go(a);", "a = go(b)")} == {""}
