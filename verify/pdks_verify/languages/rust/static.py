"""Check that the Rust files parse, since no test build may compile them."""

import re

from pdks_verify.static.faults import StaticChecks, SyntaxParser

_RUSTFMT = SyntaxParser(
    program="rustfmt",
    suffix=".rs",
    # Editions differ in their keywords.
    command=" || ".join(f"rustfmt --edition {year} <{{file}}" for year in (2021, 2015, 2024)),
    error=re.compile(r"error(\[\w+\])?: (?P<message>.*)\n\s*--> <stdin>:(?P<line>\d+)"),
)
CHECKS = StaticChecks(parser=_RUSTFMT)
