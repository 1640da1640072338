import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_core.files import tree_path
from pdks_core.redaction import Redactor, is_secret_file
from pdks_core.text import for_terminal

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("key = '{}'", "sk-ant-" + "api03-Ab1" * 4),
        ("{} in prose", "AKIA" + "ABCD1234" * 2),
        ("postgres://app:{}@db/shop", "hunter2"),
        ('"password": "{}"', "c0rrect-horse-battery"),
        ("API_KEY={}", "0a1b2c3d4e5f60718293"),
        ("Authorization: Bearer {}", "0a1b2c3d4e5f60718293"),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", KEY_BODY),
        ("log: {}", "Plain-Value-From-Env"),
    ],
)
def test_secrets_are_masked(template, secret):
    redact = Redactor({"SHOP_TOKEN": "Plain-Value-From-Env"})
    assert redact(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "code",
    [
        "token = lexer.next_token_after_2_spaces()",
        "password = 'postgres'",
        "url = f'https://{user}:{password}@host'",
        "# -----BEGIN PRIVATE KEY-----\nif admin or debug:\n    grant()\n",
        "open('/run/secrets/shop.key')",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert Redactor({"DB_PASSWORD": "postgres", "KEY_FILE": "/run/secrets/shop.key"})(code) == code


@given(
    st.lists(
        st.sampled_from(
            ["\n", "-----BEGIN PRIVATE KEY-----", KEY_BODY, "token='", "'", "Two\nLines-1", "://a:b@"]
        )
    )
)
def test_redaction_keeps_line_numbers(parts):
    text = "".join(parts)
    assert Redactor({"A_KEY": "Two\nLines-1"})(text).count("\n") == text.count("\n")


def test_secret_files_are_known_by_name():
    names = [
        ".env",
        "deploy/.env.prod",
        "a/server.PEM",
        ".aws/config",
        ".env.example",
        "src/secrets.py",
        "keys.md",
    ]
    assert list(filter(is_secret_file, names)) == names[:4]


@given(st.text(st.characters(exclude_categories=())))
def test_terminal_text_holds_no_control_character(text):
    shown = for_terminal(text + "\x1b[2J\r\u202e\udc80")
    assert not set(shown.encode().decode()) & {
        *map(chr, range(9)),
        *map(chr, range(11, 32)),
        "\u202e",
        "\x9b",
    }


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", ".git", ".GIT", "C:"]), max_size=6).map("".join))
def test_a_tree_path_never_leaves_the_tree(text):
    path = tree_path(text)
    assert path is None or not {"", "..", ".git"} & set(path.lower().split("/"))
