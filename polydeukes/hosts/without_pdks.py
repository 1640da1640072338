"""Write what a registered command does, in POSIX sh alone, for a person who has no pdks."""

import json
import re
import shlex
from collections.abc import Mapping

SOURCE = r"git\+(?:https://|ssh://(?:[\w.-]+@)?)[\w.-]+(?::\d+)?/[\w./~%+@-]*\w"
"""Where to install pdks from. It goes into a committed shell line, so it has no password or quote."""

PASS_IF_MISSING = "case $? in 127) ;; 2) exit 2;; *) exit 1;; esac"

# One command, as JSON spells it, with no redirect, pipe, expansion or long option.
_PLAIN_READ = "|".join(
    (
        r"""(cat|head|tail|ls|pwd|wc|nl|grep|rg|rg --files)( ([[:alnum:] ./_*,:']|[\]"|-[[:alnum:]])*)?""",
        r"""(sed -n '?[0-9,]+p'?|find) ([[:alnum:] ./_*']|[\]"|[[:alnum:]]-|-(name|type|maxdepth) )*""",
    )
)


def is_a_read(readers: str = "", *, key: str = "tool_name", through_shell: bool = True) -> str:
    """Return a test of the payload on stdin: it calls one of these tools, or runs one reading command."""
    # With the next key, as an argument may be called `tool_name` too.
    calls = [f'({"|".join(readers.split())})", *"tool'] if readers else []
    if through_shell:
        calls.append(f'Bash".*"command": *"({_PLAIN_READ})"')
    pattern = f'"{key}": *"({"|".join(calls)})'
    return f"grep -Eq {shlex.quote(pattern)}"


def pass_reads(test: str, refusal: Mapping[str, str] | str, allowance: Mapping[str, str]) -> str:
    """Return what follows a failed gate: keep its block, let a read through, or block and say why."""
    refuse = f'echo "{refusal}" >&2' if isinstance(refusal, str) else _echo_json(refusal)
    allow = f"{_echo_json(allowance)} && exit 0" if allowance else "exit 0"
    return f"{{ [ $? = 2 ] && exit 2; {test} && {allow}; {refuse}; exit 2; }}"


def reason(source: str) -> str:
    # With an "if", because Claude Code quotes the whole command to the model on every block.
    return f"If pdks is missing or crashed, only reads work. Ask the user to reinstall it: {_how(source)}"


def tell_the_person(notice: Mapping[str, str] | str) -> str:
    """Return what follows a failed start of a session."""
    return f'{{ echo "{notice}" >&2; exit 1; }}' if isinstance(notice, str) else _echo_json(notice)


def warning(source: str) -> str:
    return (
        "This project checks agents with Polydeukes, and its program pdks is missing or crashed. "
        f"Until you install it, the agent can only read: {_how(source)}"
    )


def source_in(text: str) -> str:
    """Return the source that a registration names; nothing if it names none."""
    found = re.search(f"pipx install ({SOURCE})", text, re.ASCII)
    return found[1] if found else ""


def _how(source: str) -> str:
    if source:
        return f"pipx install {source}"
    return "pipx install . in a clone of Polydeukes (it is not on PyPI)"


def _echo_json(data: Mapping[str, str]) -> str:
    return f"echo {shlex.quote(json.dumps(data))}"
