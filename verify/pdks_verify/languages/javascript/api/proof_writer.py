"""Put a check into a test file that looks and loads like the package's own."""

import json
import posixpath
import re
from collections.abc import Sequence
from itertools import count

from pdks_core.snapshot import Snapshot
from pdks_verify.claims import ProofFile
from pdks_verify.file_kinds import is_test_module, shared_folders
from pdks_verify.languages.javascript.differential.proofs import ProofStyle
from pdks_verify.languages.javascript.differential.steps import ImportedName
from pdks_verify.languages.javascript.launches import launch_for
from pdks_verify.languages.javascript.packages import files_with_tests
from pdks_verify.languages.javascript.workspaces import NodePackage
from pdks_verify.runners.layout import manifests_above
from pdks_verify.runners.projects import contains

_SUFFIX_OF_AN_IMPORT = re.compile(r"""["']\.\.?/[^"'\n]*(\.[cm]?[jt]sx?)["']""")
_FROM_NODE = {
    "node:child_process": ("execFileSync", "spawnSync"),
    "node:fs": ("existsSync", "mkdirSync", "mkdtempSync", "readFileSync", "symlinkSync"),
    "node:os": ("tmpdir",),
    "node:path": ("resolve",),
}


class ProofWriter:
    """Writes the proofs about one package, in the manner of the test that is nearest to it."""

    def __init__(self, snapshot: Snapshot, package: NodePackage, checks: Sequence[str]) -> None:
        self.snapshot, model = snapshot, _model(snapshot, package.folder)
        self._is_module = package.manifest.get("type") == "module" or model.endswith((".mjs", ".mts"))
        self._style = ProofStyle.of(model, snapshot.head, checks, is_module=self._is_module)
        self._start = launch_for(model, snapshot.head, checks).setup.folder
        self.folder = posixpath.dirname(model)

    def from_start(self, path: str) -> str:
        """Return a path as a literal, for the folder in which the runner starts."""
        return json.dumps(posixpath.relpath(path or ".", self._start or "."))

    def relative(self, path: str) -> str:
        relative = posixpath.relpath(path, self.folder or ".")
        return relative if relative.startswith("../") else f"./{relative}"

    def loading_script(self, local: str, path: str, *, is_common: bool) -> str:
        """Return the import of a whole file, with the suffix, if any, that the model's imports have."""
        stem, suffix = posixpath.splitext(self.relative(path))
        written = _SUFFIX_OF_AN_IMPORT.findall(self.snapshot.head.text(self._style.model) or "")
        if "js" not in suffix and suffix not in written:
            suffix = suffix.replace("t", "j") if ".js" in written else ""
        if not self._style.uses_import:
            return ImportedName(local, "", stem + suffix, is_required=True).step
        return ImportedName(local, "default" if is_common else "", stem + suffix).step

    def loading_package(self, local: str, name: str) -> str:
        # Unless Jest runs modules, its transform may turn a default import into `.default`.
        is_required = not self._style.uses_import or (self._style.framework == "jest" and not self._is_module)
        return ImportedName(local, "" if is_required else "default", name, is_required).step

    def either(self, with_expect: str, with_assert: str) -> str:
        return with_expect if self._style.framework in ("vitest", "jest") else with_assert

    def without_errors(self, symbol: str, title: str, before: str, imports: Sequence[str] = ()) -> ProofFile:
        """Write a test that `before` leaves `errors` empty. There, no runner's time limit applies to it."""
        called = set(re.findall(r"(?<![.\w])(\w+)\(", before))
        used = {source: [it for it in names if it in called] for source, names in _FROM_NODE.items()}
        from_node = [self._taking(names, source) for source, names in used.items() if names]
        # Vitest cuts the values in its own message short.
        message = ", errors[0]" * (self._style.framework == "vitest")
        check = self.either(
            f"expect(errors{message}).toEqual([])", "assert.equal(errors.length, 0, errors[0])"
        )
        return self.test(symbol, title, check, [*from_node, *imports], before)

    def test(
        self, symbol: str, title: str, check: str, imports: Sequence[str], before: str = ""
    ) -> ProofFile:
        style, snapshot = self._style, self.snapshot
        paths = (style.path_for(symbol, number) for number in count())
        path = next(it for it in paths if it not in snapshot.head and it not in snapshot.base)
        has_expect = check.startswith("expect")
        own = [] if has_expect else [self.loading_package("assert", "node:assert/strict")]
        if style.imports_framework:
            source = "@jest/globals" if style.framework == "jest" else style.framework
            own.append(self._taking(["expect", "test"] if has_expect else ["test"], source))
        header = ["// @ts-nocheck"] if re.search(r"\.[cm]?tsx?$", path) else []
        header += [f"{it};" for it in (*own, *imports)]
        function = "it" if style.framework == "mocha" else "test"
        test = f"{function}({json.dumps(title)}, () => {{\n  {check};\n}});\n"
        return ProofFile(path=path, content="\n\n".join(filter(None, ["\n".join(header), before, test])))

    def _taking(self, names: Sequence[str], source: str) -> str:
        taken = f"{{ {', '.join(names)} }}"
        if self._style.uses_import:
            return f'import {taken} from "{source}"'
        return f'const {taken} = require("{source}")'


def _model(snapshot: Snapshot, folder: str) -> str:
    """Return a test of the package or of the workspace around it, or a name for one if there is none."""
    head = snapshot.head
    tests = (it for it in files_with_tests(head) if is_test_module(it) and not re.search(r"[.-]d\.\w+$", it))
    near = (it for it in tests if contains(next(manifests_above(it, "package.json", head), ""), folder))
    ranked = sorted(near, key=lambda it: (-shared_folders(it, f"{folder}/"), it not in snapshot.base))
    defining = (it for it in ranked if re.search(r"\b(it|test)(\.\w+)*\s*\(", head.text(it) or ""))
    is_left = posixpath.join(folder, "package.json") in head
    return next(defining, posixpath.join(folder if is_left else "", "test/a.test.js"))
