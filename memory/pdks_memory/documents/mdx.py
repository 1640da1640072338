"""Turn MDX into Markdown with the same line numbers. Imports, exports and JSX tags are not prose."""

import re

_START = re.compile(
    r"(?P<fence>^[ \t>]*+(?:[-*] )?(?P<marks>`{3,}+|~{3,}+)[^`\n]*$)"
    r"|(?P<code>\\.|(?P<ticks>`++)[^\n]{1,500}?(?P=ticks))"
    r"|(?P<module>^(?:import[ \t]+(?:[{*'\"]|\w+(?:,|[ \t]+from\b)|type\b)"
    r"|export[ \t]+(?:[{*]|(?:const|let|var|default|function|async|class)\b)))"
    r"|(?P<comment>\{/\*)|(?P<tag></?(?:[A-Za-z][\w.-]*+(?=[\s/>])|(?=>)))",
    re.MULTILINE,
)
_SCRIPT = re.compile(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*')|`[^`]*`|[{(\[]|[})\]]|>|\n(?=[ \t]*\n|\Z)""")
_LONGEST_SCRIPT, _MOST_UNCLOSED = 20_000, 50


def as_markdown(text: str) -> str:
    kept, done, position, unclosed = [], 0, 0, 0
    while unclosed < _MOST_UNCLOSED and (found := _START.search(text, position)):
        position = found.end()
        if marks := found["marks"]:
            closing = re.compile(rf"^[ \t>]*{marks}{marks[0]}*[ \t]*$", re.MULTILINE).search(text, position)
            position = closing.end() if closing else len(text)
        elif found["code"]:
            continue
        elif (end := _end_of(found, text)) is None:
            unclosed += 1
        else:
            kept += [text[done : found.start()], "\n" * text.count("\n", found.start(), end) or " "]
            done = position = end
    return "".join([*kept, text[done:]])


def _end_of(start: re.Match[str], text: str) -> int | None:
    """Return where a comment, a tag or a block of imports and exports ends, or None if it does not."""
    limit = start.start() + _LONGEST_SCRIPT
    if start["comment"]:
        end = text.find("*/}", start.end(), limit)
        return end + 3 if end >= 0 else None
    depth = 0
    for token in _SCRIPT.finditer(text, start.start(), limit):
        depth += (token[0] in "{([") - (token[0] in "})]")
        if depth <= 0 and token[0] == "\n":
            return token.start() if start["module"] else None
        if depth <= 0 and token[0] == ">" and start["tag"]:
            return token.end()
    return len(text) if start["module"] and depth <= 0 and len(text) <= limit else None
