"""Find the supersessions that a decision record states in its status, with no rule configured."""

import re
from collections.abc import Iterator

from pdks_memory.documents.markdown import pieces
from pdks_memory.records import Fact

_LINK = "\ufffc"
_NUMBER = r"(?:[A-Za-z]{2,8}[-_ ]?)?#?[0-9]+(?![0-9]|-[0-9]{2}-[0-9]|[./][0-9])(?:-[\w-]+)?(?:\.md)?"
# `supercede` is how adr-tools long spelled it.
_PHRASE = re.compile(
    r"(?P<denied>\b(?:not|never|be)\s+(?:yet\s+)?)?"
    r"\b(?:(?P<older>(?:super[sc]eded|replaced|obsoleted)(?:[ -][^.\n\ufffc]{0,40}?)??[\s,-]+by)"
    r"|super[sc]edes|replaces|obsoletes)\b",
    re.IGNORECASE,
)
_FIRST_TARGET = re.compile(rf"[\s:]*(?:(?:[^\W\d]+ ){{0,4}}?(?P<link>{_LINK})|(?P<name>{_NUMBER}))")
_NEXT_TARGET = re.compile(rf"(?:[\s,&]|\band\b)+(?:(?P<link>{_LINK})|(?P<name>{_NUMBER}))")


def stated_supersessions(paragraphs: list[str]) -> Iterator[Fact]:
    text, links = _with_links_marked(paragraphs)
    for phrase in _PHRASE.finditer(text):
        direction = "superseded-by" if phrase["older"] else "supersedes"
        target = None if phrase["denied"] else _FIRST_TARGET.match(text, phrase.end())
        while target:
            if target["name"]:
                yield Fact(direction, target["name"].replace("#", ""), detail="mention")
            else:
                label, link = links[target.start("link")]
                yield Fact(direction, link, detail="link")
                # A link to the file on a forge leads nowhere in the tree, but its label may.
                if "://" in link and (number := re.match(_NUMBER, label)):
                    yield Fact(direction, number[0].replace("#", ""), detail="mention")
            target = _NEXT_TARGET.match(text, target.end())


def _with_links_marked(paragraphs: list[str]) -> tuple[str, dict[int, tuple[str, str]]]:
    """Return plain text in which each link is one character, and each link's label and target by position."""
    text, links = "", {}
    for paragraph in paragraphs:
        for words, target in pieces(paragraph):
            if target is None:
                text += re.sub(rf"[*\[\]{_LINK}]|\b_+|_+\b", "", words)
            else:
                links[len(text)] = words, target
                text += _LINK
        text += "\n"
    return text, links
