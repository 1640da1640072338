import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_core.errors import PdksError
from pdks_core.yaml12 import parse_yaml
from polydeukes.config.loading import load_file
from support.command import pdks
from support.hooks import Agent

CLEAN = "verify:\n  timeout: 30\n  checks:\n    - { id: 검사, run: no }\n"


def load(tmp_path, content):
    (tmp_path / "c.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_file(tmp_path / "c.yaml").config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_config_is_read_as_people_save_it(tmp_path, encoding, newline):
    settings = load(tmp_path, CLEAN.replace("\n", newline).encode(encoding)).verify
    assert (settings.timeout, settings.checks[0].id, settings.checks[0].run) == (30, "검사", "no")


def test_scalars_follow_the_core_schema():
    text = "[on, no, 010, 0o10, 0x1F, 1e3, 1_000, 12:30, 2026-01-02, ~, true, '1', -.inf]"
    assert parse_yaml(text, "c").data == [
        "on",
        "no",
        10,
        8,
        31,
        1e3,
        "1_000",
        "12:30",
        "2026-01-02",
        None,
        True,
        "1",
        -1e999,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("verify:\n  timeuot: 3\n", r"c.yaml:2: verify.timeuot: Unknown key. Did you mean `timeout`\?"),
        ("verify:\n  checks:\n    - id: a\n      rn: b\n", r":4: verify.checks\[0\].rn: .*`run`"),
        ("verify:\n  timeout: 1\n  timeout: 2\n", ":3: the key `timeout` is already on line 2"),
        ("verify:\n  timeout: -1\n", ":2: verify.timeout: .*greater than 0"),
        ("verify:\n  proof: pytest\n", "must contain {path}"),
        ("verify:\n  proposers: [{model: gpt}]\n", "openai:ID"),
        ("verify:\n  proposers: [{model: 'openai:a', run: b}]\n", "either `model` or `run`"),
        ("verify:\n  proposers: [{run: b, pass_env: [KEY]}]\n", "sandbox: false"),
        ("verify:\n\ttimeout: 1\n", ":2: .*Indent with spaces"),
        ("verify: !!python/object:os.system {}\n", "plain data"),
        ("verify: &a {env: *a}\n", "refers to itself"),
        ("version: 2\n", ":1: version"),
        ("- a\n", "should be a mapping"),
        ("", "is empty"),
        (b"verify: caf\xe9", "Save it as UTF-8"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
            "fewer aliases",
        ),
    ],
    ids=range(16),
)
def test_an_error_names_the_line_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(PdksError, match=message):
        load(tmp_path, text)


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
)


@given(st.dictionaries(st.text(max_size=5), DATA, max_size=3), st.sampled_from([None, 2, "\t"]))
def test_json_means_the_same_as_yaml(data, indent):
    assert parse_yaml(json.dumps(data, indent=indent), "c").data == data


@given(st.text("{}[]:,-&*!|>'\"#\n \ta1?%\\", max_size=30))
def test_any_text_parses_or_is_refused_in_words(text):
    try:
        json.dumps(parse_yaml(text, "c.yaml").data)
    except PdksError as error:
        assert str(error).startswith("c.yaml")  # noqa: PT017


def test_a_path_pattern_that_matches_no_file_is_warned_of(repo):
    config = "verify:\n  exclude: [./private, privat, '*.{py,js}']\n  untested: [scripts, '**/private/**']\n"
    run = pdks(repo.write({"polydeukes.config.yaml": config, "private/a.py": "A = 1\n"}), "config", "check")
    assert (run.code, re.findall(r"verify\.(\S+): `(.*?)` matches no", run.err)) == (
        0,
        [("exclude[1]", "privat"), ("untested[0]", "scripts")],
    )


@pytest.mark.parametrize(("path", "code"), [("a/b.pem", 2), ("c.key", 2), ("a/b.txt", 0)])
def test_protected_files_may_hold_braces(repo, path, code):
    repo.commit({"polydeukes.config.yaml": "guardrails: {protected_files: ['**/*.{pem,key}']}\n"})
    call = {"file_path": str(repo.root / path), "content": "x"}
    event = {"hook_event_name": "PreToolUse", "cwd": str(repo.root), "tool_name": "Write", "tool_input": call}
    assert pdks(repo, "hook", "claude-code", stdin=json.dumps(event)).code == code


@pytest.mark.parametrize("wanted", ['">=0.2"', '"0.1"', '">=0.2, <99"'])
def test_a_config_may_require_a_version(tmp_path, wanted):
    assert load(tmp_path, f"requires: {wanted}\n{CLEAN}").verify.timeout == 30


@pytest.mark.parametrize("wanted", ["0.10", "newest", '""', "[]"])
def test_what_is_no_range_of_versions_is_refused(tmp_path, wanted):
    with pytest.raises(PdksError, match=r'c\.yaml:1: requires.*in quotes, such as ">=0\.2"'):
        load(tmp_path, f"requires: {wanted}\n")


def test_a_config_for_a_later_version_says_so_and_no_agent_can_lower_it(repo):
    later = 'requires: ">=99"\nkey_of_that_version: 1\n'
    repo.branch({"polydeukes.config.yaml": later, "a.py": ""}, {"a.py": "x = 1\n"})
    verified = pdks(repo, "verify")
    assert (verified.code, "requires pdks >=99" in verified.err, "key_of" in verified.err) == (2, True, False)
    refusal = Agent(repo).write("polydeukes.config.yaml", "{}\n")
    assert (refusal.code, "requires pdks >=99" in refusal.err, "one edit" in refusal.err) == (2, True, False)
