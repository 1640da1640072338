"""The one place where a request is sent again."""

from collections.abc import Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential, wait_random

from pdks_verify.providers.conversation import ModelReply, ModelRequest, Provider, ProviderError
from pdks_verify.providers.failures import AttemptTimeoutError

LONGEST_WAIT = 120
MOST_TIMEOUTS = 2

_back_off = wait_exponential(multiplier=0.4, max=30) + wait_random(0, 0.3)


async def send_with_retries(
    provider: Provider,
    request: ModelRequest,
    *,
    attempts: int = 4,
    on_retry: Callable[[str], None] | None = None,
) -> ModelReply:
    """Send the request, and again after each failure that may pass.

    `on_retry` gets a sentence for people before each wait.
    """
    failures: list[ProviderError] = []

    async def attempt() -> ModelReply:
        try:
            return await provider.send(request)
        except ProviderError as failure:
            failures.append(failure)
            if failure.retryable and (reason := _reason_to_give_up(failures, attempts)):
                raise ProviderError(f"{failure} {reason}") from failure
            raise

    def wait(state: RetryCallState) -> float:
        asked_for = failures[-1].retry_after
        return _back_off(state) if asked_for is None else asked_for

    def announce(state: RetryCallState) -> None:
        if on_retry:
            next_attempt = f"Attempt {state.attempt_number + 1} of {attempts}"
            on_retry(f"{failures[-1]} {next_attempt} follows in {state.upcoming_sleep:.1f} s.")

    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, ProviderError) and error.retryable),
        wait=wait,
        before_sleep=announce,
    )
    return await retrying(attempt)


def _reason_to_give_up(failures: list[ProviderError], attempts: int) -> str | None:
    asked_for = failures[-1].retry_after or 0
    if asked_for > LONGEST_WAIT:
        return (
            f"It asks for a wait of {asked_for:.0f} s, over the limit of {LONGEST_WAIT} s. Run again later."
        )
    timeouts = sum(isinstance(failure, AttemptTimeoutError) for failure in failures)
    if len(failures) >= attempts or timeouts >= MOST_TIMEOUTS:
        return f"Gave up after attempt {len(failures)}."
    return None
