"""Read a file that the user named."""

from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import decode


def read_user_file(path: Path, what: str, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise PdksError(f"Cannot read the {what} {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise PdksError(f"The {what} {path} is larger than the limit of {limit // 1_000_000} MB.")
    decoded = decode(data)
    if decoded is None or decoded.encoding == "latin-1":
        raise PdksError(f"The {what} {path} is not UTF-8 text.", "Save it as UTF-8.")
    return decoded.text
