"""Run `pdks verify` end to end against a real language model on this computer, with no API key.

The default model is far too small to review code. The run shows that requests, replies and the verdict fit
together, so any well-formed verdict passes, as long as the model took part in it.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

import llama_server
import scratch_project
from pydantic import BaseModel, Field, ValidationError

EXIT_CODES = {"attested": 0, "refuted": 1, "inconclusive": 2}


class Finding(BaseModel, strict=True):
    id: str
    status: Literal["proven", "upheld", "changed", "open", "rebutted", "dismissed"]
    blocking: bool
    severity: Literal["critical", "high", "medium", "low"]
    title: str
    path: str
    line: int
    by: list[str]
    proof: dict[str, Any] | None
    rulings: list[Any]
    precedent: list[Any]


class Verdict(BaseModel, strict=True):
    """The documented JSON output, written out here so that the check does not lean on the code it checks."""

    schema_version: Literal[1] = Field(alias="schema")
    id: str
    verdict: Literal["attested", "refuted", "inconclusive"]
    base: str
    tree: str
    findings: list[Finding]
    gaps: list[str]
    coverage: dict[str, Any]
    usage: dict[str, Any]


def main() -> None:
    options = parse_options()
    program = llama_server.find_program()
    model = options.gguf or default_model()
    with tempfile.TemporaryDirectory(prefix="pdks-local-model-") as folder:
        project, config, log = (Path(folder, name) for name in ("project", "config.yaml", "server.log"))
        scratch_project.create(project)
        with llama_server.serving(program, model, log, options.threads) as url:
            print(f"Serving {model.name} at {url}", flush=True)
            config.write_text(config_text(url))
            run = run_verify(project, config)
            generated = llama_server.tokens_generated(url)
    verdict = well_formed_verdict(run)
    show(verdict)
    if not generated:
        raise SystemExit("The model gave no reply, so this run shows nothing about it.")
    print(f"The verdict is well formed, and the model wrote {generated} tokens towards it.")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gguf", type=Path, metavar="FILE", help="use this model instead of downloading one")
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads for the model")
    options = parser.parse_args()
    if options.gguf and not options.gguf.is_file():
        parser.error(f"{options.gguf} is not a file")
    return options


def default_model() -> Path:
    # Imported late, so that --gguf works without the converter's packages.
    try:
        import weights
    except ModuleNotFoundError as error:
        requirements = Path(__file__).with_name("requirements.txt")
        raise SystemExit(f"{error}. Run `pip install -r {requirements}`, or pass --gguf FILE.") from None
    return weights.cached_gguf()


def config_text(url: str) -> str:
    proposer = {"model": "compatible:local", "base_url": url, "actions": "json", "max_output_tokens": 400}
    settings = {"proposers": [proposer], "concurrency": 1, "max_steps": 3, "model_timeout": 600}
    return json.dumps({"verify": settings}, indent=2)


def run_verify(project: Path, config: Path) -> subprocess.CompletedProcess[str]:
    pdks = shutil.which("pdks", path=Path(sys.executable).parent)
    if pdks is None:
        raise SystemExit(f"pdks is not installed beside {sys.executable}. Install polydeukes there.")
    command = [pdks, "verify", "--config", str(config), "--format", "json"]
    env = scratch_project.environment()
    return subprocess.run(command, cwd=project, env=env, stdout=subprocess.PIPE, encoding="utf-8")


def well_formed_verdict(run: subprocess.CompletedProcess[str]) -> Verdict:
    try:
        verdict = Verdict.model_validate_json(run.stdout)
    except ValidationError as error:
        raise SystemExit(f"pdks exited with {run.returncode} and no well-formed verdict: {error}") from None
    if run.returncode != EXIT_CODES[verdict.verdict]:
        raise SystemExit(f"pdks exited with {run.returncode}, but its verdict is {verdict.verdict}.")
    blocks = any(finding.blocking for finding in verdict.findings)
    expected = "refuted" if blocks else "inconclusive" if verdict.gaps else "attested"
    if verdict.verdict != expected:
        raise SystemExit(f"The verdict is {verdict.verdict}, but its findings and gaps make it {expected}.")
    return verdict


def show(verdict: Verdict) -> None:
    print(f"verdict: {verdict.verdict}")
    for finding in verdict.findings:
        place = f"{finding.path}:{finding.line}"
        print(f"finding: [{finding.status}] {place} {finding.title} (by {', '.join(finding.by)})")
    for gap in verdict.gaps:
        print(f"gap: {gap}")
    print(f"usage: {json.dumps(verdict.usage)}")


if __name__ == "__main__":
    main()
