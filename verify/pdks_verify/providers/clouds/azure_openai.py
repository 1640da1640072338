"""OpenAI's models on Azure, through the Responses API."""

import os
from typing import Any

import openai

from pdks_verify.providers.openai_responses import OpenAIResponses
from pdks_verify.providers.service import missing_key, optional_key

_TOKEN_ENV = "AZURE_OPENAI_AD_TOKEN"


class AzureOpenAI(OpenAIResponses):
    """The provider for OpenAI's models on Azure."""

    def _open_client(self, **options: Any) -> openai.AsyncAzureOpenAI:
        token = None if self._connection.api_key_env else optional_key(_TOKEN_ENV)
        key = None if token else self._given_key()
        if not (token or key):
            raise missing_key(f"{self._key_env}, or {_TOKEN_ENV} to a Microsoft Entra token")
        resource = self._address.rstrip("/").removesuffix("/v1").removesuffix("/openai")
        version = os.environ.get("OPENAI_API_VERSION", "").strip() or "v1"
        # Dated versions are served beside the v1 API, not under it.
        path = "openai" if version[0].isdigit() else "openai/v1"
        return openai.AsyncAzureOpenAI(
            api_key=key, azure_ad_token=token, api_version=version, base_url=f"{resource}/{path}", **options
        )

    def _key_advice(self) -> str:
        if self._connection.api_key_env:
            return super()._key_advice()
        return f"Set {self._key_env} to a valid key, or {_TOKEN_ENV}, which outranks it, to a fresh token."
