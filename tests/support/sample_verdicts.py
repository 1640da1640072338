"""Verdicts and diffs built without a run, for tests of the reports."""

from pdks_verify.reconcile.findings import decide
from pdks_verify.verdict import Finding, Verdict
from polydeukes.reports.diffs import DiffRow, FileDiff
from polydeukes.reports.formats import FORMATS, ReportInput


def finding(status="proven", number=1, **fields):
    usual = {
        "id": f"F-{number:08x}",
        "status": status,
        "blocking": status == "proven",
        "severity": "high",
        "title": "An order of exactly 50 is charged",
        "path": "shop.py",
        "line": 6,
        "by": ("claims",),
        "reason": "it passes on base and fails on head",
    }
    return Finding(**usual | fields)


def rendered(form, *findings, gaps=(), show_all=False, diff=None, **fields):
    usual = {"id": "0a1b2c3d", "verdict": decide(findings, gaps), "base": "b" * 40, "tree": "c" * 40}
    verdict = Verdict(**usual | fields, findings=findings, gaps=gaps)
    return FORMATS[form].render(ReportInput(verdict, show_all, diff))


def added_file(path, lines):
    rows = tuple(DiffRow("+", None, number, text) for number, text in enumerate(lines, 1))
    return FileDiff(path, path, "added", (rows,))
