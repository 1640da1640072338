"""Write the test that shows a break. It asks for no more than a deprecated shim would give."""

import json
import posixpath
import re
from textwrap import indent

from pdks_verify.claims import ProofFile
from pdks_verify.languages.javascript.api.bindings import PROTOTYPE, BindingKind
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.languages.javascript.api.parameters import ANYTHING
from pdks_verify.languages.javascript.api.proof_writer import ProofWriter
from pdks_verify.runners.layout import manifests_above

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
const {{ stderr }} = spawnSync(process.execPath, ["-e", {code}], {{ cwd: user }});
const errors = String(stderr).match({pattern}) || [];"""
_INSTALL = """\
const user = mkdtempSync(resolve(tmpdir(), "user-"));
const flags = ["--package-lock-only", "--install-links=false", "--offline", "--ignore-scripts"];
execFileSync("npm", ["install", ...flags, "--prefix", user, resolve({folder})], {{ cwd: user }});
const {{ packages }} = JSON.parse(readFileSync(resolve(user, "package-lock.json"), "utf8"));
const commands = Object.assign({{}}, ...Object.values(packages).map((it) => it.bin));
const file = commands[{command}];
const errors = {is_there} ? [] : ["npm installs no such command"];"""
_LOADS = {"require": "require.resolve({})", "import": "import({}).then(() => process.exit())"}
_WHOLE = "api"
_VALUES = (BindingKind.INSTANCE, BindingKind.CLASS, BindingKind.OBJECT)


def by_name(writer: ProofWriter, found: NameBreak) -> ProofFile:
    """Write a proof that loads the entry, and asks for the name."""
    owner, subject = ".".join([_WHOLE, *found.access[:-1]]), ".".join([_WHOLE, *found.access])
    if found.is_uncallable:
        checks = f"expect({subject}).toBeInstanceOf(Function)", f"assert.ok({subject} instanceof Function)"
    elif PROTOTYPE in found.access and found.was.definition.kind is not BindingKind.FUNCTION:
        # A getter cannot be read without an instance.
        has = f"Reflect.has({owner}, {json.dumps(found.name)})"
        checks = f"expect({has}).toBe(true)", f"assert.ok({has})"
    else:
        checks = f"expect({subject}).toBeDefined()", f"assert.notEqual({subject}, undefined)"
    loading = writer.loading_script(_WHOLE, found.entry.old_file, is_common=found.entry.is_common)
    title = f"{found.dotted} is still {'a function' if found.is_uncallable else 'there'}"
    return writer.test(found.dotted, title, writer.either(*checks), [loading])


def by_types(writer: ProofWriter, found: NameBreak) -> ProofFile:
    """Write a proof that has the project's TypeScript check a use of the name."""
    source = writer.relative(re.sub(r"(?:\.d)?\.([cm]?)tsx?$", r".\1js", found.entry.old_file))
    before = _TYPE_CHECK.format(
        code=re.sub(r"[`\\]|\$\{", r"\\\g<0>", indent("\n".join(_use_of(found, json.dumps(source))), "  ")),
        file=writer.from_start(posixpath.join(writer.folder, "uses-the-api.ts")),
        settings=_settings(writer, found.entry.old_file),
    )
    title = f"a use of {found.dotted} still compiles"
    return writer.without_errors(found.dotted, title, before, [writer.loading_package("ts", "typescript")])


def _use_of(found: NameBreak, source: str) -> list[str]:
    whole = f"import {_WHOLE if found.entry.is_common else f'* as {_WHOLE}'} from {source};"
    subject = ".".join([_WHOLE, *found.access])
    if found.call or found.is_uncallable:
        arguments = found.call.arguments if found.call else ANYTHING
        return [whole, f"declare const {ANYTHING}: any;", f"{found.call_of(subject, arguments)};"]
    if (
        found.owners
        and found.owners[-1].definition.kind in _VALUES
        and not found.was.definition.is_only_a_type
    ):
        return [whole, f"{subject};"]
    if len(found.access) == 1:
        return [f"import type {{ {found.name}{' as Default' * (found.name == 'default')} }} from {source};"]
    return [whole, f"import Used = {subject};"]


def _settings(writer: ProofWriter, path: str) -> str:
    folder = next(manifests_above(path, "tsconfig.json", writer.snapshot.base), None)
    if folder is None or (config := posixpath.join(folder, "tsconfig.json")) not in writer.snapshot.head:
        return _USUAL_SETTINGS
    return _OWN_SETTINGS.format(config=writer.from_start(config), folder=writer.from_start(folder))


def by_resolving(writer: ProofWriter, found: EntryBreak) -> ProofFile:
    """Write a proof that has Node look for the specifier, from a folder in which the package is installed.

    A build that the tree lacks is missing on both sides, so only this break's own error counts.
    """
    errors = {EntryFault.NOT_EXPORTED: found.fault.value, EntryFault.NO_FILE: "MODULE_NOT_FOUND"}
    error = errors.get(found.fault, f"Cannot find module '{re.escape(found.dotted)}'".replace("/", r"\/"))
    package, condition = found.entries.package, found.conditions[0]
    before = _LOAD.format(
        link=json.dumps(f"node_modules/{package.name}"),
        folder=writer.from_start(package.folder),
        code=json.dumps(_LOADS[condition].format(repr(found.dotted))),
        pattern=f"/{error}/g",
    )
    return writer.without_errors(found.dotted, f"{found.dotted} still resolves for {condition}", before)


def by_installing(writer: ProofWriter, found: EntryBreak) -> ProofFile:
    """Write a proof that asks npm which commands it would install."""
    folder, is_built = writer.from_start(found.entries.package.folder), found.file not in writer.snapshot.base
    is_there = "file" if is_built else f"file && existsSync(resolve({folder}, file))"
    before = _INSTALL.format(folder=folder, command=json.dumps(found.dotted), is_there=is_there)
    return writer.without_errors(found.dotted, f"the command {found.dotted} is still installed", before)
