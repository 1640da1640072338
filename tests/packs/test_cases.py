"""The shipped packs, on real repositories."""

import shutil
from pathlib import Path

import pytest

from support.packs import REFRESH, build_world, contents, copy_of, read_cases, rulings, shell

RUN, JUDGED = (read_cases(Path(__file__).with_name(f"{name}.cases")) for name in ("run", "judged"))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return build_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "here/home"))


def misjudged(repo, cases):
    found = ((rule, line, rulings(repo, "Bash", command=line)) for rule, line in cases)
    return [f"{rule} | {line} | {said}" for rule, line, said in found if rule not in (said or "-")]


@pytest.mark.parametrize("setup", JUDGED, ids=range(len(JUDGED)))
def test_each_line_meets_its_rule_or_none(world, tmp_path, setup):
    wrong = misjudged(copy_of(world, tmp_path / "here", setup), JUDGED[setup])
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("setup", RUN, ids=range(len(RUN)))
def test_a_line_is_refused_just_if_running_it_loses_work(world, tmp_path, setup):
    here, saved = tmp_path / "here", tmp_path / "saved"
    repo = copy_of(world, here, setup)
    wrong, before = misjudged(repo, RUN[setup]), contents(repo)
    shutil.copytree(here, saved, symlinks=True)
    for rule, line in RUN[setup]:
        shell(repo.root, f"{REFRESH}; {line}")
        loses = any(had - has for had, has in zip(before, contents(repo), strict=True))
        wrong += [f"{rule} | {line} | loses: {loses}"] if loses != (rule != "-") else []
        shutil.rmtree(here)
        shutil.copytree(saved, here, symlinks=True)
    assert not wrong, "\n".join(wrong)
