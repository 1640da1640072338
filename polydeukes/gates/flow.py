"""A working set of gates for the project's language."""

import json
import shutil
from pathlib import Path
from typing import Any

SKILLS = ("pdks-plan", "pdks-build", "pdks-review", "pdks-audit")
# No pattern for a commit has a `*` that could end inside its message.
_FORBIDDEN = {
    "The git hooks are there to be run. Mend what they report.": (
        *(
            "git commit --no-verify*",
            "git commit -n*",
            "git commit *' --no-verify*",
            'git commit *" --no-verify*',
        ),
        "git push*--no-verify*",
    ),
    "A forced push can destroy others' work. A person has to run it.": (
        "git push*--force*",
        "git push* -f",
        "git push* -f *",
    ),
}
_SCRIPTS = ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx"]

Language = tuple[list[str], list[str], list[str] | None]
"""Its files, the command that tests it, and the one that formats a file."""


def flow_sections(root: Path) -> dict[str, Any]:
    languages = [found for detect in (_python, _node, _go, _rust) if (found := detect(root))]
    not_verified = {"verified": True}
    rails = {
        "forbidden_commands": [
            {"pattern": pattern, "reason": reason}
            for reason, patterns in _FORBIDDEN.items()
            for pattern in patterns
        ],
        "format_on_edit": [
            {"run": [*formatter, "{path}"], "path": files} for files, _, formatter in languages if formatter
        ],
        "run_on_stop": [
            {"run": tests, "changed": "**", "message": "The tests fail. Fix that before you stop."}
            for _, tests, _ in languages
        ],
    }
    verify = {"run": {"command": "pdks verify", "message": "Verify does not attest this change."}}
    refuse = {"block": "Only content that verify has attested may be committed."}
    return {
        "guardrails": {key: value for key, value in rails.items() if value},
        "on": {
            "pre_edit": [{"action": {"inject": {"rules": "{path}"}}}],
            "pre_commit": [
                {"id": "verify", "unless": not_verified, "action": verify},
                {"id": "verified-commit", "unless": not_verified, "action": refuse},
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
