"""The real Claude Code and Codex, driven by a scripted model, with no network and a home of their own.

client = Client("codex-code-mode", repo).install()
blocked, passed = client.run(client.shell("rm LICENSE"), client.write("a.py", "A = 1\\n"))
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.clients_model import SUBTASK, TOLD
from support.command import INSTALLED, pdks

KINDS = ("claude-code", "codex", "codex-code-mode")

OWN_INSTALL = Path(sys.prefix, "agent-clients/node_modules/.bin")
_MODEL = Path(__file__).with_name("clients_model.py")
# Each run has a network to itself, so the port is always free.
_PORT = 8765
MODEL_URL = f"http://127.0.0.1:{_PORT}"
_CLAUDE = (
    "claude -p --output-format json --permission-mode acceptEdits --allowedTools=Bash,Write,Edit,NotebookEdit"
)
_CODEX = "codex exec --skip-git-repo-check -s danger-full-access"
_CODEX_CONFIG = f"""\
model_provider = "scripted"
analytics.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


def say(text):
    """Ends the turn. Its result is what a Stop hook answers, so only a blocked stop has one."""
    return {"say": text}


class Client:
    program = None
    variables = {}

    def __init__(self, kind, repo):
        if sys.platform != "linux":
            pytest.skip("The clients run only in a network namespace, which needs Linux.")
        self.kind, self.repo, self.host = kind, repo, kind.removesuffix("-code-mode")
        self.is_claude = kind == "claude-code"
        self.scratch = repo.root.parent
        self.home, self.bin, self.temp = (self.scratch / name for name in ("home", "bin", "temp"))
        self.prompt = ""
        """All that the model was told before its first step, in the last run."""
        program = self.program or OWN_INSTALL / ("claude" if self.is_claude else "codex")
        needed = {
            program.name: program,
            **{it: shutil.which(it) for it in ("node", "git", "bwrap")},
        }
        for folder in (self.home / ".codex", self.bin, self.temp):
            folder.mkdir(parents=True)
        for name, path in {**needed, "pdks": INSTALLED}.items():
            if not (path and Path(path).exists()):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(
                    f"{name} is missing: .ci/run installs it"
                )
            (self.bin / name).symlink_to(path)
        self.prepare()

    def prepare(self):
        """Writes the settings in its home."""
        self.codex_config = self.home / ".codex/config.toml"
        direct = 'model = "gpt-5.5"\n' if self.kind == "codex" else ""
        trust = f'[projects.{json.dumps(str(self.repo.root))}]\ntrust_level = "trusted"\n'
        self.codex_config.write_text(direct + _CODEX_CONFIG + trust)

    def also(self, program):
        """Puts the other client on PATH too."""
        (self.bin / program).symlink_to(OWN_INSTALL / program)
        return self

    def install(self, *flags):
        run = pdks(self.repo, "adapter", self.host, "init", *flags)
        assert run.code == 0, run.err
        self.repo.commit(message="Add the hooks")
        return self

    def call(self, name, arguments):
        if self.kind == "codex-code-mode":
            return {"name": "exec", "input": f"text(await tools.{name}({json.dumps(arguments)}))"}
        return {"name": name, "input": arguments}

    def shell(self, command):
        if self.is_claude:
            return self.call("Bash", {"command": command})
        return self.call("exec_command", {"cmd": command, "login": False})

    def as_told(self, pattern, more=""):
        """Runs the command that the last result named, with more words after it."""
        return {**self.shell(f"{TOLD} {more}".strip()), "told": pattern}

    def read(self, path):
        """Claude Code changes no file that it has not read."""
        if self.is_claude:
            return self.call("Read", {"file_path": str(self.repo.root / path)})
        return self.shell(f"cat {path}")

    def write(self, path, text):
        if self.is_claude:
            return self.call("Write", {"file_path": str(self.repo.root / path), "content": text})
        return self.patch(f"*** Add File: {path}\n" + "".join(f"+{line}\n" for line in text.splitlines()))

    def edit(self, path, old_line, new_line):
        if self.is_claude:
            strings = {"old_string": old_line, "new_string": new_line}
            return self.call("Edit", {"file_path": str(self.repo.root / path), **strings})
        return self.patch(f"*** Update File: {path}\n@@\n-{old_line}\n+{new_line}\n")

    def patch(self, body):
        return self.call("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")

    def delegate(self, *steps):
        """The steps by which a subagent takes these, and is waited for."""
        done = self.temp / "subagent-done"
        child = [*steps, self.shell(f"touch {done}")]
        task = {"description": "Help", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        start = self.call("Agent", task) if self.is_claude else self.call("spawn_agent", {"message": SUBTASK})
        namespace = {} if self.is_claude else {"namespace": "multi_agent_v1"}
        wait = f"for i in $(seq 90); do test -e {done} || sleep 0.1; done"
        return [{**start, **namespace, "child": child}, self.shell(wait)]

    def command(self, bypass_approval):
        return _CLAUDE if self.is_claude else _CODEX + " --dangerously-bypass-hook-trust" * bypass_approval

    def run(self, *steps, cwd=".", bypass_approval=True, flags=()):
        """What the model saw after each step: the result, and any advice beside it."""
        job = {
            "command": [*self.command(bypass_approval).split(), *flags, "go"],
            "port": _PORT,
            "steps": steps,
        }
        run = self.confined(sys.executable, "-I", _MODEL, stdin=json.dumps(job), cwd=cwd)
        assert run.returncode == 0, run.stderr
        report = json.loads(run.stdout)
        assert report["code"] == 0, report["output"]
        assert len(report["seen"]) >= len(steps) - ("say" in steps[-1]), report
        self.prompt = report["prompt"]
        return report["seen"]

    def serve(self, command, *steps):
        """Runs a command that uses the client as its model. See clients_reviewer.py."""
        job = {"command": list(map(str, command)), "port": _PORT, "steps": steps}
        run = self.confined(sys.executable, _MODEL.with_name("clients_reviewer.py"), stdin=json.dumps(job))
        assert run.returncode == 0, run.stderr
        return json.loads(run.stdout)

    def confined(self, *command, stdin="", cwd="."):
        """It can write only to the test's folder, and all that it starts ends with it."""
        walls = "--ro-bind / / --dev /dev --proc /proc --unshare-net --unshare-pid --die-with-parent"
        variables = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(self.temp)),
            **dict.fromkeys(("ANTHROPIC_API_KEY", "SCRIPTED_KEY"), "dummy"),
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **self.variables,
        }
        return subprocess.run(
            [self.bin / "bwrap", *walls.split(), "--bind", self.scratch, self.scratch, *command],
            cwd=self.repo.root / cwd,
            env=variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
