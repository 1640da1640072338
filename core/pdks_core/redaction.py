"""Keep credentials out of prompts, reports and the ledger."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

MASK = "[redacted]"

_SECRET_VARIABLE = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS?|CUSTOM_HEADERS)(_|$)", re.IGNORECASE
)
_SHORTEST_SECRET = 8
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(.{1,16000}?)(-----END|\Z)", re.DOTALL
)
_KNOWN_TOKEN = re.compile(
    r"\b(?:sk-(?:ant|proj|svcacct|admin)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}|[sr]k_live_\w{16,}"
    r"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{36}"
    r"|pypi-[\w-]{50,}|xai-[A-Za-z0-9]{30,}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,})"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{1,100}:)[^\s/@{$]{3,200}(?=@)")
_SECRET_NAME = r"(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)"
_VALUE = r"(?=[^\s\"']{0,200}\d)(?=[^\s\"']{0,200}[A-Za-z])"
_ASSIGNED_SECRET = re.compile(
    rf"({_SECRET_NAME}[\"']?(?:: ?str)? ?[:=] ?[\"']){_VALUE}[^\s\"'{{]{{12,500}}(?=[\"'])"
    rf"|({_SECRET_NAME}(?:=|: )|Bearer ){_VALUE}[\w+/=-]{{16,500}}(?![\w.(\[])",
    re.IGNORECASE,
)
_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials", "credentials.json", "credentials.toml", "service-account*.json"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "*.tfvars", "*.tfstate"),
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
    return not _SECRET_FOLDERS.isdisjoint(folders) or any(fnmatchcase(name, glob) for glob in _SECRET_FILES)


class Redactor:
    """Masks the environment's own secrets and whatever looks like a credential. Line numbers survive."""

    def __init__(self, environment: Mapping[str, str], also_secret: tuple[str, ...] = ()) -> None:
        values = {
            value.strip()
            for name, value in environment.items()
            if name in also_secret or (_SECRET_VARIABLE.search(name) and _could_be_secret(value))
        }
        self._values = sorted((v for v in values if len(v) >= _SHORTEST_SECRET), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = self.own_secrets(text)
        text = _PRIVATE_KEY.sub(lambda key: key[1] + re.sub(r"[^\n]{2,}", MASK, key[2]) + key[3], text)
        text = _KNOWN_TOKEN.sub(MASK, text)
        text = _URL_PASSWORD.sub(lambda match: match[1] + MASK, text)
        return _ASSIGNED_SECRET.sub(lambda match: (match[1] or match[2]) + MASK, text)

    def own_secrets(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK + "\n" * value.count("\n"))
        return text

    def data(self, value: Any) -> Any:
        """Redact every string in JSON data."""
        if isinstance(value, str):
            return self(value)
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        return value


def _could_be_secret(value: str) -> bool:
    """Paths and plain words (`POSTGRES_PASSWORD=postgres`) also occur in code, and masking would garble it."""
    is_path = value.startswith("/") and re.search(r"[.]|^/(home|run|var|etc|tmp|Users|root)/", value)
    return not is_path and not re.fullmatch(r"[a-z_]{1,12}|\d{1,12}", value)
