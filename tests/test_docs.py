"""The manual's examples run, and it names everything that a user can set."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pdks_verify.claims import Rulings
from pdks_verify.settings import PriceSettings, ReviewerSettings, Settings
from pdks_verify.verdict import Finding, Verdict
from polydeukes.manual import anchor
from support.command import only_finding, pdks, verify
from support.scripts import reviewing
from support.shop import BASE, BROKEN, claim

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    return re.findall(r"^(?:\$ )?pdks (.*)", "".join(blocks(page, "console|sh")), re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_commands(broken, serve, sandbox, page):
    serve(reviewing([]))
    finding = only_finding(verify(broken, claims=[claim()]))["id"]
    for command in commands(page):
        run = pdks(broken, *shlex.split(command.replace("FINDING", finding), comments=True))
        assert run.code == (1 if "replay" in command else 0), run


def test_the_config_and_the_claims(repo, serve, sandbox):
    serve(reviewing([]))
    (config,), (claims, rulings) = blocks("config.md", "yaml"), blocks("reviewers.md", "json")
    repo.write({"polydeukes.config.yaml": config, "scripts/review": f"#!/bin/sh\ncat <<'END'\n{claims}END\n"})
    (repo.root / "scripts/review").chmod(0o755)
    verdict = verify(repo.branch(BASE, {"shop.py": BROKEN}))
    assert (only_finding(verdict)["status"], verdict["gaps"]) == ("proven", [])
    assert Rulings.model_validate_json(rulings).rulings[0].evidence


def test_the_demo_prints_what_the_readme_shows():
    run = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True)
    assert (run.returncode, "ATTESTED" in run.stdout) == (0, True), run.stderr
    shown = re.sub(r"F-\w{8}", "", blocks("README.md", "text")[0]).splitlines()
    assert set(shown) <= set(re.sub(r"F-\w{8}", "", run.stdout).splitlines())


def test_every_flag_and_key_is_documented(broken, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    usage = "".join(
        pdks(broken, "verify", *command, "--help").out for command in ([], ["replay"], ["dismiss"])
    )
    assert {flag for flag in re.findall(r"--[a-z-]+", usage) if flag not in PAGES["verify.md"]} == {"--help"}
    for page, models in (
        ("config.md", (Settings, ReviewerSettings, PriceSettings)),
        ("verify.md", (Verdict, Finding)),
    ):
        keys = (field.alias or name for model in models for name, field in model.model_fields.items())
        assert [key for key in keys if f"`{key}`" not in PAGES[page]] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?:docs/)?([\w-]+\.md)#?([\w-]*)\)", PAGES[page]):
        headings = map(anchor, re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE))
        assert heading in ("", *headings)
