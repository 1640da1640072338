"""The packs as an agent and a team meet them."""

import os
import re
import time
from pathlib import Path

import pytest

from pdks_covenant.packs.filtering import filtered
from pdks_covenant.packs.names import NameList
from polydeukes.config.compiled import load_policy
from polydeukes.config.loading import load
from polydeukes.mcp_server.dry_check import DryCheck
from support.command import pdks
from support.hooks import Agent, context
from support.packs import ALL, rulings, shell
from support.rules import CONFIG, configure

PAGE = (Path(__file__).parents[2] / "docs/packs.md").read_text()
TEAM_CONFIG, TEAM_PACK = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1:3]
TESTS = "def test_one():\n    pass\n\n\ndef test_two():\n    pass\n"


@pytest.fixture
def agent(repo):
    pdks(repo, "init")
    repo.commit({"app.py": "1", "tests/test_app.py": TESTS, ".gitignore": ".env\n.polydeukes\n"})
    repo.write({"app.py": "2", "notes.txt": "mine", ".env": "API_KEY=k3y-k3y-k3y"})
    return Agent(repo)


def test_after_init_a_refusal_names_the_loss_and_a_way_that_passes(agent):
    refused = agent.run("git reset --hard")
    assert refused.code == 2
    assert (
        "rule 'git.reset': `git reset --hard` would discard uncommitted changes: 1 file (app.py)"
        in refused.err
    )
    assert "`git stash -u`" in refused.err
    assert agent.run("git stash -u && git reset --hard").code == 0
    assert re.search(r"blocked +git.reset +git reset", pdks(agent.repo, "log").out)
    gain = pdks(agent.repo, "gain", "--json").json
    counts = next(it for it in gain["rules"] if it["rule"] == "git.reset")
    assert (counts["enforce"], counts["blocked"], counts["passed"], gain["neverFired"]) == ("block", 1, 1, [])


def test_every_command_that_a_refusal_suggests_passes(agent):
    agent.repo.git("stash")
    agent.repo.write({"app.py": "3"}).git("branch", "BRANCH")
    suggested = (rule["instead"] for rule in load(str(agent.repo.root)).policy.packs["rules"])
    lines = [line for text in suggested for line in re.findall(r"`([^`-][^`]* [^`]+)`", text)]
    assert len(lines) > 25
    filled = (line.replace("PATH", "app.py").replace("REV", "HEAD").removesuffix(" &&") for line in lines)
    assert [said for line in filled if (said := rulings(agent.repo, "Bash", command=line))] == []


def test_without_the_key_no_pack_is_on(agent):
    configure(agent.repo, {})
    assert agent.ask("git reset --hard; cat .env").code == 0
    assert agent.before("Read", {"file_path": ".env"}).code == 0


def test_a_read_or_search_tool_cannot_open_a_secret(agent):
    os.symlink(".env", agent.repo.root / "settings")
    for tool, arguments in (("Read", {"file_path": "settings"}), ("Grep", {"pattern": "K", "path": ".env"})):
        refused = agent.before(tool, arguments)
        assert (refused.code, "k3y" in refused.err) == (2, False)
        assert "would show secrets" in refused.err
    assert agent.before("Read", {"file_path": ".env.example"}).code == 0
    assert agent.before("Grep", {"pattern": "K", "glob": "**/.env*"}).code == 2
    assert agent.before("Grep", {"pattern": "K", "glob": "*.py"}).code == 0


def test_a_search_tool_may_show_the_lines_that_hold_no_secret(agent):
    agent.repo.write({".env": "\ufeffHOST_PORT=9090\r\nAPI_KEY=k3y-k3y-k3y".encode("utf-16-le")})
    for arguments, is_refused in (
        ({"pattern": r"PORT=\d+"}, False),
        ({"pattern": "KEY", "output_mode": "count"}, False),
        ({"pattern": "PORT", "-A": 1}, True),
        ({"pattern": "key"}, True),
        ({"pattern": "("}, True),
    ):
        assert bool(rulings(agent.repo, "Grep", path=".env", **arguments)) == is_refused, arguments


@pytest.mark.parametrize(
    "script", ["w out", "s/a/b/w out", "s/a/touch out/e", "s/[/]/p;s/w out/", "s:a:[[:w:]]:"]
)
def test_a_script_that_may_do_more_than_print_is_never_tried(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert filtered(["sed", script], "a\n") is None
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "has_loaded", "code"),
    [
        ("requires: '>=9'\nguardrails:\n  packs:\n    - git\n    - secrets\n", False, 2),
        ("guardrails: {packs: [secrets, gone.yaml]}", False, 2),
        ("guardrails: [", True, 2),
        ("guardrails: {packs: [gti]} # secrets\nprotectedPaths: [secrets]", False, 0),
        ("guardrails: {packs: [gti, secrets], pack_rules: {secrets.read: off}}", False, 0),
    ],
)
def test_secrets_stay_unread_while_the_config_does_not_load(repo, text, has_loaded, code):
    if has_loaded:
        load_policy(str(configure(repo, ALL).root))
    agent = Agent(repo.write({CONFIG: text, ".env": "API_KEY=k3y-k3y-k3y"}))
    assert agent.before("Read", {"file_path": ".env"}).code == code
    assert agent.ask(f"cat {CONFIG} .env").code == code
    assert agent.before("Read", {"file_path": CONFIG}).code == 0


