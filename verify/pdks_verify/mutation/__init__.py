"""Changed lines that can be broken with no test noticing."""
