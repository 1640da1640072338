"""Let a person's fresh token override the blocks that it names, or the one that it answers."""

from __future__ import annotations

from functools import cached_property

from pdks_core.telemetry import timestamp
from pdks_covenant.rules.values import BLANKS, as_text, is_number
from pdks_covenant.rulings import BUILT_IN, SHELL_MOD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.calls import AgentSession
    from pdks_covenant.policy_types import WitnessData
    from pdks_covenant.rulings import Ruling

    Target = tuple[str, str]
    """One thing that can be allowed: a rule, and the path or event that it was applied to."""

PROTECTION = "protectedPaths"


class WitnessOverride:
    """Decides which blocks the person's tokens override, and remembers its answers."""

    def __init__(
        self,
        witness: WitnessData | None,
        session: AgentSession | None,
        now_ms: float,
        blocked_before: Callable[[list[float], int], set[Target]] | None = None,
    ) -> None:
        """Prepare to read the session's tokens.

        `blocked_before` says what a bare token answers, from the times of those up to it and its position. A
        caller that keeps no record of its blocks gives none, and then a bare token opens everything.
        """
        self._witness = witness
        self._session = session
        self._now_ms = now_ms
        self._blocked_before = blocked_before
        self.lifted: list[Ruling] = []
        self.refused: list[Ruling] = []

    def lifts(self, ruling: Ruling) -> bool:
        """Return whether a person allows all that the ruling blocks, and note the answer."""
        names = {ruling.label, ruling.subject}
        is_open = all(self._opens(target, names, self._now_ms) for target in targets_of(ruling))
        (self.lifted if is_open else self.refused).append(ruling)
        return is_open

    def opens_path(self, entry: str, path: str, since_ms: float) -> bool:
        """Return whether a person has allowed a change of this protected path at any moment since then."""
        return self._opens((PROTECTION, path), {SHELL_MOD, entry}, since_ms)

    def why_shut(self) -> str | None:
        """Return why no override applies, if a person is there to hear it. It never quotes the token."""
        if self._session is None or not self._session.user_messages():
            return None
        if self._witness is None:
            return "no witness is configured, so only a person's edit of the config can lift this"
        minutes = as_text(self._witness["ttlMinutes"])
        how = "by sending the witness token as the first line of a message"
        return f"a person can open this for {minutes} minutes, {how}{self.expiry()}"

    def expiry(self) -> str:
        ended = [self._end_of(sent) for sent, _, _ in self._tokens if 0 < self._end_of(sent) < self._now_ms]
        return f"; the last witness expired at {timestamp(max(ended))}" if ended else ""

    @property
    def bare_tokens(self) -> list[float]:
        return [sent for sent, named, _ in self._tokens if named is None]

    def _opens(self, target: Target, names: set[str], at_ms: float) -> bool:
        rule, path = target
        bare = []
        for sent, named, position in self._tokens:
            if named is None:
                bare.append(sent)
            if at_ms > self._end_of(sent):
                continue
            if named is not None:
                is_below = rule == PROTECTION and any(_covers(name, path) for name in named)
                is_open = is_below or not named.isdisjoint(names)
            elif self._blocked_before is None:
                is_open = True
            else:
                blocked = self._blocked_before(bare, position)
                is_open = any(it == rule and _covers(place, path) for it, place in blocked)
            if is_open:
                return True
        return False

    def _end_of(self, sent: float) -> float:
        return sent + (self._witness["ttlMinutes"] * 60_000 if self._witness else 0)

    @cached_property
    def _tokens(self) -> list[tuple[float, set[str] | None, int]]:
        """Return, for each token, when it was sent, what it names, and how many messages came before it."""
        if self._witness is None or self._session is None:
            return []
        token, found = self._witness["token"].strip(BLANKS), []
        for position, message in enumerate(self._session.user_messages()):
            if not isinstance(message, dict) or not isinstance(message.get("text"), str):
                continue
            line, sent = message["text"].partition("\n")[0].strip(BLANKS), message.get("timestampMs", "")
            if is_number(sent) and sent <= self._now_ms and (line == token or line.startswith(f"{token}:")):
                names = {name.strip(BLANKS) for name in line[len(token) + 1 :].split(",")}
                found.append((sent, None if line == token else names, position))
        return found


def targets_of(ruling: Ruling) -> set[Target]:
    """Return what a person must allow. A protected path is the same thing whichever tool would change it."""
    rule = PROTECTION if ruling.label in BUILT_IN else ruling.label
    return {(rule, path) for path in ruling.paths or [ruling.subject]}


def _covers(name: str, path: str) -> bool:
    return bool(name) and f"{path}/".startswith(f"{name.rstrip('/')}/")