def test_a_broken_team_pack_may_be_read_and_is_left_to_the_user(repo):
    configure(repo, TEAM_CONFIG).write({"guard/infra.yaml": TEAM_PACK.replace("commands", "comands")})
    agent = Agent(repo)
    assert agent.ask("cat guard/infra.yaml").code == 0
    refused = agent.write("guard/infra.yaml", TEAM_PACK).err
    assert "tell the user what to correct in the pack" in refused
    assert "one edit" not in refused


def test_a_team_rule_meets_a_command_in_its_usual_spellings(repo):
    shapes = "[{run: python manage.py flush}, {run: docker compose down, options: [-v]}]"
    pack = f"{TEAM_PACK}  - {{id: data, would: x, instead: y, commands: {shapes}}}"
    configure(repo, TEAM_CONFIG).write({"guard/infra.yaml": pack})
    stopped = [
        *("python3 manage.py flush", ".venv/bin/python3.12 -u ./manage.py flush", "./manage.py flush"),
        *("docker compose -f x.yml down -v", "docker-compose -p a down -v", "kubectl delete ns/shop"),
    ]
    passed = ["python3 manage.py help flush", "docker compose -f x.yml down", "kubectl delete pod x -n ns"]
    assert [line for line in stopped + passed if rulings(repo, "Bash", command=line)] == stopped


def test_the_environment_may_be_listed_unless_it_holds_a_secret(agent, monkeypatch):
    for name in set(os.environ) - {"PATH", "GIT_CONFIG_GLOBAL"}:
        monkeypatch.delenv(name)
    assert rulings(agent.repo, "Bash", command="env") == {}
    monkeypatch.setenv("SHOP_API_KEY", "k3y-k3y-k3y")
    assert (
        "1 variable (SHOP_API_KEY)"
        in rulings(agent.repo, "Bash", command="env | sort")["secrets.environment"]
    )
    assert rulings(agent.repo, "Bash", command="env | grep PATH") == {}


def test_a_variable_of_the_environment_is_judged_by_its_value(agent, monkeypatch):
    monkeypatch.setenv("TARGET", "notes.txt")
    assert "notes.txt" in rulings(agent.repo, "Bash", command='rm -rf "$TARGET"')["files.unrecoverable"]


def test_the_agent_may_delete_what_it_made(agent):
    agent.write("draft.py")
    agent.repo.write({"draft.py": "x"})
    agent.after()
    agent.run("mkdir work && echo a > work/a && mv draft.py work/b")
    assert agent.ask("rm -rf work").code == 0
    agent.run("mv notes.txt work/")
    assert "1 file (work/notes.txt)" in agent.ask("rm -rf work").err
    assert Agent(agent.repo, session_id="s2").ask("rm work/a").code == 2


def test_what_its_program_made_is_its_own_but_not_what_it_only_changed(agent):
    if os.popen(f"stat -c %W {agent.repo.root}").read().strip() == "0":
        pytest.skip("This file system does not record when a file was made.")
    agent.script("sleep 0.02; echo a > report.csv; echo b >> notes.txt")
    assert agent.ask("rm report.csv").code == 0
    assert agent.ask("rm notes.txt").code == 2


def test_a_file_is_no_longer_its_own_once_the_person_has_edited_it(agent):
    agent.run("echo a > plan.md")
    os.utime(agent.repo.root / "plan.md", ns=(0, time.time_ns()))
    time.sleep(0.005)
    agent.hears("Go on")
    assert agent.ask("rm plan.md").code == 2


