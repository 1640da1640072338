"""Claude on Azure, through Microsoft Foundry."""

from typing import Any

import anthropic

from pdks_verify.providers.clouds.claude import ClaudeInACloud
from pdks_verify.providers.service import required_key


class Foundry(ClaudeInACloud):
    """The provider for Claude on Microsoft Foundry."""

    def _open_client(self, **options: Any) -> anthropic.AsyncAnthropicFoundry:
        return anthropic.AsyncAnthropicFoundry(
            api_key=required_key(self._key_env), base_url=self._address, **options
        )
