"""Run one test file the way that its package's tests run."""

import posixpath
import re
from collections.abc import Sequence

from pdks_core.git.objects import Tree
from pdks_verify.languages.javascript.launches import Launch, launch_for
from pdks_verify.languages.javascript.packages import (
    TEST_NAME,
    Setup,
    files_with_tests,
    manifest_in,
    settings_of,
)
from pdks_verify.runners.layout import manifests_above

_GLOB_CHARACTER = re.compile(r"[][*?{}()!+@\\]")
_FOR_NODE = ("--experimental", "--expose")


def command_for_file(path: str, tree: Tree, checks: Sequence[str] = ()) -> str:
    launch = launch_for(path, tree, checks)
    setup = launch.setup
    relative = posixpath.relpath(path, setup.folder or ".")
    assignments = setup.assignments
    if setup.framework == "mocha" and re.search(r"\bspec\b", settings_of("mocha", setup.folder, tree)):
        assignments.append(f"PDKS_ONLY_FILE=./{relative}")
    prefix = ["env", *assignments] if assignments else []
    words = _runner_words(launch, relative, tree)
    return launch.command(launch.shell_words([*prefix, *words]))


def _runner_words(launch: Launch, relative: str, tree: Tree) -> list[str]:
    setup, file = launch.setup, f"./{relative}"
    options = setup.options
    if setup.framework == "jest":
        wrapper = next((word for word in setup.script if word in ("react-scripts", "craco")), None)
        program = (
            [*launch.program(wrapper), "test", "--watchAll=false"] if wrapper else launch.program("jest")
        )
        own = [option for option in options if not option.startswith(_FOR_NODE)]
        if for_node := " ".join(option for option in options if option not in own):
            if program[0] == "npx":
                program.insert(len(launch.start), f"--node-options={for_node}")
            else:
                program = ["env", f"NODE_OPTIONS={for_node}", *program]
        return [*program, *own, "--coverage=false", "--runTestsByPath", file]
    if setup.framework == "vitest":
        others = _exclusions(relative, setup, tree)
        return [*launch.program("vitest"), "run", *options, "--coverage.enabled=false", *others, file]
    if setup.framework == "mocha":
        return [*launch.program("ts-mocha" if "ts-mocha" in setup.script else "mocha"), *options, file]
    programs = {posixpath.basename(word) for word in setup.script}
    node = ["yarn", "node"] if launch.start[0] == "yarn" else ["node"]
    program = launch.program("tsx") if "tsx" in programs and "node" not in programs else node
    # Since Node 21, `--test` takes its paths for patterns. A test file also runs as a script.
    return [*program, *options, *([] if _GLOB_CHARACTER.search(relative) else ["--test"]), file]


def passing_test(path: str, tree: Tree, checks: Sequence[str] = ()) -> str:
    framework, test = launch_for(path, tree, checks).setup.framework, 'test("runs", () => {});\n'
    if framework == "jest":
        return test
    if framework == "mocha":
        return '// @ts-nocheck\n(globalThis.it || globalThis.test)("runs", () => {});\n'
    if framework == "vitest" or _is_module(path, tree):
        return f'import {{ test }} from "{framework}";\n\n{test}'
    return f'const {{ test }} = require("node:test");\n\n{test}'


def how_to_write(tree: Tree, changed: list[str], checks: Sequence[str] = ()) -> str:
    """Tell a proposer to follow a test of the package that the change is in."""
    folders = {next(manifests_above(path, "package.json", tree), "") for path in changed}
    files = files_with_tests(tree)
    near = (path for path in files if next(manifests_above(path, "package.json", tree), "") in folders)
    model = next(near, files[0] if files else "test/a.test.js")
    ending = TEST_NAME.search(model)
    name = "SOMETHING_proof" + (ending[0] if ending else f".test{posixpath.splitext(model)[1]}")
    framework = launch_for(model, tree, checks).setup.framework
    style = "import" if framework == "vitest" or _is_module(model, tree) else "require"
    loading = f"Load code as {model} does." if model in tree else f"Load code with `{style}`."
    return (
        f"JavaScript or TypeScript: one {framework} test with a plain string for a title, in a new file "
        f"such as {posixpath.join(posixpath.dirname(model), name)}. {loading}"
    )


def _is_module(path: str, tree: Tree) -> bool:
    if not path.endswith((".js", ".jsx")):
        return not path.endswith((".cjs", ".cts"))
    return manifest_in(next(manifests_above(path, "package.json", tree), ""), tree).get("type") == "module"


def _exclusions(relative: str, setup: Setup, tree: Tree) -> list[str]:
    """Return the options that leave out all other test files.

    Vitest runs every file whose path contains the one that it is given.
    """
    prefix = posixpath.join(setup.folder, "")
    inside = [path.removeprefix(prefix) for path in tree.entries if path.startswith(prefix)]
    alike = [path for path in inside if relative.lower() in path.lower() and path != relative]
    return ["--exclude=" + _GLOB_CHARACTER.sub(r"\\\g<0>", path) for path in alike]
