"""Find the handler of a program. A module loads only when a line names one of its programs."""

from __future__ import annotations

from pdks_covenant.shell.unknowns import is_known
from pdks_covenant.shell.wrappers import is_python

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.shell.call import ProgramCall

    Handler = Callable[[ProgramCall], None]

# Each module has a table `PROGRAMS` with these names.
MODULES = {
    "archives": "bunzip2 bzip2 gunzip gzip tar unxz unzip unzstd xz zip zstd",
    "awk": "awk gawk mawk",
    "builtins": ": break cd continue exec exit false popd pushd pwd return set shift shopt true",
    "conditions": "[ [[ test",
    "copying": "cp install ln mv",
    "editors": "ed ex nvim vi vim",
    "files": "dd mkdir mkfifo mktemp rm rmdir shred touch trash truncate unlink",
    "filters": "cut egrep fgrep grep head sort tail tr uniq",
    "find": "find",
    "formatters": (
        "autoflake autopep8 biome black cargo clang-format eslint go gofmt gofumpt goimports isort "
        "markdownlint mdformat prettier pyupgrade rubocop ruff rustfmt shfmt sqlfluff stylelint terraform "
        "yamlfmt yapf"
    ),
    "git": "git",
    "listings": "basename dirname ls readlink realpath seq",
    "node_code": "node nodejs",
    "outputs": (
        "base64 cc clang curl dos2unix g++ gcc iconv json.tool openssl pandoc sd shuf split sqlite3 tree "
        "unix2dos wget xxd yq"
    ),
    "patches": "apply_patch patch",
    "perl": "perl ruby",
    "permissions": "chattr chgrp chmod chown",
    "printing": "cat echo printf sponge tee",
    "python": "python",
    "rename": "rename",
    "rsync": "rsync",
    "sed": "gsed sed",
    "shells": ". bash dash eval ksh sh source trap zsh",
    "variables": "declare export getopts let local mapfile read readarray readonly typeset unset",
    "xargs": "xargs",
}
_READERS = (
    " alias bat bc cal cksum clear cloc cmp column comm command date df diff dig du env expand expr file fmt"
    " fold free getconf groups hash help hexdump history hostname id jobs join jq kill less locale lsof man"
    " md5 md5sum more nl nproc od paste pgrep ping printenv ps rev rg sha1sum sha256sum sha512sum shasum"
    " shellcheck sleep ss stat strings sync tac type ulimit umask uname uptime wait wc whereis which who"
    " whoami yamllint yes zcat zgrep zipinfo "
)


def handler_of(name: str, typed: str) -> Handler:
    # `./install` is the project's own script, whereas `.venv/bin/black` is the tool.
    is_own = "/" in typed and not typed.rpartition("/")[0].endswith(("bin", "Scripts"))
    if name and " " not in name and is_known(name) and not is_own:
        name = "python" if is_python(name) else name
        if f" {name} " in _READERS:
            return _only_reads
        for module, names in MODULES.items():
            if f" {name} " in f" {names} ":
                handler: Handler = __import__(f"{__name__}.{module}", fromlist=["PROGRAMS"]).PROGRAMS[name]
                return handler
    return _unknown_program


def _only_reads(call: ProgramCall) -> None:
    pass


def _unknown_program(call: ProgramCall) -> None:
    if "/" in call.unwrapped.program and is_known(call.read(call.unwrapped.program)):
        from pdks_covenant.shell.programs.shells import run_written_script

        run_written_script(call)
    elif call.args not in (["--version"], ["--help"]):
        call.unknown()
