"""Run `pdks` as a user does."""

import io
import json
import signal
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from polydeukes.cli.main import main

INSTALLED = str(Path(sys.executable).with_name("pdks"))
EXIT_CODES = {"attested": 0, "refuted": 1, "inconclusive": 2}


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def pdks(repo, *arguments, cwd=".", stdin=b""):
    """In this process, which spares each test the imports."""
    out, err, handler = io.StringIO(), io.StringIO(), signal.getsignal(signal.SIGTERM)
    with (
        chdir(repo.root / cwd),
        patch.object(sys, "argv", ["pdks", *map(str, arguments)]),
        patch.object(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
        ),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code
        finally:
            signal.signal(signal.SIGTERM, handler)
    assert "bug in pdks" not in err.getvalue(), Path(err.getvalue().split()[-1].rstrip(".")).read_text()
    return Run(code, out.getvalue(), err.getvalue())


def verify(repo, *arguments, claims=None, config=None, cwd=".", probes=None):
    """The verdict. `claims` and `config` go into files outside the repository.

    The searching probes run only where `probes` names them.
    """
    if probes:
        config = {**(config or {}), "probes": list(probes), "budget": (config or {}).get("budget") or 60}
    else:
        arguments += ("--budget", 0)
    for flag, data in (
        ("claims", claims and {"findings": claims}),
        ("config", config and {"verify": config}),
    ):
        if data:
            path = repo.root.parent / f"{flag}.json"
            path.write_text(json.dumps(data))
            arguments += (f"--{flag}", path)
    run = pdks(repo, "verify", "--format", "json", *arguments, cwd=cwd)
    assert run.code == EXIT_CODES[run.json["verdict"]]
    return run.json


def claimed(verdict):
    """The findings of probes and reviewers, without the one that counts the lines that did not run."""
    return [finding for finding in verdict["findings"] if finding["by"] != ["coverage"]]


def statuses(verdict):
    return [finding["status"] for finding in claimed(verdict)]


def only_finding(verdict):
    assert len(claimed(verdict)) == 1, json.dumps(verdict, indent=1)
    return claimed(verdict)[0]
