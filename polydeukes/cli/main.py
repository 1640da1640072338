"""Start `pdks`, and turn every failure into a message and an exit status."""

from __future__ import annotations

import gc
import io
import os
import sys

_UNUSABLE, _INTERRUPTED = 2, 130


def start() -> None:
    """Run the installed command. A hook skips the interpreter's teardown, which takes as long as judging."""
    # At its usual pace, the collector spends a tenth of a run on objects that stay to the end.
    gc.set_threshold(100_000)
    if sys.argv[1:2] in (["hook"], ["githook"]):
        from polydeukes.cli import quick_imports

        quick_imports.install()
    try:
        return main()
    except SystemExit as end:
        if sys.argv[1:2] not in (["hook"], ["githook"]):
            gc.freeze()
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(end.code if isinstance(end.code, int) else _UNUSABLE)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Programs read our pipes as UTF-8, whatever the locale.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        sys.exit(_run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_UNUSABLE)
    except Exception as error:
        from pdks_core.text import for_log
        from polydeukes.failures import explain

        # Python's own status for a crash is 1, which here would mean "refuted".
        print(for_log(f"pdks: {explain(error)}"), file=sys.stderr)
        sys.exit(_UNUSABLE)


def _run(words: list[str]) -> int:
    if words[:1] == ["hook"]:
        from polydeukes.cli import hook

        return hook.run(words[1:])
    if words[:1] == ["githook"]:
        from polydeukes.cli import githook

        return githook.run(words[1:])
    if words[:2] == ["covenant", "check"]:
        from polydeukes.cli import check

        return check.run(words[2:])
    if words[:1] == ["docs"]:
        from polydeukes.cli import docs

        return docs.run(words[1:])
    if words[:2] == ["memory", "search"]:
        from polydeukes.cli import memory_search

        if request := memory_search.read_request(words[2:]):
            return memory_search.run(request)
    from polydeukes.cli import commands

    return commands.run()
