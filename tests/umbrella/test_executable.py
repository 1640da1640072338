"""The script in front of the executable's archive, here with a small program in the place of Python."""

import os
import subprocess

import pytest
from binary import pack


@pytest.fixture
def executable(tmp_path):
    program = tmp_path / "build/bin/python"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\nshift 3; printf "[%s]" "$@"; cat; exit 3\n')
    program.chmod(0o755)
    pack(tmp_path / "build", tmp_path / "pdks")
    return tmp_path / "pdks"


def start(executable, *arguments):
    variables = {**os.environ, "XDG_CACHE_HOME": str(executable.parent / "my cache")}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([executable, *arguments], env=variables, text=True, **pipes)


def unpacked(executable):
    return os.listdir(executable.parent / "my cache/polydeukes/program")


def test_first_runs_side_by_side_unpack_one_copy_and_each_gets_its_own_input(executable):
    runs = [start(executable, "hook", f"a {n}") for n in range(6)]
    answers = [(*run.communicate(f"in {n}"), run.returncode) for n, run in enumerate(runs)]
    assert answers == [(f"[hook][a {n}]in {n}", "", 3) for n in range(6)]
    assert len(unpacked(executable)) == 1
    subprocess.run(
        ["shasum", "-a256", "--check", "--quiet", "pdks.sha256"], cwd=executable.parent, check=True
    )


def test_a_download_that_was_cut_short_says_so_and_leaves_nothing(executable):
    executable.write_bytes(executable.read_bytes()[:-40])
    run = start(executable)
    assert ("against its checksum" in run.communicate("")[1], run.returncode) == (True, 127)
    assert unpacked(executable) == []
