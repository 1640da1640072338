"""Model the library calls that change files."""

from __future__ import annotations

from pdks_covenant.shell.disk import FOLDER
from pdks_covenant.shell.findings import ATTRIBUTES
from pdks_covenant.shell.programs.python_code.values import text_of
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

PATH_METHODS = {
    "chmod": "os.chmod",
    "mkdir": "os.mkdir",
    "open": "open",
    "rename": "os.rename",
    "replace": "os.rename",
    "rmdir": "os.rmdir",
    "symlink_to": "write",
    "touch": "touch",
    "unlink": "os.unlink",
    "write_bytes": "write",
    "write_text": "write",
}
_OPENERS = ("open", "io.open", "codecs.open", "gzip.open", "zipfile.ZipFile", "tarfile.open")
_MOVERS = ("os.rename", "os.renames", "os.replace", "shutil.move")
_COPIERS = ("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree")
_BEYOND_US = (
    "eval",
    "exec",
    "getattr",
    "__import__",
    "os.open",
    "os.exec",
    "os.spawn",
    "shutil.unpack",
    "shutil.make",
)


def apply_effect(call: ProgramCall, name: str, args: list[object], keywords: dict[str, object]) -> None:
    first = text_of(args[0] if args else keywords.get("file", keywords.get("path", keywords.get("src"))))
    second = (
        args[1]
        if len(args) > 1
        else keywords.get("mode", keywords.get("dst", "r" if name in _OPENERS else None))
    )
    if name in _OPENERS:
        if text_of(second) == UNKNOWN:
            call.unknown()
        elif set(text_of(second).partition(":")[0]) & set("wax+"):
            call.write(first)
    elif name in _MOVERS or name in _COPIERS:
        _transfer(call, name, first, text_of(second))
    elif name.startswith("subprocess.") or name in ("os.system", "os.popen"):
        _command(call, args[0] if args else keywords.get("args"), keywords)
    elif name in ("fileinput.input", "fileinput.FileInput"):
        files = args[0] if args else keywords.get("files")
        for value in (files if isinstance(files, list) else [files]) if keywords.get("inplace") else ():
            call.change(text_of(value))
    elif name == "os.chdir":
        call.cwd = call.path(first)
    elif name.startswith(_BEYOND_US):
        call.unknown()
    else:
        _on_one_path(call, name, text_of(second) if name in ("os.symlink", "os.link") else first)


def _on_one_path(call: ProgramCall, name: str, word: str) -> None:
    from pdks_covenant.shell.programs import files

    if name in ("write", "os.truncate", "os.symlink", "os.link"):
        call.write(word)
    elif name in ("os.remove", "os.unlink", "shutil.rmtree"):
        call.remove(word, recursive=name == "shutil.rmtree")
    elif name in ("os.chmod", "os.chown"):
        call.change(word, ATTRIBUTES)
    elif name in ("os.mkdir", "os.makedirs"):
        files.make_folders(call, word)
    elif name in ("os.rmdir", "os.removedirs"):
        files.remove_if_empty(call, word)
    elif name == "touch":
        files.touch(call, word)


def _transfer(call: ProgramCall, name: str, source: str, target: str) -> None:
    from pdks_covenant.shell.programs.copying import copy, move

    if name in ("shutil.copy", "shutil.copy2", "shutil.move") and call.kind(target) == FOLDER:
        target += "/" + source.rstrip("/").rpartition("/")[2]
    (move if name in _MOVERS else copy)(call, source, target)


def _command(call: ProgramCall, command: object, keywords: dict[str, object]) -> None:
    words = (
        [text_of(word) for word in command] if isinstance(command, list) else ["sh", "-c", text_of(command)]
    )
    if words:
        call.run(words, call.path(text_of(keywords.get("cwd", "."))))
