"""A working set of gates for the project's language."""

import json
import shutil
from pathlib import Path
from typing import Any

SKILLS = ("pdks-plan", "pdks-build", "pdks-review", "pdks-audit")
_NO_SKIPPING = "The git hooks are there to be run. Mend what they report."
_SCRIPTS = ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx"]

Language = tuple[list[str], list[str], list[str] | None]
"""Its files, the command that tests it, and the one that formats a file."""


def flow_sections(root: Path) -> dict[str, Any]:
    languages = [found for detect in (_python, _node, _go, _rust) if (found := detect(root))]
    not_verified = {"verified": True}
    rails = {
        "forbidden_commands": [
            {"pattern": "git commit*--no-verify*", "reason": _NO_SKIPPING},
            {"pattern": "git push*--no-verify*", "reason": _NO_SKIPPING},
            {
                "pattern": "git push*--force*",
                "reason": "A forced push can destroy others' work. A person has to run it.",
            },
        ],
        "format_on_edit": [
            {"run": [*formatter, "{path}"], "path": files} for files, _, formatter in languages if formatter
        ],
        "run_on_stop": [
            {"run": tests, "changed": files, "message": "The tests fail. Fix that before you stop."}
            for files, tests, _ in languages
        ],
    }
    sources = (
        {"when": {"changed": [glob for files, _, _ in languages for glob in files]}} if languages else {}
    )
    verify = {"run": {"command": "pdks verify", "message": "Verify does not attest this change."}}
    refuse = {"block": "Only content that verify has attested may be committed."}
    return {
        "guardrails": {key: value for key, value in rails.items() if value},
        "on": {
            "pre_edit": [{"action": {"inject": {"rules": "{path}"}}}],
            "pre_commit": [
                {"id": "verify", **sources, "unless": not_verified, "action": verify},
                {"id": "verified-commit", **sources, "unless": not_verified, "action": refuse},
            ],
        },
    }


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def _python(root: Path) -> Language | None:
    settings = "".join(_text(root / name) for name in ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini"))
    tests = [*root.glob("test*.py"), *root.glob("test*/test*.py")]
    if not (settings or tests or any(root.glob("*.py"))):
        return None
    folder = next((f"{name}/bin/" for name in (".venv", "venv") if (root / name / "bin/python").exists()), "")
    python = f"{folder}python" if folder or shutil.which("python") else "python3"
    uses_unittest = (
        "pytest" not in settings and bool(tests) and all("unittest" in _text(path) for path in tests[:20])
    )
    uses_ruff = "[tool.ruff" in settings or (root / "ruff.toml").exists()
    return (
        ["*.py"],
        [python, "-m", *(["unittest"] if uses_unittest else ["pytest", "-q"])],
        [f"{folder}ruff", "format"] if uses_ruff else None,
    )


def _node(root: Path) -> Language | None:
    text = _text(root / "package.json")
    try:
        script = json.loads(text)["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    formatter = ["npx", "--no-install", "prettier", "--write"] if '"prettier"' in text else None
    return None if "no test specified" in str(script) else (_SCRIPTS, ["npm", "test"], formatter)


def _go(root: Path) -> Language | None:
    return (["*.go"], ["go", "test", "./..."], ["gofmt", "-w"]) if (root / "go.mod").exists() else None


def _rust(root: Path) -> Language | None:
    return (["*.rs"], ["cargo", "test", "--quiet"], None) if (root / "Cargo.toml").exists() else None
