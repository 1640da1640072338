"""Write the test that shows a break. It asks for no more than a deprecated shim would give."""

import json
import posixpath
import re
from collections.abc import Sequence
from itertools import count
from textwrap import indent

from pdks_core.snapshot import Snapshot
from pdks_verify.claims import ProofFile
from pdks_verify.file_kinds import is_test_module, shared_folders
from pdks_verify.languages.javascript.api.bindings import PROTOTYPE, BindingKind
from pdks_verify.languages.javascript.api.entries import PackageEntries
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.languages.javascript.api.parameters import ANYTHING
from pdks_verify.languages.javascript.api.surface import ScriptSurface
from pdks_verify.languages.javascript.differential.proofs import ProofStyle
from pdks_verify.languages.javascript.differential.steps import ImportedName
from pdks_verify.languages.javascript.packages import files_with_tests, setup_for
from pdks_verify.runners.layout import manifests_above
from pdks_verify.runners.projects import contains

# The slow part of each stands before the test, where no runner's time limit applies.
_TYPE_CHECK = """\
const code = `
{code}
`;
const file = resolve({file});
{settings}
const host = ts.createCompilerHost(options);
host.readFile = (name) => (resolve(name) === file ? code : ts.sys.readFile(name));
const program = ts.createProgram([file], options, host);
const errors = program
  .getSemanticDiagnostics(program.getSourceFile(file))
  .map((it) => `TS${{it.code}}: ${{ts.flattenDiagnosticMessageText(it.messageText, " ")}}`);"""
_OWN_SETTINGS = """\
const {{ config }} = ts.readConfigFile({config}, ts.sys.readFile);
const own = ts.parseJsonConfigFileContent(config, ts.sys, resolve({folder})).options;
const options = {{ ...own, types: [], strictNullChecks: true, esModuleInterop: true }};
options.noUnusedLocals = false;"""
_USUAL_SETTINGS = """\
const options = { types: [], strict: true, esModuleInterop: true, target: ts.ScriptTarget.ES2020 };
options.module = ts.ModuleKind.CommonJS;"""
_LOAD = """\
const user = mkdtempSync(resolve(tmpdir(), "user-"));
const link = resolve(user, {link});
mkdirSync(resolve(link, ".."), {{ recursive: true }});
symlinkSync(resolve({folder}), link, "junction");
const {{ stderr }} = spawnSync(process.execPath, ["-e", {code}], {{ cwd: user, timeout: 20000 }});
const errors = String(stderr).match({pattern}) || [];"""
_INSTALL = """\
const user = mkdtempSync(resolve(tmpdir(), "user-"));
const flags = ["--package-lock-only", "--install-links=false", "--offline", "--ignore-scripts"];
execFileSync("npm", ["install", ...flags, "--prefix", user, resolve({folder})], {{ cwd: user }});
const {{ packages }} = JSON.parse(readFileSync(resolve(user, "package-lock.json"), "utf8"));
const commands = Object.assign({{}}, ...Object.values(packages).map((it) => it.bin));
const file = commands[{command}];
const errors = {is_there} ? [] : ["npm installs no such command"];"""
_FROM_NODE = {
    "node:child_process": ("execFileSync", "spawnSync"),
    "node:fs": ("existsSync", "mkdirSync", "mkdtempSync", "readFileSync", "symlinkSync"),
    "node:os": ("tmpdir",),
    "node:path": ("resolve",),
}
_WHOLE = "api"


