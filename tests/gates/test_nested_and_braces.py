import pytest

from support.command import pdks
from support.hooks import Agent, context
from support.repos import Repo
from support.rules import configure

FILES = [".env", "a/.env", "db/keys", "a/db/keys", "a/x.pem", "a/x.crt", "a/x.der", "gen/a/b", "{x,y}"]


@pytest.mark.parametrize(
    ("glob", "protected"),
    [
        ("{.env,db/keys}", [".env", "a/.env", "db/keys"]),
        ("{/.env,./db/keys}", [".env", "db/keys"]),
        ("*.{pem,{crt,cer}}", ["a/x.pem", "a/x.crt"]),
        ("{*.{pem,der},gen/**}", ["a/x.pem", "a/x.der", "gen/a/b"]),
        ("{db,gen}/**", ["db/keys", "gen/a/b"]),
        ("{,a/}db/keys", ["db/keys", "a/db/keys"]),
        ("{x,y}", ["{x,y}"]),
    ],
)
def test_braces_in_protected_files(repo, glob, protected):
    configure(repo, {"guardrails": {"protected_files": [glob]}}).commit(dict.fromkeys(FILES, "x"))
    agent = Agent(repo)
    assert [path for path in FILES if agent.write(path).code] == protected
    reply = agent.script("".join(f"echo y > '{path}'\n" for path in FILES))
    assert all(path in reply.out + reply.err for path in protected)


@pytest.mark.parametrize(("glob", "warning"), [("*.{pem, key}", "A space"), ("{gen,x}", "`gen/**`")])
def test_braces_that_cannot_work_are_warned_of(repo, glob, warning):
    configure(repo, {"guardrails": {"protected_files": [glob]}}).write({"gen/a": ""})
    assert warning in pdks(repo, "config", "check").err


def telling(name):
    entry = {"when": {"path": "*.py"}, "action": {"inject": name + " {path}"}}
    formatter = {"run": ["sh", "-c", f"echo {name} >> {{path}}"], "path": "*.py"}
    return {"on": {"post_edit": [entry]}, "guardrails": {"format_on_edit": [formatter]}}


@pytest.mark.parametrize("cwd", [".", "sub", "sub/src"])
@pytest.mark.parametrize("is_a_repository", [False, True])
def test_post_edit_in_a_nested_project(repo, cwd, is_a_repository):
    configure(repo, telling("outer"))
    inner = configure(Repo(repo.root / "sub", create=is_a_repository), telling("inner"))
    inner.commit({"src/a.py": ""})
    agent = Agent(repo, cwd=str(repo.root / cwd))
    agent.write("sub/src/a.py")
    assert sorted(filter(None, context(agent.after()).splitlines())) == [
        "inner src/a.py",
        "outer sub/src/a.py",
    ]
    assert sorted((inner.root / "src/a.py").read_text().split()) == ["inner", "outer"]
