"""The witness valve: a person's fresh token lifts blocks. It keeps no state."""

from __future__ import annotations

from functools import cached_property

from pdks_core.telemetry import timestamp
from pdks_covenant.language.values import BLANKS, as_text, is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.calls import Session


class Valve:
    def __init__(self, witness: dict[str, Any] | None, session: Session | None, now_ms: float) -> None:
        self._witness = witness
        self._session = session
        self._now_ms = now_ms

    def opens(self, *names: str) -> bool:
        """The bare token opens everything. `TOKEN: a, b` opens only the rules and paths that it names."""
        return any(
            self._now_ms <= ends and (only is None or not only.isdisjoint(names))
            for ends, only in self._grants
        )

    def why_shut(self) -> str | None:
        """Only where a person is there to hear it. It never quotes the token."""
        if self._session is None or not self._session.user_messages():
            return None
        if self._witness is None:
            return "no witness is configured, so only a person's edit of the config can lift this"
        ended = [ends for ends, _ in self._grants if 0 < ends < self._now_ms]
        minutes = as_text(self._witness["ttlMinutes"])
        how = "by sending the witness token as the first line of a message"
        expiry = f"; the last witness expired at {timestamp(max(ended))}" if ended else ""
        return f"a person can open this for {minutes} minutes, {how}{expiry}"

    @cached_property
    def _grants(self) -> list[tuple[float, set[str] | None]]:
        if self._witness is None or self._session is None:
            return []
        token, grants = self._witness["token"].strip(BLANKS), []
        for message in self._session.user_messages():
            if not isinstance(message, dict) or not isinstance(message.get("text"), str):
                continue
            line, sent = message["text"].partition("\n")[0].strip(BLANKS), message.get("timestampMs", "")
            if is_number(sent) and sent <= self._now_ms and (line == token or line.startswith(f"{token}:")):
                names = {name.strip(BLANKS) for name in line[len(token) + 1 :].split(",")}
                grants.append((sent + self._witness["ttlMinutes"] * 60_000, None if line == token else names))
        return grants
