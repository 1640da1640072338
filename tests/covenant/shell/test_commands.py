import os

import pytest

from pdks_covenant.shell.analysis import commands_of
from pdks_covenant.shell.stdin_data import without_stdin_data


def listed(line):
    return [" ".join(command.words) for command in commands_of(line).commands]


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("a && b | c; d & e\nf", list("abcdef")),
        ("a | b | c\nd > e f", ["a", "b", "c", "d f"]),
        ("echo 'git push' # git push", ["echo git push"]),
        ("a $(b `c`) <(d)", ["c", "b `c`", "d", "a $(b `c`) <(d)"]),
        ("sh -c 'a; b'", ["sh -c a; b", "a", "b"]),
        ("bash <<EOF\na\nEOF", ["bash", "a"]),
        ("f() { a; }", ["a"]),
        ("false && a; exit; b", ["false", "a", "exit", "b"]),
        ("for x in 1 2 1; do a $x; b; done", ["a 1", "b", "a 2"]),
        ("rm $a/$b.txt *.py ~/c", ["rm $a/$b.txt *.py ~/c"]),
        ("a | xargs -n 1 git push", ["a", "xargs -n 1 git push", "git push"]),
        ("find . -exec rm -f {} \\;", ["find . -exec rm -f {} ;", "rm -f {}"]),
        ('bash -c "a $X"', ["bash -c a $X", "a $X"]),
        ("while a; do b; done; until c; do d; done", list("abcd")),
        ("! { a; }; ! b | c", list("abc")),
        ("case $x in (a) b;; c) d;& *) ;; esac", ["b", "d"]),
    ],
)
def test_commands_are_listed_in_order(line, commands):
    assert listed(line) == commands
    assert not commands_of(line).unread


def test_spellings_go_from_typed_to_real(analysed, project):
    [command] = analysed("A=1 sudo -u x timeout 5 /usr/bin/git -C src 'push' > log").commands
    assert command.written == "A=1 sudo -u x timeout 5 /usr/bin/git -C src 'push' > log"
    assert command.spellings == [
        "A=1 sudo -u x timeout 5 /usr/bin/git -C src push",
        "sudo -u x timeout 5 /usr/bin/git -C src push",
        "timeout 5 /usr/bin/git -C src push",
        "/usr/bin/git -C src push",
        "git push",
    ]
    assert (command.words, command.cwd, command.is_plain) == (["git", "push"], f"{project}/src", False)


def test_a_glob_is_spelled_both_ways(analysed):
    [command] = analysed("sudo rm lists/*").commands
    assert {"rm lists/*", "rm lists/junk.txt lists/stale.txt"} <= set(command.spellings)


@pytest.mark.parametrize(
    ("line", "decides"),
    [
        *[(line, True) for line in ("t", "a; t\n", "t && a", "a | t", "(a && t)", "sh -c t", "set -e; t; a")],
        *[(line, True) for line in ("set -o pipefail; t | a", "cd src || exit; t", "a || b && t")],
        *[(line, False) for line in ("t; a", "t || a", "a || t", "t | a", "t &", "! t", "! a | t", "a $(t)")],
        *[(line, False) for line in ("t && a; b", "if a; then t; fi", "a && exit 0; t", "a | xargs t")],
    ],
)
def test_decides_exit(line, decides, analysed):
    for analysis in (analysed(line), commands_of(line)):
        assert [command.decides_exit for command in analysis.commands if command.words == ["t"]] == [decides]


def test_commands_of_leaves_the_disk_alone(monkeypatch):
    line = "cd /tmp && rm -r /tmp/* > /tmp/a; find / -delete; [ -s /a ]; ruff format /; git restore /a"
    touched = []
    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "scandir", "listdir", "readlink"):
            patch.setattr(os, name, touched.append)
        analysis = commands_of(line)
    assert (touched, analysis.writes, analysis.unread) == ([], [], [])
    assert {command.cwd for command in analysis.commands} == {None}


@pytest.mark.parametrize("line", ["a; echo 'b", "a; if b; then c", "a; fi", "a )", "a &&", "a; echo $(b"])
def test_a_broken_line_is_unread_but_its_commands_are_seen(line):
    assert commands_of(line).unread == [line]
    assert listed(line)[0] == "a"


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("cat <<EOF > a\nrm x\nEOF\nls", "cat <<EOF > a\nEOF\nls"),
        ("cat <<'A' <<B\n$x\nA\ny\nB", "cat <<'A' <<B\nA\nB"),
        ("a \"$(cat <<'EOF'\nit's é\nEOF\n)\"", "a \"$(cat <<'EOF'\nEOF\n)\""),
        ("grep a <<< 'rm x' # b", "grep a <<<  # b"),
    ],
)
def test_literal_stdin_data_is_left_out(line, kept):
    assert without_stdin_data(line) == kept


@pytest.mark.parametrize(
    "line",
    [
        "cat <<EOF\n$(rm x)\nEOF",
        'a <<< "$(b)"',
        "echo '<<EOF\nx\nEOF'",
        "a <<E\nx\nE\necho 'b",
        "a $((1<<2))\nb",
    ],
)
def test_other_text_stays(line):
    assert without_stdin_data(line) == line
