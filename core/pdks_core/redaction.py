"""Keep credentials out of prompts, reports and the ledger."""

from __future__ import annotations

import re
from functools import cache

from pdks_core.masking import MASK, could_be_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

_SECRET_VARIABLE = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS?|CUSTOM_HEADERS"
    r"|CONNECTION_STRING|IDENTITY_HEADER)(_|$)",
    re.IGNORECASE,
)
SHORTEST_SECRET = 8
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(.{1,16000}?)(-----END|\Z)", re.DOTALL
)
# Only the encoded runs: a marker in a comment must not hide the code after it from review.
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{20,}")
_KNOWN_TOKEN = re.compile(
    r"\b(?:sk-(?:ant|proj|svcacct|admin)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}|[sr]k_live_\w{16,}"
    r"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{36}"
    r"|pypi-[\w-]{50,}|xai-[A-Za-z0-9]{30,}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}"
    r"|(?:ABSK|bedrock-api-key-|IQoJb3JpZ2lu|FwoGZXIvYXdz)[A-Za-z0-9+/=]{40,}"
    r"|ya29\.[\w.-]{20,}|1//0[\w-]{40,}|GOCSPX-[\w-]{20,}"
    r"|[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{26}|\w[\w.~-]{2}[78]Q~[\w.~-]{31,34})"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{1,100}:)[^\s/@{$]{3,200}(?=@)")
_SECRET_NAME = r"(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)"
_VALUE = r"(?=[^\s\"']{0,200}\d)(?=[^\s\"']{0,200}[A-Za-z])"
_ASSIGNED_SECRET = re.compile(
    rf"({_SECRET_NAME}[\"']?(?:: ?str)? ?[:=] ?[\"']){_VALUE}[^\s\"'{{]{{12,500}}(?=[\"'])"
    rf"|({_SECRET_NAME}(?:=|: )|Bearer ){_VALUE}[\w+/=-]{{16,500}}(?![\w.(\[])",
    re.IGNORECASE,
)
_GIVEN_SECRET = (
    r"(?i)((?:key|token|secret|passw(?:or)?d|otp)\w{0,20}=|--[\w-]{0,20}(?:key|token|secret|password|otp) "
    r"|\b(?:Bearer|Basic|(?:token|key|password):) |(?:-u|--user) [^\s:]{1,100}:"
    r"|\b(?=sk-ant-[\w-]{8}|gh[pousr]_\w{16}|github_pat_\w{20}|xox[a-z]-[\w-]{10}))\S+"
)
_CUT_VALUE = re.compile(r"(?<![\w+/-])([\w+/-]*+)(\.\.\.|…)([\w+/-]*)")
_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials", "credentials.json", "credentials.toml", "service-account*.json"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "*.tfvars", "*.tfstate"),
    # Google's sign-in step for GitHub Actions writes the second into the checkout.
    *("application_default_credentials.json", "gha-creds-*.json", ".credentials.json", "msal_token_cache.*"),
    *(
        "id_rsa",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
        "*.pem",
        "*.key",
        "*.p12",
        "*.pfx",
        "*.jks",
        "*.keystore",
    ),
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg"}
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")


def is_secret_file(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if name.endswith(_TEMPLATE_ENDINGS):
        return False
    if folders[-1:] == [".codex"] and name == "auth.json":
        return True
    return not _SECRET_FOLDERS.isdisjoint(folders) or _secret_file_names().match(name) is not None


@cache
def _secret_file_names() -> re.Pattern[str]:
    from fnmatch import translate

    return re.compile("|".join(map(translate, _SECRET_FILES)))


class Redactor:
    """Masks the environment's own secrets and whatever looks like a credential. Line numbers survive."""

    def __init__(
        self,
        environment: Mapping[str, str],
        also_secret: tuple[str, ...] = (),
        *,
        values: Iterable[str] = (),
        values_in_code: Iterable[str] = (),
    ) -> None:
        """Collect the values to mask: the environment's secrets, `values` and `values_in_code`.

        Code that must still run keeps `values_in_code`.
        """
        own = (
            value.strip()
            for name, value in environment.items()
            if name in also_secret or (is_secret_name(name) and could_be_secret(value))
        )
        self._certain = _longest_first([*own, *values])
        self.values = _longest_first([*self._certain, *values_in_code])

    def __call__(self, text: str) -> str:
        text = _without_known_forms(self._without_cut_values(_without(self.values, text)))
        text = _URL_PASSWORD.sub(lambda match: match[1] + MASK, text)
        return _ASSIGNED_SECRET.sub(lambda match: (match[1] or match[2]) + MASK, text)

    def command(self, line: str) -> str:
        """Redact a command that is only shown. This is stricter: whatever is given as a secret is masked."""
        from pdks_core.passwords import without_passwords

        return re.sub(_GIVEN_SECRET, lambda match: match[1] + MASK, self(without_passwords(line)))

    def certain(self, text: str) -> str:
        """Mask only certain secrets, for code that must still run, where a password is likely made up."""
        return _without_known_forms(_without(self._certain, text))

    def _without_cut_values(self, text: str) -> str:
        """Mask what is left of a value that a test runner shortened, as in `'0123456789...wxyz'`."""

        def masked(match: re.Match[str]) -> str:
            parts = (match[1], match[3])
            is_cut = any(len(it) >= SHORTEST_SECRET and it in value for it in parts for value in self.values)
            return MASK if is_cut else match[0]

        return _CUT_VALUE.sub(masked, text) if self.values and ("..." in text or "…" in text) else text


def is_secret_name(name: str) -> bool:
    return _SECRET_VARIABLE.search(name) is not None


def map_strings(change: Callable[[str], str], data: Any) -> Any:
    """Return JSON data with `change` applied to every string value."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list | tuple):
        return [map_strings(change, item) for item in data]
    if isinstance(data, dict):
        return {key: map_strings(change, item) for key, item in data.items()}
    return data


def _longest_first(values: Iterable[str]) -> list[str]:
    """Sort so that a value is masked before any part of it."""
    return sorted({it for it in values if len(it) >= SHORTEST_SECRET}, key=lambda it: (-len(it), it))


def _without(values: list[str], text: str) -> str:
    for value in values:
        text = text.replace(value, MASK + "\n" * value.count("\n"))
    return text


def _without_known_forms(text: str) -> str:
    text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_MATERIAL.sub(MASK, key[2]) + key[3], text)
    return _KNOWN_TOKEN.sub(MASK, text)
