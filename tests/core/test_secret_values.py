import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_core.git.repository import Repository
from pdks_core.masking import MASK
from pdks_core.redaction import Redactor
from pdks_core.secret_values import candidates_in
from pdks_core.snapshot import Selection, take_snapshot
from polydeukes.project_secrets import redactor_for


def found(text):
    candidates = candidates_in(text)
    return candidates.named | candidates.guessed


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("STRIPE=CanaryTracked11x\r\n", "CanaryTracked11x"),
        ("export PHRASE=correct-horse-battery # mine\n", "correct-horse-battery"),
        ('DB_PASS = "two words!"\n', "two words!"),
        ("# OLD_KEY='Canary#Old'\n", "Canary#Old"),
        ('{"a":{"clientSecret":"Canary Json"},"b":1}', "Canary Json"),
        ("db:\n  password: Canary!Yaml\n", "Canary!Yaml"),
        ("machine example.org login me password Canary!Netrc\n", "Canary!Netrc"),
        ("//example.org/:_authToken=Canary-Npm\n", "Canary-Npm"),
        ("URL=postgres://me:Canary!Url@localhost/db\n", "Canary!Url"),
        ("0f9a8b7c6d5e4f3a\n", "0f9a8b7c6d5e4f3a"),
        ("DB_PASSWORD=hunter2\n", "DB_PASSWORD=hunter2"),
    ],
)
def test_a_value_is_found_in_each_format(text, value):
    assert value in found(text)


def test_ordinary_values_are_no_secrets():
    text = "A=production\nB=127.0.0.1\nC=http://localhost:3000\nD=My shop\nE=./data/files\nF=${OTHER_NAME}\n"
    assert found(text + "TOKEN=${CI_TOKEN}\nURL=postgres://me:${DB_PASSWORD}@localhost/db\n") == set()


@settings(derandomize=True, deadline=None)
@given(st.from_regex(r"[A-Z][a-z]{3}[0-9][A-Za-z0-9]{8,30}", fullmatch=True), st.sampled_from(["", "'", '"']))
def test_a_generated_value_is_masked_under_any_name(value, quote):
    redact = Redactor({}, values=found(f"A=1\nANY={quote}{value}{quote}\nB=2\n"))
    assert redact(f"got {value!r}") == f"got '{MASK}'"
    assert redact(f"assert '{value[:9]}...{value[-3:]}' == more...") == f"assert '{MASK}' == more..."


def test_what_the_projects_code_holds_is_not_garbled(repo, tmp_path):
    env = "QUEUE=orders-high\nAPP=shop.settings\nSECRET_KEY=made-up-key-1\nOTHER=Canary11Copied\n"
    code = "QUEUE, KEY = 'orders-high', 'made-up-key-1'\n"
    config = "verify: {env: {SHOP_TOKEN: Canary22New, REGION: eu-central-1}}"
    head = {"new.py": "A = 'Canary11Copied'\n", "polydeukes.config.yaml": config}
    repo.branch({".env.test": env, "shop/settings.py": code}, head)
    with take_snapshot(Repository.discover(repo.root), Selection(), tmp_path / "scratch") as snapshot:
        redact = redactor_for(snapshot)
    ordinary = "orders-high shop.settings eu-central-1"
    assert redact(f"{ordinary} made-up-key-1 Canary11Copied Canary22New") == ordinary + f" {MASK}" * 3
    assert redact.certain(f"{code}Canary11Copied") == code + MASK
