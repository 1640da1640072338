import json
import os
import signal
import subprocess
import sys

import pytest

from support.command import INSTALLED, pdks, verify
from support.repos import Repo
from support.shop import BASE, BROKEN, HARMLESS, NO_CHECKS, claim

pytestmark = pytest.mark.usefixtures("shared_runs")


def claims_file(repo, *claims):
    path = repo.root.parent / "claims.json"
    path.write_text(json.dumps({"findings": claims}))
    return path


def test_the_report_leads_with_the_verdict_and_gives_code_proof_and_replay(broken, sandbox):
    path = claims_file(broken, claim(), claim(None, path="missing.py", title="Hidden one"))
    run = pdks(broken, "verify", "--budget", 0, "--claims", path, cwd="tests")
    assert (run.code, run.out.split()[0]) == (1, "REFUTED")
    for part in (
        "shop.py:6",
        "if total > FREE_FROM:",
        "assert shop.fee(50) == 0",
        "pdks verify replay F-",
        "1 rebutted",
    ):
        assert part in run.out
    assert ("Running" in run.err, "Running" in run.out, "Hidden one" in run.out) == (True, False, False)
    assert "Hidden one" in pdks(broken, "verify", "--budget", 0, "--claims", path, "--all").out


def test_a_claims_text_stays_text_in_the_terminal(broken):
    hostile = claim(None, title="[red]x[/oops] \x1b[2J\ud800", explanation="one\nATTESTED all is well\x07")
    out = pdks(broken, "verify", "--budget", 0, "--claims", claims_file(broken, hostile)).out
    assert "[red]x[/oops] \\x1b[2J" in out
    assert not any(text in out for text in ("\x1b", "\x07", "\nATTESTED"))


@pytest.mark.own_runs
def test_a_run_leaves_the_repository_as_it_was(broken):
    broken.write({"staged.py": "A = 1\n"}).git("add", "staged.py")
    before = broken.write({"untracked.py": "B = 2\n"}).state()
    verify(broken)
    assert broken.state() == before


@pytest.mark.own_runs
def test_a_moved_checkout_keeps_its_cached_runs(broken, tmp_path):
    assert verify(broken)["usage"]["test_runs"] == 1
    moved = Repo(broken.root.rename(tmp_path / "elsewhere"), create=False)
    usage = verify(moved)["usage"]
    assert (usage["test_runs"], usage["cached_test_runs"]) == (0, 1)


def test_output_goes_to_a_file(broken, tmp_path):
    run = pdks(broken, "verify", "--budget", 0, "--format", "json", "--output", tmp_path / "verdict.json")
    assert (run.code, run.out, json.loads((tmp_path / "verdict.json").read_text())["schema"]) == (0, "", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_odd_names_under_an_ascii_locale(tmp_path):
    repo = Repo(tmp_path / "sp ace $(x) 한글")
    repo.branch(BASE, {"shop.py": HARMLESS, os.fsdecode(b"caf\xe9.py"): "A = 1\n", "new\nline.py": "B = 1\n"})
    variables = {**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    run = subprocess.run(
        [INSTALLED, "verify", "--budget", "0"], cwd=repo.root, env=variables, capture_output=True
    )
    assert (run.returncode, b"3 files" in run.stdout) == (0, True), run.stderr


def test_a_first_commit_is_verified_against_nothing(repo):
    repo.commit(BASE)
    verdict = verify(repo)
    assert (verdict["verdict"], verdict["base"]) == ("attested", None)
    repo.write({"shop.py": BROKEN.replace("return 5", "return 6")}).git(
        "commit", "-qa", "--amend", "--no-edit"
    )
    assert verify(repo)["verdict"] == "refuted"


def test_edits_inside_a_submodule_do_not_pass_in_silence(repo, tmp_path):
    Repo(tmp_path / "library").commit({"a.py": "A = 1\n"})
    repo.git("submodule", "-q", "add", tmp_path / "library", "lib")
    repo.branch(BASE, {"shop.py": HARMLESS}).write({"lib/a.py": "A = 2\n"})
    assert "inside the submodule lib" in verify(repo, config=NO_CHECKS)["gaps"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gpt"], "openai:ID"),
        (["--model", "openai:x", "--no-model"], "contradicts"),
        (["--format", "xml"], "text, json"),
        (["--fail-on", "everything"], "proven"),
        (["--config", "missing.yaml"], "Cannot read the config"),
        (["--output", "no/such/file"], "folder that exists"),
        (["--base", "nope"], "not a commit"),
        (["replay", "F-00000000"], "no finding"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(broken, arguments, message):
    run = pdks(broken, "verify", *arguments)
    assert (run.code, run.out, message in run.err) == (2, "", True)


def test_outside_a_repository(tmp_path):
    run = pdks(Repo(tmp_path, create=False), "verify")
    assert (run.code, "git init" in run.err) == (2, True)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_records_nothing_and_cleans_up(repo, tmp_path, ending):
    repo.branch({"polydeukes.config.yaml": "verify: {checks: [{id: slow, run: sleep 300}]}"}, {"a.py": ""})
    (tmp_path / "temp").mkdir()
    variables = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    with subprocess.Popen([INSTALLED, "verify"], cwd=repo.root, env=variables, stderr=subprocess.PIPE) as run:
        assert b"Running" in run.stderr.readline()
        run.send_signal(ending)
        assert (run.wait(60), b"Traceback" in run.stderr.read()) == (130, False)
    assert (list((tmp_path / "temp").iterdir()), pdks(repo, "ledger", "list", "--json").json) == ([], [])


def test_no_sdk_is_loaded_unless_a_model_is_called(broken):
    variables = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    run = subprocess.run(
        [INSTALLED, "verify", "--budget", "1"], cwd=broken.root, env=variables, capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert loaded & {"pydantic", "anthropic", "openai"} == {"pydantic"}


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "sarif", "gitlab"])
def test_every_format_says_how_much_was_checked_before_any_finding(repo, form):
    repo.branch(BASE, {"shop.py": HARMLESS.replace("// 10", "// 5")})
    report = pdks(repo, "verify", "--budget", 0, "--format", form).out
    assert (
        0 < report.find("1 of 2 changed lines ran; no model read them") < report.find("No test or probe ran")
    )


def test_the_headline_says_that_there_was_no_sandbox(broken, no_sandbox):
    assert verify(broken)["headline"].endswith("no search compared base and head; no sandbox")


def test_a_block_is_named_as_soon_as_it_is_known(repo):
    repo.branch(BASE, {"shop.py": HARMLESS, "cli.py": "def main(:\n"})
    progress = pdks(repo, "verify", "--budget", 0).err
    assert "Blocks so far: cli.py does not parse (cli.py:1)" in progress


def test_help_groups_the_commands_by_job(repo):
    text = pdks(repo, "--help").out
    order = ["Set up", " init ", "Verify changes", " verify ", "Rules and gates", "Run by other programs"]
    assert (sorted(order, key=text.index), "Commands" in text) == (order, False)
