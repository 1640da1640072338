"""`pdks init --flow` on a config that has gates already."""

import difflib
import json

import pytest

from pdks_core.yaml12 import parse_yaml
from support.command import pdks
from support.rules import CONFIG

pytestmark = pytest.mark.usefixtures("shared_runs")

BLOCK = """\
# Ours.
guardrails:   # first
  protected_branches: [main]
  run_on_stop:
  - run: make lint   # quick
    message: |
      Lint fails.

  # More to come.
on:
    pre_commit:
        -   when: {changed: 'db/**'}
            action: {block: Ask the DBA.}
        # Last.
        - action:
            notify: A commit.
    stop: []
requirements: [make]"""
FORMS = {
    "block": BLOCK,
    "crlf": BLOCK.replace("\n", "\r\n") + "\r\n",
    "mixed": BLOCK.replace("\n", "\r\n", 3),
    "marked": f"\ufeff---\n{BLOCK}\n...\n",
    "brackets": "guardrails: {forbidden_git: [skip_hooks,], run_on_stop: []}  # é\n'on': { }\n",
    "one-mapping": "{guardrails: {protected_branches: [main]}} # all\n",
    "json": json.dumps(parse_yaml(BLOCK, "").data, indent="\t"),
    "other-keys": "protectedPaths: [a]   \n\n\n# The end",
}
RELEASED = """\
guardrails:
  forbidden_commands:
    # Keep this remark.
    - pattern: git commit -n*
      reason: The git hooks are there to be run. Mend what they report.
    - pattern: git push*--force*  # And this.
      reason: A forced push can destroy others' work. A person has to run it.
  format_on_edit:
    - run:
        - .venv/bin/ruff
        - format
        - '{path}'
      path:
        - '*.py'
  run_on_stop:
    - run: [.venv/bin/python, -m, pytest, -q]
      changed: '**'
      message: The tests fail. Fix that before you stop.
    - run: [npm, test]
      changed: 'web/**'
      message: The tests fail. Fix that before you stop.

on:
  pre_edit:
    - action:
        inject:
          rules: '{path}'
  pre_commit:
    - id: verify
      unless:
        verified: true
      action:
        run:
          command: pdks verify
          message: Verify does not attest this change.
    - id: verified-commit
      unless:
        verified: true
      action:
        block: Only content that verify has attested may be committed.
"""


def merged(repo, text):
    run = pdks(repo.write({CONFIG: text.encode(), "ruff.toml": ""}), "init", "--flow")
    assert (run.code, "created .claude/skills/pdks-build/SKILL.md" in run.out) == (0, True), run.err
    result = (repo.root / CONFIG).read_bytes()
    assert (pdks(repo, "init", "--flow").code, (repo.root / CONFIG).read_bytes()) == (0, result)
    assert pdks(repo, "config", "check").code == 0
    return result.decode(), parse_yaml(result.decode("utf-8-sig"), "").data


@pytest.mark.parametrize("form", FORMS)
def test_it_only_inserts(repo, form):
    text, data = merged(repo, FORMS[form])
    before, remaining = FORMS[form], iter(text)
    assert all(character in remaining for character in before.replace("{ }", "{}"))
    assert sorted(data["guardrails"]["forbidden_git"]) == ["force_push", "skip_hooks"]
    assert data["guardrails"]["run_on_stop"][-1] == {"run": "pdks verify tests", "changed": "**"}
    assert [gate["id"] for gate in data["on"]["pre_commit"] if "id" in gate] == ["verify", "unattested"]
    if form in ("block", "crlf", "mixed", "marked"):
        lines = difflib.ndiff(before.splitlines(), text.splitlines())
        assert [line for line in lines if line.startswith("- ")] == []
    assert form != "crlf" or text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize("as_json", [False, True])
def test_it_replaces_what_an_earlier_version_wrote_and_nobody_edited(repo, as_json):
    text, data = merged(repo, json.dumps(parse_yaml(RELEASED, "").data) if as_json else RELEASED)
    rails = data["guardrails"]
    assert "forbidden_commands" not in rails
    assert [it["run"] for it in rails["format_on_edit"] + rails["run_on_stop"]] == [
        "pdks verify exec ruff format {path}",
        ["npm", "test"],
        "pdks verify tests",
    ]
    assert [gate["id"] for gate in data["on"]["pre_commit"]] == ["verify", "unattested"]
    assert (data["on"]["pre_commit"][0]["action"]["run"]["command"], len(data["on"]["pre_edit"])) == (
        "pdks verify commit",
        1,
    )
    assert as_json or ("# Keep this remark." in text and "# And this." in text)


def test_a_list_that_an_alias_shares_is_left_to_the_person(repo):
    text = "on:\n  pre_commit: &both\n    - {when: {changed: a}, action: {block: No}}\n  stop: *both\n"
    run = pdks(repo.write({CONFIG: text}), "init", "--flow")
    assert (run.code, "Merge this by hand" in run.err, (repo.root / CONFIG).read_text()) == (2, True, text)


def test_an_import_from_polix_and_the_flow_merge_in_either_order(repo):
    polix = "version: 1\nguardrails:\n  run_on_stop: [{run: pdks verify tests, changed: 'web/**'}]\n"
    repo.write({"polix.yaml": polix})
    for commands, changed in (
        (("import polix", "init --flow"), ["web/**"]),
        (("init --flow", "import polix"), ["**", "web/**"]),
    ):
        assert [pdks(repo, *command.split()).code for command in commands] == [0, 0]
        data = parse_yaml((repo.root / CONFIG).read_text(), "").data
        assert [it["changed"] for it in data["guardrails"]["run_on_stop"]] == changed
        repo.write({CONFIG: None})
