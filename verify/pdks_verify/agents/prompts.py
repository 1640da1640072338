"""The bundled prompts, and a project's own from its base commit."""

import re
from dataclasses import dataclass
from pathlib import Path

from pdks_core.digest import digest
from pdks_core.errors import PdksError
from pdks_core.files import bundled_folder, tree_path
from pdks_core.git.objects import Tree

VIEWS = ("chunks", "removed", "outline")
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)


@dataclass(frozen=True)
class Lens:
    """One way in which a proposer is asked to read a change."""

    name: str
    procedure: str
    view: str = "chunks"
    """What it is shown of a change that is too large to show whole."""
    sees_intent: bool = False


class Prompts:
    """The texts that instruct the models of one run."""

    def __init__(self, base: Tree, folder: str | None) -> None:
        bundled = bundled_folder("prompts")
        self.texts = {
            path.relative_to(bundled).as_posix(): path.read_text(encoding="utf-8")
            for path in bundled.rglob("*.md")
        }
        if folder is not None:
            prefix = f"{tree_path(folder)}/"
            own = [path for path in base.entries if path.startswith(prefix) and path.endswith(".md")]
            if not own:
                fix = "Prompts come from base, so commit them there first."
                raise PdksError(f"verify.prompts names {folder}, which holds no .md file on base.", fix)
            self.texts |= {path.removeprefix(prefix): base.text(path) or "" for path in own}

    def __getitem__(self, name: str) -> str:
        return self.texts[f"{name}.md"].strip()

    @property
    def lenses(self) -> list[Lens]:
        """Return the lenses in use. An empty file switches a lens off."""
        found = ((path, text) for path, text in sorted(self.texts.items()) if path.startswith("lenses/"))
        return [_lens(path, text) for path, text in found if text.strip()]


def fenced(label: str, text: str) -> str:
    """Mark text as data. It cannot hold its own hash, so cannot close the fence; and reruns stay cached."""
    mark = digest(text)[:12]
    return f"<data-{mark} what={label!r}>\n{text}\n</data-{mark}>"


def _lens(path: str, text: str) -> Lens:
    header = _FRONT_MATTER.match(text)
    pairs = (line.partition(":") for line in (header[1].splitlines() if header else ()) if line.strip())
    options = {key.strip(): value.strip() for key, _, value in pairs}
    view, sees_intent = options.pop("view", "chunks"), options.pop("sees_intent", "false")
    if options or view not in VIEWS or sees_intent not in ("true", "false"):
        fix = f"It may set `view` ({', '.join(VIEWS)}) and `sees_intent` (true, false)."
        raise PdksError(f"The front matter of the prompt {path} is not valid.", fix)
    return Lens(Path(path).stem, text[header.end() if header else 0 :].strip(), view, sees_intent == "true")
