"""What must hold for every host, and for a new one that is only a folder and a row."""

import json
import sys

import pytest

import polydeukes.hosts
from polydeukes.doctor.hosts import committed_commands
from polydeukes.hosts.adapters import adapter_for
from polydeukes.hosts.event import BEFORE, HookReply
from polydeukes.hosts.registry import HOSTS, has_a_hosts_variable, load_part
from polydeukes.project.places import last_call
from support.command import pdks
from support.rules import configure

TOY_FOLDER = {
    "__init__.py": """
from polydeukes.hosts.base import Host
from polydeukes.hosts.translators import or_by_path, write


class Toy(Host):
    name = "toy"
    marker_variables = ("TOY_SESSION",)
    shells = ("look",)
    editors = {"view_as": or_by_path(write)}
    protected_files = (".toy/hooks.json",)


HOST = Toy()
""",
    "adapter.py": """
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.toy import HOST


class ToyAdapter(Adapter):
    host = HOST
    title = "Toy"
    file = ".toy/hooks.json"
    skills = ".toy/skills"
    server_file = ".toy/servers.json"


ADAPTER = ToyAdapter()
""",
}
# Cursor takes silence for a failure, and its "allow" skips none of its own prompts.
GO_ON = {"cursor": '{"permission": "allow"}\n'}
RULES = {"protectedPaths": ["locked.txt"]}

every_host = pytest.mark.parametrize("name", [*HOSTS, "toy"])


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    folder = tmp_path / "more-hosts" / "toy"
    folder.mkdir(parents=True)
    for file, text in TOY_FOLDER.items():
        (folder / file).write_text(text)
    monkeypatch.setattr(polydeukes.hosts, "__path__", [*polydeukes.hosts.__path__, str(folder.parent)])
    monkeypatch.setitem(HOSTS, "toy", load_part("toy").HOST)
    yield
    for module in ("polydeukes.hosts.toy", "polydeukes.hosts.toy.adapter"):
        sys.modules.pop(module, None)


@pytest.fixture
def project(repo):
    return configure(repo, RULES)


def send(project, name, tool, arguments):
    """Ask ahead of a tool call, in that host's own shape of payload."""
    payload = adapter_for(name).tool_payload(project.root, tool, arguments)
    return pdks(project, "hook", name, stdin=json.dumps(payload).replace("pdks-doctor", "s"))


def run(project, name, command):
    return send(project, name, HOSTS[name].shells[0], {"command": command})


def writing(tool, path):
    if tool == "apply_patch":
        return {"command": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"}
    return {"file_path": path, "notebook_path": path, "content": "x"}


@every_host
def test_a_harmless_command_passes_without_a_word_and_is_known_as_this_hosts(project, name):
    reply = run(project, name, "true")
    assert (HOSTS[name].name, reply.code, reply.out, reply.err) == (name, 0, GO_ON.get(name, ""), "")
    assert [each for each in HOSTS if last_call(str(project.root), each)] == [name]


@every_host
def test_the_tools_of_every_host_are_judged(project, name):
    calls = {tool: {"command": "rm locked.txt"} for host in HOSTS.values() for tool in host.shells}
    calls |= {tool: writing(tool, "locked.txt") for host in HOSTS.values() for tool in host.editors}
    project.write({"locked.txt": ""})
    for tool, arguments in calls.items():
        reply = send(project, name, tool, arguments)
        assert (reply.code, "protected path locked.txt" in reply.err) == (2, True), tool


@every_host
def test_the_registration_of_every_host_is_protected(project, name):
    adapters = list(map(adapter_for, HOSTS))
    for path in (path for adapter in adapters for path in adapter.settings_files(project.root)):
        reply = send(project, name, "Write", writing("Write", str(path)))
        assert (reply.code, "protected path" in reply.err) == (2, True), path


@every_host
def test_no_answer_skips_the_users_own_prompt(name):
    reply = HookReply()
    reply.context.append("Advice.")
    code, out, err = HOSTS[name].answer(BEFORE, reply)
    assert (code, "allow" in out, "Advice." in out + err) == (0, name in GO_ON, True)


@every_host
def test_its_variables_mark_a_process_as_an_agents(name, monkeypatch):
    for variable in HOSTS[name].marker_variables:
        with monkeypatch.context() as patched:
            assert not has_a_hosts_variable()
            patched.setenv(variable, "1")
            assert has_a_hosts_variable()


@every_host
def test_it_reads_the_journals_that_it_names(name):
    if HOSTS[name].journal_folders:
        journal = load_part(name, "journal")
        assert (journal.header_of({}), callable(journal.entries)) == (None, True)


@every_host
def test_it_reads_the_tool_from_its_own_payload(project, name):
    tool, arguments = HOSTS[name].shells[0], {"command": "true"}
    event = HOSTS[name].read(adapter_for(name).tool_payload(project.root, tool, arguments))
    assert (event.name, event.tool, event.args) == (BEFORE, tool, arguments)


@every_host
def test_a_payload_that_cannot_be_read_blocks(project, name):
    assert [pdks(project, "hook", name, stdin=text).code for text in ("", "[]", "{}")] == [2, 2, 2]


@every_host
def test_the_write_that_doctor_tries_is_blocked(project, name):
    call = adapter_for(name).writing_call(project.root / "locked.txt", "x\n")
    assert "protected path locked.txt" in send(project, name, *call).err


@every_host
def test_init_registers_each_event_once_and_remove_takes_all_of_it_out(project, name):
    adapter = adapter_for(name)
    assert [pdks(project, "adapter", name, "init", "--mcp").code for _ in range(2)] == [0, 0]
    registered = sorted(committed_commands(project.root, adapter))
    assert [event for event, _ in registered] == sorted(adapter.events)
    assert all(adapter.is_our_command(command) for _, command in registered)
    ours = [project.root / each for each in (adapter.file, adapter.skills, adapter.server_file)]
    assert all(path.exists() for path in ours)
    assert pdks(project, "adapter", name, "remove").code == 0
    assert not any(path.exists() for path in ours)
