"""Claude on Google's Vertex AI."""

from typing import Any

import anthropic

from pdks_verify.providers.clouds import addresses
from pdks_verify.providers.clouds.claude import ClaudeInACloud
from pdks_verify.providers.conversation import ProviderError


class Vertex(ClaudeInACloud):
    """The provider for Claude on Vertex AI."""

    def _open_client(self, **options: Any) -> anthropic.AsyncAnthropicVertex:
        region, project = addresses.google_region(), addresses.google_project()
        if not (region and project):
            raise ProviderError(
                "Vertex AI needs a region and a project. Set CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID."
            )
        token = self._key_unless_signed_in("google.auth.transport.requests", "vertex")
        return anthropic.AsyncAnthropicVertex(
            region=region, project_id=project, access_token=token, base_url=self._address, **options
        )

    def _key_advice(self) -> str:
        return (
            f"Run `gcloud auth application-default login`, or set {self._key_env} to an access token. "
            "For a Google Cloud machine's own account, set NO_GCE_CHECK=false."
        )
