"""Model names, and the table that leads from a name to its provider."""

from dataclasses import dataclass
from importlib import import_module

from pdks_core.errors import PdksError
from pdks_verify.providers.conversation import Connection, Provider
from pdks_verify.providers.service import Service, without_secrets

SERVICES = {
    "anthropic": Service(
        "anthropic_messages.AnthropicMessages",
        url_env="ANTHROPIC_BASE_URL",
        key_env="ANTHROPIC_API_KEY",
        default_url="https://api.anthropic.com",
    ),
    "openai": Service(
        "openai_responses.OpenAIResponses",
        url_env="OPENAI_BASE_URL",
        key_env="OPENAI_API_KEY",
        default_url="https://api.openai.com/v1",
    ),
    "compatible": Service(
        "chat_completions.ChatCompletions",
        url_env="OPENAI_BASE_URL",
        key_env="OPENAI_API_KEY",
        json_actions=True,
    ),
}


@dataclass(frozen=True)
class ModelName:
    provider: str
    id: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.id}"


def parse_model(name: str) -> ModelName:
    provider, colon, model_id = name.partition(":")
    fix = f"Write one of {', '.join(f'{known}:ID' for known in SERVICES)}."
    if provider not in SERVICES:
        problem = "an unknown provider" if colon else "no provider"
        raise PdksError(f"The model name {name!r} has {problem}.", fix)
    if not model_id or model_id != model_id.strip():
        raise PdksError(f"The model name {name!r} needs a model id right after the colon.", fix)
    return ModelName(provider, model_id)


def endpoint(name: ModelName, base_url: str | None) -> str:
    """The address in use, safe to show and to store. Empty if there is none, which `connect` reports."""
    return without_secrets(SERVICES[name.provider].address(base_url))


def offers_json_actions(name: ModelName) -> bool:
    return SERVICES[name.provider].json_actions


def connect(name: ModelName, connection: Connection) -> Provider:
    """Sends nothing. Raises ProviderError if the address or the credentials are missing."""
    service = SERVICES[name.provider]
    module, _, class_name = service.implementation.partition(".")
    provider: Provider = getattr(import_module(f"{__package__}.{module}"), class_name)(connection, service)
    return provider
