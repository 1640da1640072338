"""Define the working set of gates that `pdks init --flow` writes."""

from pathlib import Path
from typing import Any

from pdks_core.git.foreign import own_untracked
from pdks_core.git.repository import Repository, fields
from pdks_core.text import decode_leniently, some_of
from polydeukes.config.merging import MergeRules
from polydeukes.setup.outdated_flow import is_outdated

SKILLS = ("pdks-plan", "pdks-build", "pdks-review", "pdks-audit")
TESTS = "pdks verify tests"
MERGE_RULES = MergeRules(is_outdated, ("id", "run"))
_SCRIPTS = ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx"]
_UNATTESTED = (
    "This commit goes through without an attested verdict: no test could run its changed lines in the "
    "sandbox, or it has a protected file. Add tests where you can, and do not call the work verified."
)


def flow_sections(root: Path) -> dict[str, Any]:
    verify = {"command": "pdks verify commit", "message": "Verify does not let this commit through."}
    rails = {
        "forbidden_git": ["force_push", "skip_hooks"],
        "format_on_edit": [
            {"run": f"pdks verify exec {formatter} {{path}}", "path": files}
            for formatter, files in _formatters(root).items()
        ],
        "run_on_stop": [{"run": TESTS, "changed": "**"}],
    }
    return {
        "guardrails": {key: value for key, value in rails.items() if value},
        "on": {
            "pre_edit": [{"action": {"inject": {"rules": "{path}"}}}],
            "pre_command": [{"id": "tested-push", "when": {"git": "push"}, "action": {"run": TESTS}}],
            "pre_commit": [
                {"id": "verify", "unless": {"verified": True}, "action": {"run": verify}},
                {"id": "unattested", "unless": {"verified": True}, "action": {"inject": _UNATTESTED}},
            ],
        },
    }


def remarks(repository: Repository) -> list[str]:
    """Say what the gates will run here, and what will get in their way."""
    from polydeukes.review.flow_commands import survey_tests

    commands, has_tests = survey_tests(repository)
    found = [f"The tests are run with {some_of([f'`{it}`' for it in commands])}."] if commands else []
    if not has_tests:
        found.append(
            "warning: no tests were found, so stops, commits and pushes go through untested. Tests that you "
            "add are found by themselves; name any other command in verify.checks."
        )
    untracked = fields(repository.run("ls-files", "-z", "--others", "--exclude-standard"))
    if folders := [it for it in own_untracked(untracked)[1] if it not in untracked]:
        found.append(f"warning: git does not ignore {some_of(folders)}. Add that to .gitignore.")
    return found


def _formatters(root: Path) -> dict[str, list[str]]:
    has_ruff_file = any((root / name).exists() for name in ("ruff.toml", ".ruff.toml"))
    found = {}
    if has_ruff_file or "[tool.ruff" in _text(root / "pyproject.toml"):
        found["ruff format"] = ["*.py"]
    if '"prettier"' in _text(root / "package.json"):
        found["prettier --write"] = _SCRIPTS
    if (root / "go.mod").exists():
        found["gofmt -w"] = ["*.go"]
    return found


def _text(path: Path) -> str:
    return decode_leniently(path.read_bytes()) if path.is_file() else ""
