"""Run `pdks covenant check`. Hosts run it on every tool call, so it does without typer."""

from __future__ import annotations

import json
import os
import sys

from pdks_core.text import for_log
from polydeukes.checking.checking import LARGEST_INPUT, CovenantCheck
from polydeukes.cli.flags import read_flags, usage_error
from polydeukes.stdin import read_stdin

USAGE = """\
usage: pdks covenant check [--diff | --staged | --base REF [--head REF] | --input-failure]
                           [--enforce advise|block] [--json] [--unattended]
                           [--config-layer PATH] [--telemetry-path PATH]

Judge tool calls (the IR, on stdin), a diff (on stdin) or what git holds, by the config in this folder.
Exits 0 if upheld, 2 if blocked or the config does not load, 3 if the input cannot be read."""
_SWITCHES = ("--diff", "--staged", "--input-failure", "--json", "--unattended")
_VALUED = ("--base", "--head", "--enforce", "--config-layer", "--telemetry-path")


def run(words: list[str]) -> int:
    if words == ["--help"]:
        print(USAGE)
        return 0
    flags = read_flags(words, _SWITCHES, _VALUED, USAGE)
    from_git = bool(flags.keys() & {"--staged", "--base", "--head"})
    if from_git + ("--diff" in flags) + ("--input-failure" in flags) > 1:
        raise usage_error("more than one input is named", USAGE)
    if flags.get("--enforce", "advise") not in ("advise", "block"):
        raise usage_error("--enforce is advise or block", USAGE)
    check = CovenantCheck(
        os.getcwd(),
        posture=flags.get("--enforce"),
        unattended="--unattended" in flags,
        layer=flags.get("--config-layer"),
        log_path=flags.get("--telemetry-path"),
        at_commit=(from_git or "--diff" in flags) and _is_at_commit(),
    )
    if "--diff" in flags and sys.stdin.isatty():
        raise usage_error("--diff needs a diff piped in", USAGE)
    if from_git:
        from pdks_core.snapshot import Selection

        outcome = check.of_git(Selection(flags.get("--base"), flags.get("--head"), "--staged" in flags))
    else:
        judge = (
            check.of_diff
            if "--diff" in flags
            else check.of_failure
            if "--input-failure" in flags
            else check.of_ir
        )
        outcome = judge(lambda: read_stdin(LARGEST_INPUT))
    if "--json" in flags:
        print(for_log(json.dumps(outcome.data(), indent=2)))
    sys.stderr.write(for_log(outcome.text()))
    return outcome.code


def _is_at_commit() -> bool:
    from pdks_core.git.hook_variables import is_under_a_commit_hook
    from polydeukes.project.places import Project

    return is_under_a_commit_hook(os.environ, Project(os.getcwd()).git_dir)
