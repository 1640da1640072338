"""Tell code from its comments and strings."""

from collections.abc import Sequence

from pdks_core.languages import grammar_of, parse

_NODES = {
    "comments": {"comment", "line_comment", "block_comment"},
    "strings": {
        *("string_content", "string_fragment", "escape_sequence", "jsx_text"),
        *("interpreted_string_literal_content", "raw_string_literal_content"),
    },
}
_BLANK = bytes(byte if byte in b"\r\n" else 0x20 for byte in range(256))


def blanked(path: str, text: str, parts: Sequence[str]) -> str:
    """Return the code with spaces for those parts, so lines keep their numbers.

    Other languages stay whole.
    """
    grammar = grammar_of(path)
    if grammar is None:
        return text
    unwanted = set().union(*(_NODES[part] for part in parts))
    data = bytearray(text.encode(errors="replace"))
    pending = [parse(grammar, data.decode())]
    while pending:
        node = pending.pop()
        if node.type in unwanted:
            data[node.start_byte : node.end_byte] = data[node.start_byte : node.end_byte].translate(_BLANK)
        else:
            pending += node.named_children
    return data.decode(errors="replace")
