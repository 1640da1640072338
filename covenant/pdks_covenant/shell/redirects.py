"""Apply a command's redirections."""

from __future__ import annotations

from pdks_covenant.shell.state import TERMINAL, Context, Stream
from pdks_covenant.shell.syntax.nodes import PROCESS
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.expansion import Expander
    from pdks_covenant.shell.findings import Write
    from pdks_covenant.shell.syntax.nodes import Redirect


class Redirection:
    """The open redirections of one command."""

    def __init__(self, redirects: list[Redirect], expander: Expander) -> None:
        self._expander = expander
        self._recorder = expander.shell.recorder
        self._opened: list[tuple[Write, str, Stream]] = []
        outer = expander.context
        self.context = Context(outer.stdin, outer.stdout, outer.decides_exit)
        for redirect in redirects:
            if ">" in redirect.operator:
                self._output(redirect)
            else:
                stdin = self._input(redirect)
                stdin.takes_listings = redirect.operator == "<"
                if redirect.descriptor in ("", "0"):
                    self.context.stdin = stdin

    def finish(self) -> None:
        for write, before, stream in self._opened:
            self._recorder.fill(write, before, stream.text)

    def _input(self, redirect: Redirect) -> Stream:
        expander, parts = self._expander, redirect.target.parts
        if len(parts) == 1 and parts[0].kind == PROCESS:
            return Stream(expander.shell.output_of(parts[0], expander.state, expander.context))
        text = expander.text(parts)
        if redirect.operator.startswith("<<"):
            return Stream(text + "\n" if redirect.operator == "<<<" else text)
        if text == "/dev/null":
            return Stream()
        path = self._recorder.disk.resolve(expander.state.cwd, text)
        return Stream(self._recorder.disk.text(path) if path else UNKNOWN, file=text)

    def _output(self, redirect: Redirect) -> None:
        operator, state = redirect.operator, self._expander.state
        targets = self._expander.arguments([redirect.target])
        if targets == ["/dev/stdout"] or (operator == ">&" and targets == ["1"]):
            return
        is_stdout = redirect.descriptor in ("", "1") and operator != "<>"
        stream = Stream("" if is_stdout else UNKNOWN)
        if is_stdout:
            self.context.stdout = stream
        # Bash refuses a target that expands to several words.
        if len(targets) != 1 or any(part.kind == PROCESS for part in redirect.target.parts):
            return
        stream.file = (
            TERMINAL if targets[0] in ("2" if operator == ">&" else "", "/dev/stderr") else targets[0]
        )
        if operator == ">&" and (targets[0].rstrip("-").isdigit() or targets[0] == "-"):
            return
        appends = operator.endswith(">>")
        if opened := self._recorder.write_text(state.cwd, targets[0], "redirect", appends=appends):
            self._opened.append((*opened, stream))
