"""Invented, model-labelled cases of the covenant format, through the command."""

import json
from pathlib import Path

import pytest

from support.command import pdks

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


def as_bytes(files):
    return {name: None if text is None else text.encode() for name, text in files.items()}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(repo, case):
    repo.commit(as_bytes({"polydeukes.config.yaml": case["config"], **case["base"]}))
    if "input" in case:
        runs = [pdks(repo, *case["args"], stdin=json.dumps(case["input"]))]
    else:
        repo.write(as_bytes(case["head"])).git("add", "-A")
        staged = [word.replace("--diff", "--staged") for word in case["args"]]
        runs = [pdks(repo, *case["args"], stdin=repo.diff("--cached")), pdks(repo, *staged)]
    expected = case["expect"]
    for run in runs:
        named = [name for name in expected["broken"] + expected["clean"] if name in run.err]
        assert (run.code, run.out, named) == (expected["exit"], "", expected["broken"]), run.err
