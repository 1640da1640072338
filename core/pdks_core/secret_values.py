"""Find the secret values that a project keeps in its own files, so that they can be masked anywhere."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from pdks_core.git.objects import Tree
from pdks_core.git.repository import fields
from pdks_core.masking import could_be_secret
from pdks_core.redaction import SHORTEST_SECRET, is_secret_file, is_secret_name
from pdks_core.snapshot import Snapshot

_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?:["']?[ \t]*[=:][ \t]*|(?<=password)[ \t]+)"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)'|(?P<bare>[^\s"'{\[]\S*))"""
)
_CERTIFICATE_OR_KEY = re.compile(r"-----BEGIN .*?(?:-----END|\Z)", re.DOTALL)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_REFERENCE = re.compile(r"\$\{[^}]*\}|\$[A-Z_]+")
_TOKEN = re.compile(r"[A-Za-z0-9+_-]{12,}")
_MORE_SECRET_NAMES = re.compile(r"(^|_)(PASS|PASSPHRASE|PWD|AUTH|SALT)(_|$)", re.IGNORECASE)
_ORDINARY = re.compile(
    r"[A-Z]?[a-z]+|[A-Z]+|[^A-Za-z]+|.*\s.*|\$\{?\w+\}?|[./~].*|(\S*[/@])?(localhost|127\.0\.0\.1)\b.*",
    re.DOTALL,
)
_MOST_GUESSES = 200
"""A file with more values is data, such as Terraform's state. Only its names tell which are secret."""


@dataclass
class Candidates:
    """The values in a file that may be secrets."""

    named: set[str] = field(default_factory=set)
    """Values whose name or place says that they are secret."""
    guessed: set[str] = field(default_factory=set)
    """Other values. They are secret unless the project's ordinary files hold them too."""

    def add(self, name: str, value: str) -> None:
        values = _URL_PASSWORD.findall(value)
        if _names_a_secret(name):
            values.append(value)
        self.named.update(it for it in values if could_be_secret(it) and not _REFERENCE.fullmatch(it))


def candidates_in(text: str) -> Candidates:
    """Read a secret file in any of the usual formats: dotenv, INI, JSON, YAML, TOML, netrc or a bare key."""
    # The redactor knows a private key by its form, and a certificate is public.
    text, found = _CERTIFICATE_OR_KEY.sub("", text), Candidates()
    for match in _ASSIGNMENT.finditer(text):
        value = match["double"] or match["single"] or match["bare"] or ""
        found.add(match["name"], value)
        if not _ORDINARY.fullmatch(value):
            found.guessed.add(value)
        is_weak = 0 < len(value) < SHORTEST_SECRET or not could_be_secret(value)
        if is_weak and _names_a_secret(match["name"]):
            # A short value or a plain word also occurs by chance, so it is known only beside its name.
            found.guessed.add(match[0])
    found.add("", text)
    found.guessed.update(filter(_looks_generated, _TOKEN.findall(text)))
    return found if len(found.guessed) <= _MOST_GUESSES else Candidates(found.named)


def secret_values(
    snapshot: Snapshot, variables: Iterable[tuple[str, str]], config_names: Collection[str]
) -> tuple[set[str], set[str]]:
    """Return the secrets of the snapshot's secret files and of the variables that its config sets.

    The second set holds those that base's ordinary files have too, as a made-up key of the tests would be.
    """
    found = Candidates()
    for name, value in variables:
        found.add(name, value.strip())
    for each in map(candidates_in, _secret_texts(snapshot)):
        found.named |= each.named
        found.guessed |= each.guessed
    values = {value for value in found.named | found.guessed if len(value) >= SHORTEST_SECRET}
    if not values:
        return set(), set()

    def in_ordinary_files(tree: Tree, wanted: set[str]) -> set[str]:
        paths = (it for it in files_holding(tree, wanted) if not (is_secret_file(it) or it in config_names))
        texts = (tree.text(path) or "" for path in paths)
        return {value for text in texts for value in wanted if value in text}

    in_base = in_ordinary_files(snapshot.base, values)
    guessed = values - found.named - in_base
    # A change that copies a generated value into its code does not make it public.
    public = in_ordinary_files(snapshot.head, {it for it in guessed if not _looks_generated(it)})
    names = "\n".join([*snapshot.head.entries, snapshot.base_commit or "", snapshot.head_commit or ""])
    public |= {value for value in guessed if value in names or value.replace(".", "/") in names}
    return _as_printed(values - in_base - public), _as_printed(found.named & in_base)


def files_holding(tree: Tree, values: Collection[str]) -> list[str]:
    """List the text files that hold any of the values. Git reads those from a pipe, which no one can list."""
    lines = {max(value.splitlines(), key=len) for value in values if value.strip()}
    if not lines:
        return []
    arguments = ("grep", "-l", "-z", "-I", "-F", "--no-textconv", "--no-recurse-submodules", "-f", "-")
    stdin = "\n".join(sorted(lines)).encode(errors="replace")
    found = fields(tree.store.git(*arguments, tree.id, stdin=stdin, allow=(0, 1)))
    return [name.partition(":")[2] for name in found]


def _secret_texts(snapshot: Snapshot) -> Iterator[str]:
    paths = {*snapshot.base.entries, *snapshot.head.entries}
    for path in filter(is_secret_file, paths):
        yield from {tree.text(path) or "" for tree in (snapshot.base, snapshot.head)}


def _names_a_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name)
    return is_secret_name(words) or _MORE_SECRET_NAMES.search(words) is not None


def _looks_generated(token: str) -> bool:
    """Return whether some word of it mixes letters and digits, which `eu-central-1` does not."""
    words = re.findall(r"[A-Za-z0-9]{8,}", token)
    return any(not word.isalpha() and not word.isdigit() for word in words)


def _as_printed(values: set[str]) -> set[str]:
    """Add the forms that a value takes in a quoted string and in a URL."""
    escaped = {repr(value)[1:-1] for value in values}
    return values | escaped | {quote(value, safe="", errors="replace") for value in values}
