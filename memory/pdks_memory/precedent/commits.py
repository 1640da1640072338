"""Read commits from git, and tell from a message what kind of commit it is."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pdks_core.git.repository import Repository
from pdks_core.git.revisions import deepen_hint
from pdks_core.redaction import Redactor
from pdks_core.text import one_line, some_of, well_formed
from pdks_memory.precedent.kinds import COMMIT, LONGEST_PASSAGE, Result

LOG = ("-c", "log.follow=false", "-c", "log.showRoot=false", "log", "-z", "--encoding=UTF-8")

_MOST_FILES, _COMMITS_OF_A_FILE = 30, 200
_FIX_SUBJECT = re.compile(r"\b((bug|hot)?fix(e[sd]|ing)?|revert(s|ed)?|regression)\b", re.IGNORECASE)
_FIX_BODY = re.compile(r"^(fixe[sd]:? \S*(#\d|/issues/|[0-9a-f]{7})|this reverts commit)", re.I | re.M)
_FAULT = re.compile(
    r"\b(fix(e[sd])?|bugs?|crash\w*|\w*(error|exception)s?|fail\w*|broken?|breaks?|wrong\w*|incorrect\w*"
    r"|correct\w*|proper(ly)?|avoid\w*|prevent\w*|guard\w*|handl(e[sd]?|ing)|ensure\w*|make sure|preserve\w*"
    r"|do(es)? ?n[o']?t|no longer|never|stop|ignore[sd]?|escap\w+|leak\w*|race|hangs?|overflows?|invalid"
    r"|missing|empty|restore\w*|work ?around|(edge|corner) cases?|security|cve|(close|resolve)[sd]?:? \S*\d"
    r"|issue ?#?\d+)\b",
    re.IGNORECASE,
)
_COSMETIC = re.compile(
    r"^(docs?|style|tests?|ci)(\(.*\))?:|\b(typos?|spelling|grammar|lint(ing|er)?)\b"
    r"|\b(pep ?8|flake8|pyupgrade|ruff|eslint|prettier|reformat\w*|cod(e|ing) style)\b"
    r"|\b(fix\w*|apply|run) (formatting|whitespace|indentation|style|black)\W*$",
    re.IGNORECASE,
)
_OF_FORM = re.compile(
    r"\bfix\w*\W+(\w+ ){0,2}(type[ -]?(hints?|annotations?)|typings?|wording"
    r"|(mypy|pyright|pylint|clippy|vet|staticcheck|compiler) (errors?|warnings?|issues?|complaints?))"
    r"( (errors?|issues?))?( (in|of|for|on) .*|\W*(\(#\d+\))?)$",
    re.IGNORECASE,
)
_HARM = re.compile(r"\b(crash|hang|leak|race|panic|bug|regression)", re.IGNORECASE)
_OTHER_WORK = re.compile(r"(perf|refactor|build|deps)(\(.*\))?!?:")
_FEATURE = re.compile(
    r"(\S+: |\[)?(feat|add(?!.*(check|guard|missing))|implement|introduce|improve|new|support|drop)",
    re.IGNORECASE,
)
_TIDYING = re.compile(r"refactor|clean ?up|tidy|restyle|rename|move |chore|build|deps|perf\b", re.IGNORECASE)
_SAYS_NOTHING = re.compile(
    r"(initial|first) (commit|import|version|release|check-?in)\b"
    r"|(\w+: )?((minor|small|some|more|code) )*(wip|init|updates?|changes|clean ?ups?|refactor\w*|misc)?\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PastCommit:
    """A commit's message and files. One with no parent here, as in a shallow clone, has no files."""

    id: str
    date: str
    message: str
    files: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_fix(self) -> bool:
        is_called_so = _FIX_SUBJECT.search(self.subject) or _FIX_BODY.search(self.message)
        return bool(is_called_so) and not (_COSMETIC.search(self.subject) or _OTHER_WORK.match(self.subject))

    @property
    def tells_of_a_fault(self) -> bool:
        """Return whether it reads like a fix, even without the word."""
        is_other_work = _COSMETIC.search(self.subject) or _OTHER_WORK.match(self.subject)
        return self.is_fix or bool(_FAULT.search(self.message) and not is_other_work)

    @property
    def subject_tells_of_a_fault(self) -> bool:
        return self.tells_of_a_fault and _FAULT.search(self.subject) is not None

    @property
    def mends_only_form(self) -> bool:
        """Return whether it says that it fixes types, wording or what a checker found, and names no harm."""
        return _OF_FORM.search(self.subject) is not None and not _HARM.search(self.subject)

    @property
    def is_a_feature(self) -> bool:
        return not self.is_fix and _FEATURE.match(self.subject) is not None

    @property
    def is_tidying(self) -> bool:
        return not self.is_fix and _TIDYING.match(self.subject) is not None

    @property
    def says_nothing(self) -> bool:
        """Return whether it is a first import, a bulk edit or a matter of style, or gives no reason."""
        is_mute = _COSMETIC.search(self.subject) or _SAYS_NOTHING.match(self.message)
        return bool(is_mute) or not 0 < len(self.files) <= _MOST_FILES

    def as_result(self, path: str, why: str = "") -> Result:
        # Masked before it is cut, since half a key is not known for one.
        redact = Redactor(os.environ)
        subject, _, body = redact(self.message).partition("\n")
        files = list(map(well_formed, self.files))
        return {
            "kind": COMMIT,
            "id": self.id,
            "path": well_formed(path),
            "title": one_line(subject),
            "passage": one_line(body, LONGEST_PASSAGE) or (f"Changed {some_of(files)}." if files else ""),
            "at": self.date,
            "files": files,
        } | ({"why": one_line(redact(well_formed(why)), LONGEST_PASSAGE)} if why else {})


def read_commits(repository: Repository, ids: Sequence[str]) -> list[PastCommit]:
    """Return these commits, in the same order."""
    if not ids:
        return []
    options = ("--no-walk=unsorted", "--stdin", "--name-only", "--no-renames", "--diff-merges=first-parent")
    asked = "".join(f"{name}\n" for name in ids).encode()
    log = repository.run(*LOG, *options, "--format=%x00%x00%H %cI %B", stdin=asked)
    commits = []
    for entry in re.split("\0{2,}(?=[0-9a-f]{40})", os.fsdecode(log))[1:]:
        header, _, names = entry.partition("\0")
        name, date, message = well_formed(header).split(" ", 2)
        files = tuple(filter(None, names.removeprefix("\n").split("\0")))
        commits.append(PastCommit(name, date, message.strip(), files))
    return commits


def commits_on(repository: Repository, tip: str, path: str) -> list[PastCommit]:
    """Return the newest commits that say something of a file, under any name that it has had."""
    options = ("--follow", "--no-merges", f"--max-count={_COMMITS_OF_A_FILE}", "--format=%H")
    ids = repository.run("log", *options, tip, "--", path).decode().split()
    return [commit for commit in read_commits(repository, ids) if not commit.says_nothing]


def shallow_note(repository: Repository) -> str:
    hint = deepen_hint(repository)
    return hint and f"Precedent lacks the commits that were not fetched. {hint}"