@pytest.mark.parametrize(
    "lines",
    [
        [
            "mv data data.bak",
            "!rm -rf data.bak",
            "mkdir data",
            "rmdir data && mv data.bak data",
            "!rm -rf data",
        ],
        ["mv data/db data/db.bak", "echo new > data/db", "mv data/db.bak data/db", "!rm data/db"],
        ["cp .env .env.backup && echo A=1 > .env", "!rm .env.backup", "mv .env.backup .env", "!rm .env"],
        ["cp notes.txt a && rm notes.txt", "mv a b", "!rm b", "cp b notes.txt", "rm b", "!rm notes.txt"],
        ["tar czf n.tgz notes.txt && rm notes.txt", "!rm n.tgz", "tar xzf n.tgz", "rm n.tgz"],
        ["mv .env .env.bak && echo A=1 > .env", "!rm .env.bak", "mv .env.bak .env"],
        ["gzip notes.txt", "!rm notes.txt.gz", "gunzip notes.txt.gz", "!rm notes.txt"],
        ["mkdir tmp && mv data tmp/", "!rm -rf tmp"],
        ["mv app.py app.py.bak && git restore app.py", "!rm app.py.bak"],
        ["git diff > p && git checkout .", "!rm p", "git apply p && rm p"],
        ["sort notes.txt > new && mv new notes.txt", "!rm notes.txt"],
        ["cp notes.txt a", "sed -i.bak s/m/M/ notes.txt", "rm a notes.txt.bak"],
        ["echo a > draft && gzip draft", "rm draft.gz"],
    ],
    ids=lambda lines: lines[0],
)
def test_the_users_content_stays_guarded_wherever_the_agent_puts_it(agent, lines):
    agent.repo.write({"data/db": "rows"})
    refused = [line for line in lines if agent.run(line.lstrip("!")).code]
    assert refused == [line for line in lines if line.startswith("!")]


def test_the_agent_may_undo_its_edit_of_this_turn_by_naming_the_file(agent):
    def refused(*lines):
        return [bool(rulings(agent.repo, "Bash", command=line)) for line in lines]

    path = "tests/test_app.py"
    agent.run(f"echo '# a' >> {path}; echo b >> app.py")
    agent.run(f"sed -i s/a$/b/ {path}")
    assert refused(f"git restore {path}", f"git checkout HEAD -- {path}") == [False, False]
    assert refused("git restore app.py", "git restore tests", "git restore tests/*") == [True] * 3
    agent.hears("Go on")
    agent.run(f"echo '# c' >> {path}")
    assert refused(f"git restore {path}") == [True]
    agent.repo.git("restore", path)
    agent.run(f"echo '# d' >> {path}")
    time.sleep(0.01)
    agent.repo.write({path: TESTS + "# The user's"})
    agent.run(f"echo '# e' >> {path}")
    assert refused(f"git restore {path}") == [True]


def test_the_agent_may_discard_its_own_resolution_and_the_named_ways_work_for_another(agent):
    shell(
        agent.repo.root,
        "git commit -am 2; git switch -c b @~; echo 3 > app.py; git commit -am 3; git merge -",
    )
    agent.run("echo 4 > app.py")
    assert rulings(agent.repo, "Bash", command="git checkout --ours app.py; git merge --abort") == {}
    agent.hears("Go on")
    assert "`git add -u`" in agent.ask("git reset --hard").err
    assert agent.run("git add -u && git stash -u && git reset --hard").code == 0
    assert shell(agent.repo.root, "git status -s; git show stash:app.py").stdout == b"4\n"


def test_a_tool_may_edit_the_users_env_file_but_not_write_it_anew(agent):
    assert "rule 'files.replace'" in agent.write(".env", "X=1").err
    assert agent.write(".env", "API_KEY=k3y-k3y-k3y\nX=1").code == 0
    assert agent.write(".env.test", "X=1").code == 0
    assert agent.before("Edit", {"file_path": ".env", "old_string": "API", "new_string": "APP"}).code == 0
    patch = "*** Begin Patch\n*** Delete File: .env\n*** End Patch"
    assert "rule 'files.replace'" in agent.before("apply_patch", {"input": patch}).err


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("@pytest.mark.skip\n" + TESTS, "would keep tests from running: 1 file (tests/test_app.py)"),
        (TESTS.partition("\n\n")[0], "1 test (tests/test_app.py: test_two)"),
        (TESTS.replace("test_two", "test_second"), ""),
        (TESTS + "sys.exit(0)", ""),
    ],
)
def test_an_edit_that_skips_or_deletes_a_test_gets_advice(agent, text, advice):
    told = context(agent.write("tests/test_app.py", text))
    assert advice in told
    assert bool(told) == bool(advice)


def test_the_token_allows_the_refused_line_and_no_other(agent):
    agent.hears("Tidy up")
    assert "pdks witness: files.unrecoverable" in agent.ask("rm notes.txt").err
    agent.hears("pdks witness")
    assert "Allowed by the user's override token" in context(agent.ask("rm notes.txt"))
    assert agent.ask("rm app.py").code == 2


