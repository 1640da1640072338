"""What every kind of redaction shares: the mask, and which values are worth masking."""

import re

MASK = "[redacted]"


def could_be_secret(value: str) -> bool:
    """Return False for a path or a plain word (`DB_PASSWORD=postgres`): masking those would garble code."""
    is_path = value.startswith("/") and re.search(r"[.]|^/(home|run|var|etc|tmp|Users|root)/", value)
    return not is_path and not re.fullmatch(r"[a-z_]{1,12}|\d{1,12}", value)
