"""List the languages, one row each."""

from pdks_verify.languages.base import Language
from pdks_verify.languages.go.language import Go
from pdks_verify.languages.javascript.language import JavaScript
from pdks_verify.languages.python.language import Python
from pdks_verify.languages.rust.language import Rust

LANGUAGES: tuple[Language, ...] = (Python(), Go(), Rust(), JavaScript())
"""Where several could run a command, the first one does."""