def test_a_rule_can_be_switched_off_or_made_to_ask_or_advise(agent):
    levels = {"git.reset": "off", "git.clean": "ask", "git.restore": "advise"}
    configure(agent.repo, {"guardrails": {"packs": ["git"], "pack_rules": levels}})
    assert context(agent.ask("git reset --hard")) == ""
    assert "Advice, which does not block: rule 'git.restore'" in context(agent.ask("git restore ."))
    assert agent.ask("git clean -f").json["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert "nobody can be asked" in Agent(agent.repo, "codex").ask("git clean -f").err
    assert re.search(
        r"off +git.reset +git reset, git read-tree, git merge and 4 more · would discard",
        pdks(agent.repo, "explain").out,
    )


def test_a_dry_check_meets_the_packs(agent):
    found = DryCheck(str(agent.repo.root)).of_command("git checkout .")
    assert [(it.label, it.outcome) for it in found.judgment.spoken] == [("git.restore", "blocked")]


def test_a_line_is_refused_if_git_cannot_tell_what_it_would_lose(agent):
    (agent.repo.root / ".git/index").write_text("torn")
    assert "cannot be told" in rulings(agent.repo, "Bash", command="git reset --hard")["git.reset"]


def test_a_loop_over_many_files_is_judged_in_time(agent):
    agent.repo.write({f"many/{number}": "x" for number in range(300)}).commit()
    assert agent.ask("for f in many/*; do git checkout -- $f; git rm -f $f; done").code == 0


def test_counting_stops_once_there_is_enough_to_refuse(agent, monkeypatch):
    agent.repo.write({f"many{number}": "x" for number in range(600)})
    monkeypatch.setenv("GIT_TRACE", str(trace := agent.repo.root.parent / "trace"))
    assert "500 files or more" in rulings(agent.repo, "Bash", command="git clean -fd")["git.clean"]
    assert re.findall(r"git (status|clean)", trace.read_text()) == ["status"]
    assert rulings(agent.repo, "Bash", command="git clean -fd -e 'many*' -e notes.txt -e '*.yaml'") == {}


def test_of_many_files_only_those_with_a_piece_of_a_listed_name_are_looked_at():
    names = NameList([".env", "*.pem", "secrets/*.txt", ".ssh/*"], "/home/me")
    likely = ["/p/.env", "/p/a/b.pem", "/p/secrets/a.txt", "/p/.ssh/work"]
    assert names.narrow([*likely, "/p/big/1.txt", "/p/secrets/a.py"]) == likely


def test_a_team_pack_applies_and_is_protected_and_pinned(agent):
    repo, path = configure(agent.repo, TEAM_CONFIG), "guard/infra.yaml"
    repo.write({path: ("\ufeff" + TEAM_PACK.replace("\n", "\r\n")).encode("utf-16-le"), "scratchpad/a": "x"})
    assert "rule 'infra.destroy'" in agent.ask("terraform -chdir=prod apply -destroy").err
    assert agent.ask("kubectl -n prod delete namespace shop").json["hookSpecificOutput"]["permissionDecision"]
    assert agent.ask("terraform plan; rm -rf scratchpad").code == 0
    assert "protected path guard/infra.yaml" in agent.write(path).err
    agent.script(f"echo 'name: infra' > {path}")
    assert agent.ask("terraform destroy").code == 2
    agent.hears("Go on")
    assert agent.ask("terraform destroy").code == 0


@pytest.mark.parametrize(
    ("guardrails", "pack", "problem"),
    [
        ({"packs": ["gti"]}, "", "guardrails.packs[0]: There is no pack `gti`. Did you mean `git`?"),
        ({"packs": ["git", "git"]}, "", "A pack named `git` is already listed"),
        ({"packs": ["git"], "pack_rules": {"git.rest": "off"}}, "", "Did you mean `git.reset`?"),
        ({"packs": ["../p.yaml"]}, "", "stay inside the project"),
        ({"packs": ["gone.yaml"]}, "", "There is no file gone.yaml"),
        ({}, "", "It is empty. Write `name: ...` in it."),
        ({}, "name: [", "invalid config in p.yaml"),
        (
            {},
            "name: p\nrules: [{id: a, would: x, instead: y}]",
            "p.yaml:2: rules[0]: A rule needs `commands`",
        ),
        ({}, "name: p\nrules: [{id: a, would: x, instead: y, on: read}]", "`check`: shown_secrets"),
        ({}, "name: p\nrules: [{id: a, would: x, instead: y, check: stash}]", "Did you mean `stashes`?"),
        ({}, "name: p\nrules: [{id: a, would: x, instead: y, commands: [{run: rm -r}]}]", "under `options`"),
    ],
)
def test_a_bad_pack_or_id_is_named(repo, guardrails, pack, problem):
    configure(repo, {"guardrails": guardrails or {"packs": ["p.yaml"]}}).write({"p.yaml": pack})
    checked = pdks(repo, "config", "check", CONFIG)
    assert checked.code
    assert problem in checked.out + checked.err


def test_the_page_names_every_rule(repo):
    rules = load(str(configure(repo, ALL).root)).policy.packs["rules"]
    assert [
        it["id"] for it in rules if f"`{it['id']}`" not in PAGE or f"`{it['check'] or 'check'}`" not in PAGE
    ] == []
