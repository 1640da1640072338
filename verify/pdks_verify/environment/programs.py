"""Show the sandbox the outside programs that a configured command names."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pdks_verify.environment.checkout import Checkout
from pdks_verify.environment.needs import SYSTEM_PATH, Needs, combine, find_program, link_chain, stamp
from pdks_verify.environment.toolchain import Toolchain
from pdks_verify.sandbox.shell import words

_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?")
_INTERPRETERS = ("sh", "bash", "zsh", "node", "ruby", "perl")
_OPERATOR = re.compile(r"[;&|(]+|env|exec|time|nice")
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)


def program_words(command: str) -> Iterator[str]:
    """Return the words that stand where a shell expects a program."""
    expected = True
    for word in words(command.replace("\n", " ; ")):
        if _OPERATOR.fullmatch(word):
            expected = True
        elif expected and not _ASSIGNMENT.fullmatch(word):
            expected = False
            yield word


def scripts_run_by(command: str) -> list[str]:
    """Return the paths that a command executes, itself or through an interpreter; not those it is given."""
    all_words, found = words(command.replace("\n", " ; ")), []
    for program in program_words(command):
        found.append(program)
        if is_python(program) or os.path.basename(program) in _INTERPRETERS:
            rest = all_words[all_words.index(program) + 1 :]
            script = next((word for word in rest if not word.startswith("-")), "")
            module = script.replace(".", "/")
            found += [f"{module}.py", f"{module}/__main__.py"] if rest[:1] == ["-m"] else [script]
    return [os.path.normpath(word) for word in found if word]


def is_python(word: str) -> bool:
    return _PYTHON.fullmatch(os.path.basename(word)) is not None


def command_needs(command: str, checkout: Checkout, known: Needs, toolchains: Sequence[Toolchain]) -> Needs:
    """Return what the sandbox must show for the programs that the command names.

    `known` is what the sandbox has anyway; a program on its PATH is left as it is.
    """
    found = []
    for word in program_words(command):
        if "/" in word:
            program: Path | None = Path(os.path.normpath(checkout.root / word))
        elif any((folder / word).exists() for folder in known.path):
            continue
        else:
            program = find_program(word)
        if program and program.is_file() and not checkout.is_untrusted(program):
            found.append(_program_needs(program, checkout, toolchains))
    return combine(found)


def _program_needs(program: Path, checkout: Checkout, toolchains: Sequence[Toolchain]) -> Needs:
    def as_interpreter(path: Path) -> Needs | None:
        return next(filter(None, (it.needs_of_interpreter(path, checkout) for it in toolchains)), None)

    if needs := as_interpreter(program):
        return needs
    path = () if program.parent in SYSTEM_PATH else (program.parent,)
    own = Needs(path, tuple(link_chain(program)), fingerprint=(stamp(program.resolve()),))
    interpreter = _interpreter_of(program)
    if os.path.isabs(interpreter) and (needs := as_interpreter(Path(interpreter))):
        return combine([own, needs])
    return own


def _interpreter_of(program: Path) -> str:
    try:
        with program.open("rb") as file:
            first = file.readline(500)
    except OSError:
        return ""
    return os.fsdecode(next(iter(first[2:].split()), b"")) if first.startswith(b"#!") else ""
