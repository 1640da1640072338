"""Keep secrets out of a lesson, which will be committed."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from pdks_core.files import read_regular_file
from pdks_core.masking import MASK
from pdks_core.passwords import without_passwords
from pdks_core.redaction import Redactor, is_secret_file
from pdks_core.secret_values import candidates_in
from pdks_core.text import decode_leniently

_LARGEST_SECRET_FILE = 1_000_000
# As a sentence gives one: eight characters or more, with a letter and a digit.
_STATED_SECRET = re.compile(
    r"(?i)(\b(?:password|passphrase|secret|token|api key)(?: is| was|:) +[`'\"]?)"
    r"(?=[^\s`'\"]*\d)(?=[^\s`'\"]*[a-z])[^\s`'\"]{7,}[^\s`'\".,;)]"
)


def masked(text: str, root: Path, files: Iterable[str]) -> str:
    """Mask what looks like a secret, and the secrets of files such as `.env` beside or above `files`."""
    folders = {root, *(root / folder for file in files for folder in PurePosixPath(file).parents)}
    secret_files = (it for folder in folders for it in folder.iterdir() if is_secret_file(it.name))
    texts = (decode_leniently(read_regular_file(it, _LARGEST_SECRET_FILE) or b"") for it in secret_files)
    values = {value for each in texts for value in candidates_in(each).named}
    text = without_passwords(Redactor(os.environ, values=values)(text))
    return _STATED_SECRET.sub(lambda found: found[1] + MASK, text)
