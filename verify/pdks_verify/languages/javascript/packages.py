"""Which test framework a package uses, and with what options."""

import json
import posixpath
import re
from dataclasses import dataclass
from typing import Any

from pdks_core.git.objects import Tree
from pdks_verify.runners.layout import manifests_above
from pdks_verify.sandbox.shell import words

_IMPORTS = {"node:test": "node:test", "vitest": "vitest", "@jest/globals": "jest"}
_IMPORT = re.compile(r"""(?:from|import|require)\s*\(?\s*["'](node:test|vitest|@jest/globals)["']""")
_IN_SCRIPT = {"vitest": r"\bvitest\b", "jest": r"\bjest\b", "node:test": r"\b(node|tsx)\b.* --test(\s|$)"}
_CONFIG_ENDINGS = ("js", "ts", "mjs", "cjs", "mts", "cts", "json")
# Options that decide how code is loaded. The rest choose files, or measure.
_WITH_VALUE = {
    "node:test": (
        "--import",
        "--require",
        "-r",
        "--loader",
        "--experimental-loader",
        "--conditions",
        "--env-file",
    ),
    "vitest": ("--config", "-c", "--environment", "--pool"),
    "jest": ("--config", "-c", "--env", "--testEnvironment"),
}
_SWITCH = re.compile(r"--experimental-(?!test-coverage)[\w-]+|--expose[-_]gc|--globals|--dom")


@dataclass(frozen=True)
class Setup:
    """The framework that runs a test file, and how its package starts it."""

    framework: str
    folder: str = ""
    script: tuple[str, ...] = ()
    """The words of the package's own command for this framework."""

    @property
    def assignments(self) -> list[str]:
        return [word for word in self.script if re.match(r"[A-Z_][A-Z\d_]*=", word)]

    @property
    def options(self) -> list[str]:
        kept = []
        for word, following in zip(self.script, [*self.script[1:], ""], strict=False):
            name, equals, _ = word.partition("=")
            if name in _WITH_VALUE[self.framework]:
                kept += [word] if equals else [word, following]
            elif _SWITCH.fullmatch(name):
                kept.append(word)
        return kept


def manifest(text: str | None) -> dict[str, Any]:
    try:
        found = json.loads(text or "")
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def manifest_in(folder: str, tree: Tree) -> dict[str, Any]:
    return manifest(tree.text(posixpath.join(folder, "package.json")))


def scripts(package: dict[str, Any]) -> dict[str, str]:
    found = package.get("scripts")
    return {name: str(script) for name, script in found.items()} if isinstance(found, dict) else {}


def imported_framework(text: str) -> str | None:
    found = _IMPORT.search(text)
    return _IMPORTS[found[1]] if found else None


def setup_for(path: str, tree: Tree) -> Setup:
    """Choose by what the file imports, or else by what its package runs, configures or installs."""
    imported = imported_framework(tree.text(path) or "")
    frameworks = [imported] if imported else list(_IN_SCRIPT)
    folders = list(manifests_above(path, "package.json", tree))
    for folder in folders:
        package = manifest_in(folder, tree)
        for _, script in sorted(
            scripts(package).items(), key=lambda pair: (not pair[0].startswith("test"), pair[0])
        ):
            for command in re.split(r"&&|\|\||[;|]", script):
                if used := next((one for one in frameworks if re.search(_IN_SCRIPT[one], command)), None):
                    return Setup(used, folder, tuple(words(command)))
        for framework in frameworks:
            configs = (posixpath.join(folder, f"{framework}.config.{end}") for end in _CONFIG_ENDINGS)
            if framework in package or any(config in tree for config in configs):
                return Setup(framework, folder)
    for folder in folders:
        installed = manifest_in(folder, tree).get("devDependencies")
        for framework in frameworks:
            if isinstance(installed, dict) and framework in installed:
                return Setup(framework, folder)
    return Setup(imported or "node:test", next(iter(folders), ""))
