"""Mask the passwords that a command line or a tool's arguments give, by where they stand, not by their form.

The rest of the line stays as it is and still parses, since rules about a session's history match it.
"""

from __future__ import annotations

import os
import re

from pdks_core.masking import MASK, could_be_secret
from pdks_core.shell_words import commands_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from pdks_core.shell_words import Span, SplitWord

_DEEPEST_QUOTING = 4

_SECRET_ENDINGS = ("password", "passwd", "passphrase", "token", "secret", "apikey", "sshpass", "storepass")
_SECRET_LAST_WORDS = {
    "pass",
    "pw",
    "auth",
    "authorization",
    "cookie",
    "credentials",
    "otp",
    "passin",
    "passout",
}
_SECRET_AFTER_A_WORD = {"key", "pwd", "pat"}
_HARMLESS_FIRST_WORDS = {"no", "with", "ask", "use", "skip", "max", "cache", "sort", "primary", "public"}
_HARMLESS_LAST_WORDS = {
    *("file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "env", "stdin", "fd", "helper"),
    *("length", "limit", "count", "budget", "ttl", "timeout", "mode", "method", "policy", "required"),
}
_NO_SECRET = r"(?s)|[01]|true|false|yes|no|none|null|\$|\$[({].*|`.*|id=.*|\[redacted\]"
_VARIABLE = r"\$\{?([A-Z_][A-Z_\d]*|[a-z_]+|\d)\}?"

_ATTACHED_ONLY = ("mysql", "mysqldump", "mysqladmin", "mysqlimport", "mariadb", "mariadb-dump", "7z", "7za")
_LOG_IN = ("docker", "podman", "nerdctl", "buildah", "skopeo", "helm", "oras", "az", "oc", "cf")
_PASSWORD_OPTION = {
    **dict.fromkeys((*_ATTACHED_ONLY, *_LOG_IN), "-p"),
    **dict.fromkeys(("sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "twine"), "-p"),
    **dict.fromkeys(("sqlcmd", "zip", "unzip", "mosquitto_pub", "mosquitto_sub"), "-P"),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify"), "-w"),
    **dict.fromkeys(("redis-cli", "valkey-cli", "http"), "-a"),
    "openssl": "-k",
    "curl": "-b",
    **dict.fromkeys(("ssh", "scp", "sftp", "rsync", "git", "sort"), ""),
}
_READS_A_PASSWORD = {"--password-stdin", "--with-token", "--passphrase-fd", "chpasswd"}
_IN_ANY_TEXT = (
    r"://[^\s/:@'\"]{0,200}:(?P<value>[^\s/'\"]{1,500})@",
    r"https?://(?P<value>[\w-]{20,500}+)@",
    r"(?i)(?:authorization|cookie|-(?:api-?)?key|-token|-secret|-auth): *+"
    r"(?:(?:bearer|basic|token|apikey) ++)?+(?P<value>[^\s'\"\\;&|)]++(?:; ?[\w-]++=[^\s'\"\\;]*+)*+)",
    r"(?:(?i:identified by)|PASSWORD|(?i:with password)) '(?P<value>[^'\n]*+)'",
)
# Any other quoted text is passed over, and searched once it is without its quotes.
_QUOTED_PAIR = (
    r"""(?P<quote>["'])(?P<name>[\w.-]++)(?P=quote) *+: *+(?P=quote)"""
    r"""(?P<value>(?:(?!(?P=quote))[^\\\n]|\\.)*+)(?P=quote)|'[^']*+'|"(?:[^"\\]|\\[\s\S])*+"|\\."""
)
# No line without one of these holds a password that we would find, and most lines have none.
_SIGNS = (
    *("pass", "pw", "token", "secret", "key", "auth", "cookie", "credentials", "otp", "_pat", "identified"),
    *("@", "-u", "curl", "login", "sudo", "sql", "maria", "7z", "mongo", "twine", "zip", "mosquitto", "ldap"),
    *("-cli", "http ", "openssl"),
)


def without_passwords(line: str) -> str:
    pieces, at = [], 0
    for start, end in _spans(line):
        pieces += [line[at:start], MASK]
        at = end
    return "".join([*pieces, line[at:]])


def passwords_in(line: str) -> list[str]:
    return [line[start:end] for start, end in _spans(line)]


def data_without_passwords(data: Any) -> Any:
    """Mask a tool's arguments: a value by its key, a text as a command line, a list as one's words."""
    if isinstance(data, str):
        return without_passwords(data)
    if isinstance(data, dict):
        return {
            key: MASK if _is_secret_field(key, value) else data_without_passwords(value)
            for key, value in data.items()
        }
    if isinstance(data, list) and data and all(isinstance(item, str) for item in data):
        import shlex

        return [word.text for words, _ in commands_in(without_passwords(shlex.join(data))) for word in words]
    return list(map(data_without_passwords, data)) if isinstance(data, list) else data


def _has_a_sign(text: str) -> bool:
    return any(map(text.lower().__contains__, _SIGNS))


def _is_secret_field(key: str, value: object) -> bool:
    return isinstance(value, str | int) and _names_a_secret(key) and _may_be_secret(str(value))


def _names_a_secret(name: str) -> bool:
    if not _has_a_sign(name):
        return False
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if not words or words[0] in _HARMLESS_FIRST_WORDS or words[-1] in _HARMLESS_LAST_WORDS:
        return False
    return (
        any(word.endswith(_SECRET_ENDINGS) for word in words)
        or words[-1] in _SECRET_LAST_WORDS
        or (len(words) > 1 and words[-1] in _SECRET_AFTER_A_WORD)
    )


def _is_a_key_file(name: str, value: str) -> bool:
    is_path = value.startswith(("./", "~/")) or (value.startswith("/") and not could_be_secret(value))
    return is_path and name.lower().endswith(("key", "credentials"))


def _may_be_secret(value: str) -> bool:
    return not (re.fullmatch(_NO_SECRET, value.lower()) or re.fullmatch(_VARIABLE, value))


def _spans(line: str) -> list[Span]:
    """Return where the passwords are, in order and without overlaps."""
    if not _has_a_sign(line):
        return []
    search = _Search()
    found = list(search.in_text(line))
    if search.variables:
        found += search.in_text(line)
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


class _Search:
    def __init__(self) -> None:
        self.variables: set[str] = set()
        """Those that stood for a password. What the line assigns to them is one."""

    def in_text(self, text: str, depth: int = 0) -> Iterator[Span]:
        matches = [it for it in re.finditer(_QUOTED_PAIR, text) if _names_a_secret(it["name"] or "")]
        matches += [it for pattern in _IN_ANY_TEXT for it in re.finditer(pattern, text)]
        yield from (match.span("value") for match in matches if self._takes(match["value"]))
        commands = list(commands_in(text))
        suspects = [
            words
            for words, _ in commands
            if self.variables or _has_a_sign(" ".join(it.written for it in words))
        ]
        found = [*_given_on_stdin(commands), *(it for words in suspects for it in _given_as_words(words))]
        for word, start in found:
            if self._takes(word.text[start:]):
                yield from word.spans_of(start, len(word.text))
        for words in suspects:
            yield from self._within_words(words, depth)

    def _within_words(self, words: list[SplitWord], depth: int) -> Iterator[Span]:
        runs_scripts, before = any(word.text in ("ssh", "eval") for word in words), ""
        for word in words:
            is_script = " " in word.text and (runs_scripts or re.fullmatch(r"-[a-z]*c", before))
            spans = [] if is_script and word.written[0] in "'\"" else list(self._assigned(word.text))
            if word.is_quoted and depth < _DEEPEST_QUOTING and (self.variables or _has_a_sign(word.text)):
                spans += self.in_text(word.text, depth + 1)
            yield from (each for span in spans for each in word.spans_of(*span))
            before = word.text

    def _assigned(self, text: str) -> Iterator[Span]:
        """Find `NAME=value` in one word: an assignment, an option, or a field of a form or a query."""
        end = 0
        for match in (
            re.finditer(r"(?<![\w.-])([\w.-]++)=(?!=)", text.partition(" ")[0]) if "=" in text else ()
        ):
            name, start = match[1], match.end()
            if start > end and (name in self.variables or _names_a_secret(name)):
                is_whole = match.start() == 0 and (name.isupper() or name.startswith("-"))
                field = None if is_whole else re.compile(r"[&;, ] ?[\w.-]++=").search(text, start)
                end = field.start() if field else len(text)
                if not _is_a_key_file(name, text[start:end]) and self._takes(text[start:end]):
                    yield start, end

    def _takes(self, value: str) -> bool:
        if variable := re.fullmatch(_VARIABLE, value):
            self.variables.add(variable[1])
        return _may_be_secret(value)


def _given_as_words(words: list[SplitWord]) -> Iterator[tuple[SplitWord, int]]:
    """Yield each word that ends in a password by the words before it, and where in it the password starts."""
    texts, program = [word.text for word in words], ""
    logs_in, sets_a_secret = "login" in texts, texts[:3] == ["gh", "secret", "set"]
    for at, word in enumerate(words):
        text, before = word.text, texts[at - 1] if at else ""
        option = "" if program in _LOG_IN and not logs_in else _PASSWORD_OPTION.get(program, "")
        follows_option = option and before == option and program not in _ATTACHED_ONLY and text[:1] != "-"
        if follows_option or _follows_its_name(words, at) or (sets_a_secret and before in ("-b", "--body")):
            yield word, 0
        elif option and text.startswith(option) and not re.fullmatch(r"-p[\d.]+:[\d:]+", text):
            yield word, len(option)
        elif user := _user_before_password(program, before, text):
            yield word, len(user)
        elif os.path.basename(text) in _PASSWORD_OPTION:
            program = os.path.basename(text)


def _follows_its_name(words: list[SplitWord], at: int) -> bool:
    """Return whether the word follows a secret's name.

    Examples are `--token X`, `config set token X`, `token = "X"`, and a line of YAML.
    """
    earlier, name = ["", "", *(word.text for word in words[max(at - 2, 0) : at])][-2:]
    if words[at].text.startswith(("-", "<<")):
        return False
    if name == "=":
        return words[at].is_quoted and _names_a_secret(earlier)
    is_yaml = len(words) == 2 and name.endswith(":") and name != "auth:"
    is_option = name.startswith("-") and "=" not in name
    return (is_yaml or is_option or (earlier == "set" and "=" not in name)) and _names_a_secret(name)


def _user_before_password(program: str, before: str, text: str) -> str:
    """Return the `name:` of `-u name:password`, with the option if that is in the same word."""
    are_ids = program != "curl" and re.fullmatch(r"(-u|--user=)?\d+:\d+", text)
    if program not in ("", "curl") or ":" not in text or "://" in text or are_ids:
        return ""
    follows_option = re.fullmatch(r"-[a-zA-Z]{0,8}u|-U|--(proxy-)?user", before)
    found = re.match(r"[^\s:/]*+:" if follows_option else r"(-u|--(proxy-)?user=)[^\s:/]*+:", text)
    return found[0] if found else ""


def _given_on_stdin(commands: list[tuple[list[SplitWord], str]]) -> Iterator[tuple[SplitWord, int]]:
    """Yield the words that a pipe, a here-string or a heredoc hands to a program that reads a password."""
    for at, (words, _) in enumerate(commands):
        texts = [word.written for word in words]
        if _READS_A_PASSWORD.isdisjoint(texts) and texts[:2] != ["sudo", "-S"]:
            continue
        given: list[SplitWord] = []
        if "<<<" in texts:
            given = words[texts.index("<<<") + 1 :][:1]
        elif "<<" in texts:
            given = [word for body, _ in commands[at + 1 : at + 2] for word in body]
        elif at and commands[at - 1][1] == "|" and commands[at - 1][0][0].text in ("echo", "printf"):
            given = [it for it in commands[at - 1][0][1:] if not re.fullmatch(r"-[ne]+|%s(\\n)?", it.text)]
        yield from ((word, 0) for word in given)
