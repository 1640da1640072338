"""Look through programs that only start another program."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions

_UV = (
    "-p --python --with --with-editable --with-requirements --from --project --directory --package "
    "--extra --group --only-group --no-group --env-file --index --index-url --extra-index-url "
    "--config-file --cache-dir"
)
_NPM = "-p --package -w --workspace --prefix"
_CONDA = "-n --name -p --prefix --cwd"
_GIT = "-C -c --git-dir --work-tree --namespace --config-env"

# Name: (options that take a value, operands before the command, options that change folder).
_WRAPPERS = {
    "builtin": ("", 0, ""),
    "bundle exec": ("", 0, ""),
    "bunx": (_NPM, 0, ""),
    "busybox": ("", 0, ""),
    "caffeinate": ("-t -w", 0, ""),
    "chronic": ("", 0, ""),
    "command": ("", 0, ""),
    "conda run": (_CONDA, 0, "--cwd"),
    "doas": ("-u -C", 0, ""),
    "env": ("-u --unset -C --chdir -S --split-string", 0, "-C --chdir"),
    "exec": ("-a", 0, ""),
    "flock": ("-w --timeout -E --conflict-exit-code", 1, ""),
    "gtimeout": ("-s --signal -k --kill-after", 1, ""),
    "hatch run": ("", 0, ""),
    "ionice": ("-c --class -n --classdata", 0, ""),
    "nice": ("-n --adjustment", 0, ""),
    "nohup": ("", 0, ""),
    "npm exec": (_NPM, 0, ""),
    "npx": (_NPM, 0, ""),
    "pdm run": ("-p --project", 0, ""),
    "pipenv run": ("", 0, ""),
    "pipx run": ("--spec --python", 0, ""),
    "pnpm dlx": (_NPM, 0, ""),
    "pnpm exec": ("", 0, ""),
    "poetry run": ("", 0, ""),
    "rye run": ("", 0, ""),
    "setsid": ("", 0, ""),
    "stdbuf": ("-i -o -e --input --output --error", 0, ""),
    "sudo": ("-u --user -g --group -p --prompt -C -D --chdir -h --host -r -t -T -U", 0, "-D --chdir"),
    "taskset": ("", 1, ""),
    "time": ("-f --format -o --output", 0, ""),
    "timeout": ("-s --signal -k --kill-after", 1, ""),
    "unbuffer": ("", 0, ""),
    "uv run": (_UV, 0, "--directory"),
    "uv tool run": (_UV, 0, "--directory"),
    "uvx": (_UV, 0, "--directory"),
    "watch": ("-n --interval", 0, ""),
    "xvfb-run": ("-n -s -e -f -p --server-args", 0, ""),
    "yarn dlx": (_NPM, 0, ""),
    "yarn exec": ("", 0, ""),
}
# Any other word after `yarn` may be one of the project's scripts.
_NODE_TOOLS = ("biome", "eslint", "prettier", "stylelint")
_VERSIONED = ("bunx", "npx", "npm exec", "pnpm dlx", "uvx", "uv tool run", "yarn dlx")


def program_name(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def is_python(name: str) -> bool:
    return name.rstrip("0123456789.") in ("python", "pypy", "py")


class Unwrapped:
    """A command without its wrappers, and what they set for it."""

    def __init__(self, words: list[str]) -> None:
        self.layers = [words]
        """The words before and after each wrapper comes off."""
        self.wrappers: list[str] = []
        self.folders: list[str] = []
        self.environment: dict[str, str] = {}
        self.outputs: list[str] = []
        self.git_options = CommandOptions([])
        while len(self.wrappers) < 16 and (inner := self._inner(self.layers[-1])):
            self.layers.append(inner)
        self._read_last_layer()

    def replace(self, words: list[str]) -> None:
        """Go on with the words that an alias stands for."""
        self.layers.append(words)
        self._read_last_layer()

    def _read_last_layer(self) -> None:
        self.program = self.layers[-1][0]
        """As typed, with its folders."""
        self.words = [program_name(self.program), *self.layers[-1][1:]]
        if self.words[0] == "git":
            options = CommandOptions(self.words[1:], _GIT, in_front=True)
            if options.operands:
                self.words = ["git", *options.operands]
                self.git_options.given += options.given
                self.folders += options.values("-C")
        self.layers.append(self.words)

    def _inner(self, words: list[str]) -> list[str]:
        name = program_name(words[0])
        if is_python(name):
            return self._module(words)
        if name in ("bun", "pnpm", "yarn") and "".join(words[1:2]) in _NODE_TOOLS:
            self.wrappers.append(name)
            return words[1:]
        for size in (1, 2, 3):
            wrapper = " ".join([name, *words[1:size]])
            if wrapper in _WRAPPERS:
                inner = self._command(wrapper, words[size:])
                self.wrappers += [wrapper] if inner else []
                return inner
        return []

    def _module(self, words: list[str]) -> list[str]:
        at = 1
        while at < len(words) and words[at].startswith("-") and words[at] not in ("-", "-c", "-m"):
            at += 2 if words[at] in ("-W", "-X") else 1
        if words[at : at + 1] != ["-m"]:
            return []
        self.wrappers.append("python -m")
        return words[at + 1 :]

    def _command(self, wrapper: str, args: list[str]) -> list[str]:
        valued, skipped, changes_folder = _WRAPPERS[wrapper]
        options = CommandOptions(args, valued, in_front=True)
        if wrapper == "command" and options.has("-v -V"):
            return []
        inner = options.operands[skipped:]
        self.folders += options.values(changes_folder)
        if wrapper == "time":
            self.outputs += options.values("-o --output")
        if wrapper == "env":
            inner = options.value("-S --split-string").split() + inner[inner[:1] == ["-"] :]
        while inner and "=" in inner[0] and inner[0].partition("=")[0].isidentifier():
            name, _, self.environment[name] = inner.pop(0).partition("=")
        if wrapper == "flock" and inner[:1] == ["-c"]:
            return ["sh", *inner]
        if wrapper in _VERSIONED and inner:
            inner[0] = inner[0][:1] + inner[0][1:].partition("@")[0]
        return inner
