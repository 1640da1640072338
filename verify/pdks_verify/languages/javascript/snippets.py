"""Run a reviewer's snippet so that it loads code as its package's tests do."""

import posixpath
import re
from collections.abc import Sequence

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_product
from pdks_verify.languages.javascript.launches import launch_for
from pdks_verify.languages.javascript.packages import manifest_in
from pdks_verify.runners.projects import contains

_NOT_PLAIN = re.compile(r"(?<!\.d)\.[cm]?ts$|\.[jt]sx$")
_COMPILER = re.compile(r"tsx|ts-node|ts-jest|swc|esbuild|babel|sucrase")
_BABEL_CONFIG = re.compile(r"(^|/)(\.babelrc|babel\.config)(\.\w+)?$")


def command_for_snippet(path: str, tree: Tree, checks: Sequence[str]) -> str:
    """Return the command for a snippet at `path`. The script that it starts looks for a compiler."""
    launch = launch_for(path, tree, checks)
    setup = launch.setup
    for_node, for_loader = (setup.options, []) if setup.framework == "node:test" else ([], setup.options)
    files = (it for it in tree.entries if contains(setup.folder, it))
    is_named = "babel" in manifest_in(setup.folder, tree) or _COMPILER.search(" ".join(for_loader))
    is_compiled = is_named or any(map(_calls_for_a_compiler, files))
    start = [
        *(["env", *setup.assignments] if setup.assignments else []),
        *(["yarn"] if launch.start[0] == "yarn" else []),
        *("node", *for_node),
    ]
    source = "compiled" if is_compiled or _NOT_PLAIN.search(posixpath.basename(path)) else "plain"
    given = launch.shell_words([setup.framework, source, *for_loader])
    command = f'{launch.shell_words(start)} "$PDKS_TOOLS/pdks_snippet.cjs" {given}'
    return launch.command(command, with_builds=False)


def _calls_for_a_compiler(path: str) -> bool:
    return bool(_BABEL_CONFIG.search(path) or (_NOT_PLAIN.search(path) and is_product(path)))
