"""Render the verdict and the diff as one HTML file, which runs no script and fetches nothing."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

import polydeukes
from pdks_core.text import counted, one_line, shorten, some_of, split_lines
from pdks_verify.verdict import Coverage, Finding
from polydeukes.reports import page_code, page_layout, wording
from polydeukes.reports.formats import ReportInput

MOST_FINDINGS = 150
MOST_FOLDED = 50
_LONGEST_TEXT = 4000


def render(subject: ReportInput) -> str:
    verdict = subject.verdict
    shown = wording.shown_findings(verdict, show_all=False)
    settled = [finding for finding in verdict.findings if finding.status in wording.HIDDEN]
    return _template().render(
        verdict=verdict,
        show_all=subject.show_all,
        diff=subject.diff,
        layout=page_layout.lay_out(subject.diff or (), shown[:MOST_FINDINGS]),
        findings=shown[:MOST_FINDINGS],
        settled=settled,
        overruled=[f"{it.id}: {one_line(it.title)}" for it in settled if wording.is_overruled(it)],
        folded=settled[:MOST_FOLDED],
        findings_left_out=[*shown[MOST_FINDINGS:], *settled[MOST_FOLDED:]],
        uncovered=_uncovered(verdict.coverage),
        line_marks=_line_marks(verdict.coverage),
    )


def _line_marks(coverage: Coverage) -> dict[str, dict[int, str]]:
    """Return, by file and line of head, whether each executable changed line ran."""
    files = coverage.changed_lines.files if coverage.changed_lines else ()
    return {it.path: dict.fromkeys(it.ran, "ran") | dict.fromkeys(it.not_run, "not-run") for it in files}


def _uncovered(coverage: Coverage) -> dict[str, list[str]]:
    """Return what was not checked, under a heading for each kind."""
    headings = {
        "not reached": "Files that no model reached",
        "partly read": "Files that a model read in part",
        "excluded": "Files excluded from review",
        "no model": "Files that no model was asked to read",
    }
    groups = {
        heading: [
            wording.printable(file.path) + (f" ({file.reason})" if file.reason else "")
            for file in coverage.files
            if file.review == review
        ]
        for review, heading in headings.items()
    }
    groups |= {f"Not reached by the {it.name} probe": list(it.not_reached) for it in coverage.probes}
    groups["Files whose lines cannot be measured"] = list(
        map(wording.printable, coverage.changed_lines.unmeasured if coverage.changed_lines else ())
    )
    groups["Notes"] = list(coverage.notes)
    return {heading: items for heading, items in groups.items() if items}


def _lenses_by_proposer(finding: Finding) -> dict[str, list[str]]:
    """Group a finding's lenses by model. An agent is named MODEL/LENS, and one model often has several."""
    lenses: dict[str, list[str]] = {}
    for name in finding.by:
        model, _, lens = name.rpartition("/")
        lenses.setdefault(model or name, []).extend([lens] if model else [])
    return lenses


def _shown(value: object) -> object:
    """Prepare a value for printing. Every value that a template prints passes here, and is then escaped."""
    return value if isinstance(value, Markup) else page_code.spelled_out(shorten(str(value), _LONGEST_TEXT))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("polydeukes.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = (files("polydeukes.reports") / "templates/page.css").read_text(encoding="utf-8")
    helpers = (counted, one_line, some_of, split_lines, page_code.pieces)
    placing = (page_layout.count_rows, page_layout.excerpt_of, page_layout.is_about)
    environment.globals.update(
        {helper.__name__: helper for helper in (*helpers, *placing)},
        wording=wording,
        lenses_by_proposer=_lenses_by_proposer,
        split_at_backticks=re.compile(r"`([^`\n]+)`").split,
        version=polydeukes.__version__,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    return environment.get_template("page.html")
