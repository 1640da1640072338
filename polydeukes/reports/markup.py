"""Put a stranger's text into Markdown as text: no mention, link, image, HTML or quick action."""

import re

from pdks_core.text import counted, for_terminal, one_line, split_lines

_JOINER = "\u2060"
_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_PUNCTUATION = re.compile(r"[\\`*\[\]|~${]|(?<![^\W_])_|_(?![^\W_])")
# The forges link these after Markdown's own escapes are gone, so only a character between them helps.
# The same goes for emoji, such as the one in `std::thread::spawn`.
_LINKED = re.compile(r"@|[#!](?=\w)|:(?=//|(?-i:[a-z0-9_+-]+):)|www(?=\.)|\bGH(?=-\d)", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d*)([#+=/:.)-])")
_WIDEST_LINE = 500


def text(words: str, limit: int = 400) -> str:
    """Return the words as one escaped line. What their author put in backticks is still code."""
    parts = _SPAN.split(for_terminal(one_line(words, limit)) or "…")
    line = "".join(code(part) if place % 2 else _plain(part) for place, part in enumerate(parts))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", line)


def paragraphs(words: str, limit: int) -> str:
    cut = words if len(words) <= limit else f"{words[:limit]}…"
    blocks = (filter(str.strip, block.splitlines()) for block in re.split(r"\n\s*\n", cut.strip()))
    return "\n\n".join("  \n".join(text(line, limit + 1) for line in lines) for lines in blocks)


def code(words: str, limit: int = 400) -> str:
    line = for_terminal(one_line(words, limit)) or " "
    ticks, room = "`" * (_longest_run(line) + 1), " " if "`" in line else ""
    return f"{ticks}{room}{line}{room}{ticks}"


def block(content: str, language: str, most_characters: int) -> str:
    """Return a code block.

    It is indented by one space, which Markdown takes off again: GitLab obeys a line that starts with `/`.
    """
    lines, kept, size = split_lines(for_terminal(content).strip("\n")), [], 0
    for line in lines:
        size += len(line[:_WIDEST_LINE]) + 2
        if size > most_characters:
            break
        kept.append(line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}…")
    kept += [f"… {counted(len(lines) - len(kept), 'more line')}"] if len(kept) < len(lines) else []
    fence = "`" * max(3, _longest_run("\n".join(kept)) + 1)
    return "\n".join(f" {line}" for line in (fence + language, *kept, fence))


def folded(summary: str, body: str) -> str:
    """Return a folded section. `summary` is HTML, and must be ours."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def size_of(markdown: str) -> int:
    """Return the size in bytes, which no forge's way of counting exceeds."""
    return len(markdown.encode())


def _plain(words: str) -> str:
    unlinked = _LINKED.sub(lambda match: match[0] + _JOINER, words)
    return _PUNCTUATION.sub(r"\\\g<0>", unlinked).translate(_ENTITIES)


def _longest_run(words: str) -> int:
    return max(map(len, re.findall("`+", words)), default=0)