class ProofWriter:
    """Writes the proofs about one package, in the manner of the test that is nearest to it."""

    def __init__(self, snapshot: Snapshot, base: ScriptSurface, entries: PackageEntries) -> None:
        self._snapshot, self._base, self._package = snapshot, base, entries.package
        is_module = self._package.manifest.get("type") == "module"
        self._style = ProofStyle.of(self._model(), snapshot.head, is_module=is_module)
        self._is_module = is_module or self._style.model.endswith((".mjs", ".mts"))
        self.folder = posixpath.dirname(self._style.model)
        self._start = setup_for(self._style.model, snapshot.head).folder

    def _model(self) -> str:
        """Return a test that runs on both sides, or a name for one if there is none."""
        base, head, folder = self._snapshot.base, self._snapshot.head, self._package.folder
        tests = (
            it for it in files_with_tests(head) if is_test_module(it) and not re.search(r"[.-]d\.\w+$", it)
        )
        near = (it for it in tests if contains(next(manifests_above(it, "package.json", head), ""), folder))
        ranked = sorted(near, key=lambda it: (-shared_folders(it, f"{folder}/"), it not in base))
        defining = (it for it in ranked if re.search(r"\b(it|test)(\.\w+)*\s*\(", head.text(it) or ""))
        is_left = posixpath.join(folder, "package.json") in head
        return next(defining, posixpath.join(folder if is_left else "", "test/a.test.js"))

    def by_name(self, found: NameBreak) -> ProofFile:
        source, is_common = self._source_for(found.entry.old_file), self._is_common(found)
        taken = ImportedName(
            _WHOLE, "default" * (is_common and self._style.uses_import), source, not self._style.uses_import
        )
        owner, subject = ".".join([_WHOLE, *found.access[:-1]]), ".".join([_WHOLE, *found.access])
        if found.is_uncallable:
            check = self._either(
                f"expect({subject}).toBeInstanceOf(Function)", f"assert.ok({subject} instanceof Function)"
            )
        elif PROTOTYPE in found.access and found.was.definition.kind is not BindingKind.FUNCTION:
            # A getter cannot be read without an instance.
            has = f"Reflect.has({owner}, {json.dumps(found.name)})"
            check = self._either(f"expect({has}).toBe(true)", f"assert.ok({has})")
        else:
            check = self._either(f"expect({subject}).toBeDefined()", f"assert.notEqual({subject}, undefined)")
        state = "a function" if found.is_uncallable else "there"
        return self._test(found.dotted, f"{found.dotted} is still {state}", check, [taken.step])

    def by_types(self, found: NameBreak) -> ProofFile:
        source = json.dumps(self._relative(re.sub(r"(?:\.d)?\.([cm]?)tsx?$", r".\1js", found.entry.old_file)))
        whole = f"import {'' if self._is_common(found) else '* as '}{_WHOLE} from {source};"
        subject = ".".join([_WHOLE, *found.access])
        is_of_a_value = found.owners and found.owners[-1].definition.kind in (
            BindingKind.INSTANCE,
            BindingKind.CLASS,
            BindingKind.OBJECT,
        )
        if found.call or found.is_uncallable:
            new = "new " * (found.was.definition.kind is BindingKind.CLASS)
            arguments = found.call.arguments if found.call else f"...({ANYTHING} as [any])"
            lines = [whole, f"declare const {ANYTHING}: any;", f"{new}{subject}({arguments});"]
        elif len(found.access) == 1 and not is_of_a_value:
            lines = [
                f"import type {{ {found.name}{' as Default' * (found.name == 'default')} }} from {source};"
            ]
        else:
            lines = [whole, f"{subject};" if is_of_a_value else f"import Used = {subject};"]
        code = re.sub(r"[`\\]|\$\{", r"\\\g<0>", indent("\n".join(lines), "  "))
        file = self._from_start(posixpath.join(self.folder, "uses-the-api.ts"))
        before = _TYPE_CHECK.format(code=code, file=file, settings=self._settings(found.entry.old_file))
        # Unless Jest runs modules, its transform may turn a default import into `.default`.
        is_required = not self._style.uses_import or (self._style.framework == "jest" and not self._is_module)
        compiler = ImportedName("ts", "" if is_required else "default", "typescript", is_required)
        return self._without_errors(
            found.dotted, f"a use of {found.dotted} still compiles", before, [compiler.step]
        )

    def by_entry(self, found: EntryBreak) -> ProofFile:
        folder = self._from_start(self._package.folder)
        if not found.conditions:
            is_there = (
                f"file && existsSync(resolve({folder}, file))"
                if found.file in self._snapshot.base
                else "file"
            )
            before = _INSTALL.format(folder=folder, command=json.dumps(found.dotted), is_there=is_there)
            return self._without_errors(
                found.dotted, f"the command {found.dotted} is still installed", before
            )
        # A build that the tree lacks is missing on both sides, so only this break's own error counts.
        pattern = {
            EntryFault.NOT_EXPORTED: found.fault.value,
            EntryFault.NO_FILE: "MODULE_NOT_FOUND",
        }.get(found.fault, f"Cannot find module '{re.escape(found.dotted)}'".replace("/", r"\/"))
        function = "require.resolve" if found.conditions[0] == "require" else "import"
        before = _LOAD.format(
            link=json.dumps(f"node_modules/{self._package.name}"),
            folder=folder,
            code=json.dumps(f"{function}({found.dotted!r})"),
            pattern=f"/{pattern}/g",
        )
        return self._without_errors(
            found.dotted, f"{found.dotted} still resolves for {found.conditions[0]}", before
        )

    def _is_common(self, found: NameBreak) -> bool:
        return self._base.is_common((*found.owners, found.was)[0])

    def _settings(self, path: str) -> str:
        base, head = self._snapshot.base, self._snapshot.head
        folder = next((it for it in manifests_above(path, "tsconfig.json", base)), None)
        if folder is None or (config := posixpath.join(folder, "tsconfig.json")) not in head:
            return _USUAL_SETTINGS
        return _OWN_SETTINGS.format(config=self._from_start(config), folder=self._from_start(folder))

    def _from_start(self, path: str) -> str:
        """Return a path as a literal, for the folder in which the runner starts."""
        return json.dumps(posixpath.relpath(path or ".", self._start or "."))

    def _relative(self, path: str) -> str:
        relative = posixpath.relpath(path, self.folder or ".")
        return relative if relative.startswith("../") else f"./{relative}"

    def _source_for(self, path: str) -> str:
        """Return how the proof imports the file: with the suffix, if any, that the model's imports have."""
        stem, suffix = posixpath.splitext(self._relative(path))
        written = re.findall(
            r"""["']\.\.?/[^"'\n]*(\.[cm]?[jt]sx?)["']""", self._snapshot.head.text(self._style.model) or ""
        )
        if "js" in suffix or suffix in written:
            return stem + suffix
        return stem + suffix.replace("t", "j") if ".js" in written else stem

    def _either(self, with_expect: str, with_assert: str) -> str:
        return with_expect if self._style.framework in ("vitest", "jest") else with_assert

    def _without_errors(self, symbol: str, title: str, before: str, imports: Sequence[str] = ()) -> ProofFile:
        used = {
            source: [it for it in names if re.search(rf"(?<!\.)\b{it}\(", before)]
            for source, names in _FROM_NODE.items()
        }
        from_node = [self._taking(names, source) for source, names in used.items() if names]
        check = self._either('expect(errors.join("\\n")).toBe("")', 'assert.equal(errors.join("\\n"), "")')
        return self._test(symbol, title, check, [*from_node, *imports], before)

    def _taking(self, names: Sequence[str], source: str) -> str:
        taken = f"{{ {', '.join(names)} }}"
        return (
            f'import {taken} from "{source}"'
            if self._style.uses_import
            else f'const {taken} = require("{source}")'
        )

    def _test(self, symbol: str, title: str, check: str, imports: list[str], before: str = "") -> ProofFile:
        style, snapshot = self._style, self._snapshot
        paths = (style.path_for(symbol, number) for number in count())
        path = next(it for it in paths if it not in snapshot.head and it not in snapshot.base)
        has_expect, start = check.startswith("expect"), list[str]()
        if not has_expect:
            start.append(
                ImportedName(
                    "assert", "default" * style.uses_import, "node:assert/strict", not style.uses_import
                ).step
            )
        if style.imports_framework:
            source = "@jest/globals" if style.framework == "jest" else style.framework
            start.append(self._taking(["expect", "test"] if has_expect else ["test"], source))
        header = ["// @ts-nocheck"] * bool(re.search(r"\.[cm]?tsx?$", path)) + [
            f"{it};" for it in (*start, *imports)
        ]
        function = "it" if style.framework == "mocha" else "test"
        test = f"{function}({json.dumps(title)}, () => {{\n  {check};\n}});\n"
        return ProofFile(path=path, content="\n\n".join(filter(None, ["\n".join(header), before, test])))
