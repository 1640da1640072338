"""Model formatters and linters that fix. They may write every file of their kind that they are given."""

from __future__ import annotations

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.globs import is_pattern, matches
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.sweeps import may_change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_PYTHON = ".py .pyi"
_SCRIPTS = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
_WEB = _SCRIPTS + " .json .jsonc .css .scss .less .html .vue .md .mdx .yaml .yml .graphql"
_EXCLUDES = "--exclude --extend-exclude --force-exclude --skip --extend-skip --skip-glob --ignore-pattern"
_VALUED = (
    "--output-file --config --line-length --target-version --select --extend-select --ignore --fixable "
    "--unfixable --profile --output-format --stdin-filename --stdin-filepath --settings-path "
    "--ignore-path --plugin --parser --ext --rule --format --max-warnings --log-level --style --edition "
    "--dialect --print-width --tab-width --include --exclude --extend-exclude --skip --extend-skip "
    "--skip-glob --ignore-pattern --max-line-length --cache-dir"
)
_ONLY_LOOKS = "--check --diff --check-only --dry-run --help -h --version --stdin-filename --stdin-filepath"
_NEVER_ENTERED = (".git", ".venv", "venv", "node_modules", "__pycache__", ".tox", ".nox", "target")


class _Tool:
    def __init__(
        self, suffixes: str, *, needs: str = "", unless: str = "", valued: str = "", default: str = ""
    ) -> None:
        self.suffixes = tuple(suffixes.split())
        self.needs = needs
        """It writes only with one of these options."""
        self.unless = unless
        self.valued = valued
        self.default = default.split()
        """What it works on without operands."""


_TOOLS = {
    "autoflake": _Tool(_PYTHON, needs="-i --in-place"),
    "autopep8": _Tool(_PYTHON, needs="-i --in-place"),
    "biome": _Tool(_SCRIPTS + " .json .jsonc .css", needs="--write --fix --apply", default="."),
    "black": _Tool(_PYTHON, unless="-c --code", valued="-l -t -W -c --force-exclude"),
    "cargo fmt": _Tool(".rs", valued="-p --package", default="."),
    "clang-format": _Tool(".c .h .cc .cpp .hpp .m .proto", needs="-i", unless="-n"),
    "eslint": _Tool(_SCRIPTS, needs="--fix", valued="-c -f -o", default="."),
    "go fmt": _Tool(".go", unless="-n"),
    "gofmt": _Tool(".go", needs="-w", valued="-r"),
    "gofumpt": _Tool(".go", needs="-w"),
    "goimports": _Tool(".go", needs="-w", valued="-local"),
    "isort": _Tool(_PYTHON, unless="-c -d --stdout --show-files --show-config", valued="-l -w -p -s -m"),
    "markdownlint": _Tool(".md", needs="-f --fix", valued="-c -i"),
    "mdformat": _Tool(".md", valued="--wrap"),
    "prettier": _Tool(_WEB, needs="-w --write"),
    "pyupgrade": _Tool(_PYTHON),
    "rubocop": _Tool(
        ".rb", needs="-a -A -x --autocorrect --autocorrect-all", valued="-c --only", default="."
    ),
    "ruff check": _Tool(
        _PYTHON + " .ipynb", needs="--fix --fix-only --add-noqa", unless="--no-fix", valued="-o", default="."
    ),
    "ruff format": _Tool(_PYTHON + " .ipynb", default="."),
    "rustfmt": _Tool(".rs"),
    "shfmt": _Tool(".sh .bash", needs="-w --write", valued="-i -ln"),
    "sqlfluff fix": _Tool(".sql", valued="-d -r -e", default="."),
    "sqlfluff format": _Tool(".sql", valued="-d -r -e", default="."),
    "stylelint": _Tool(".css .scss .less", needs="--fix"),
    "terraform fmt": _Tool(".tf .tfvars", unless="-check", valued="-check", default="."),
    "yamlfmt": _Tool(".yaml .yml", unless="-dry -lint", valued="-dry -lint -conf"),
    "yapf": _Tool(_PYTHON, needs="-i --in-place"),
}
_WITH_SUBCOMMANDS = ("biome", "cargo", "go", "ruff", "sqlfluff", "terraform")


def _format(call: ProgramCall) -> None:
    args, name = list(call.args), call.name
    if name in _WITH_SUBCOMMANDS and (operands := CommandOptions(args, _VALUED).operands):
        args.remove(operands[0])
        name = name if name in _TOOLS else f"{name} {operands[0]}"
    tool = _TOOLS.get(name)
    if tool is None:
        call.unknown()
        return
    options = CommandOptions([word for word in args if word != "--"], f"{_VALUED} {tool.valued}")
    for word in options.values("-o --output-file") if name in ("eslint", "ruff check") else ():
        call.write(word)
    if options.has(f"{_ONLY_LOOKS} {tool.unless}") or (tool.needs and not options.has(tool.needs)):
        return
    excluded = [piece for value in options.values(_EXCLUDES) for piece in _alternatives(value)]
    excluded += [word[1:] for word in options.operands if word.startswith("!")]
    changes = _is_badly_laid_out if name in ("black", "ruff format") and not options.has("--config") else None
    for word in options.operands or tool.default:
        if word != "-" and not word.startswith("!"):
            operand = word.removesuffix("/...")
            is_there = call.kind(operand)
            for file in _files(call, operand, tool, excluded):
                may_change(call, file, operand if is_there else file, changes=changes)


def _is_badly_laid_out(path: str) -> bool:
    from pdks_covenant.shell.programs.python_layout import would_be_reformatted

    return would_be_reformatted(path)


def _alternatives(value: str) -> list[str]:
    """Return the names in a tool's globs or regex. The usual ones of both kinds are only lists of names."""
    pieces = value.replace("|", ",").replace("\\", "").split(",")
    return [piece.strip("()^$/ ").removeprefix("./").removesuffix("/**") for piece in pieces]


def _files(call: ProgramCall, word: str, tool: _Tool, excluded: list[str]) -> list[str]:
    kind, patterns = call.kind(word), []
    if not kind and (is_pattern(word) or "{" in word):
        patterns, word, kind = _own_globs(word), ".", FOLDER
    folder = call.path(word)
    if folder is None or kind != FOLDER:
        return [word] if folder is None or word.endswith(tool.suffixes) else []

    def skips(path: str) -> bool:
        whole = f"/{word}/{path}"
        return path.rpartition("/")[2] in _NEVER_ENTERED or any(
            matches(whole, "*/" + each) for each in excluded
        )

    found = [
        path for path, kind in call.disk.below(folder, skips) if kind == FILE and path.endswith(tool.suffixes)
    ]
    return [f"{word}/{path}" for path in found if not patterns or any(_fits(path, each) for each in patterns)]


def _own_globs(word: str) -> list[str]:
    """Return the patterns in a quoted glob, which the tool expands itself."""
    head, _, rest = word.removeprefix("./").partition("{")
    choices, _, tail = rest.partition("}")
    return [head + choice + tail for choice in choices.split(",")]


def _fits(path: str, pattern: str) -> bool:
    if "**" in pattern:
        return matches(path, pattern.replace("**/", "*"))
    return path.count("/") == pattern.count("/") and matches(path, pattern)


PROGRAMS = dict.fromkeys((name.split()[0] for name in _TOOLS), _format)
