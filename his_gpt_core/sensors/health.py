"""What has come in on one input, and what was wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from his_gpt_core.world.errors import HisError


@dataclass
class InputHealth:
    """Counts of messages. A `refused` one was bad, and a `skipped` one was merely not used.

    `stamp_age_s` is how old the latest one was when it arrived.
    """

    received: int = 0
    used: int = 0
    refused: int = 0
    skipped: int = 0
    last_refusal: HisError | None = None
    stamp_age_s: float = 0.0

    def refuse(self, error: HisError) -> None:
        """Count a bad message, and keep the reason."""
        self.last_refusal = error.with_traceback(None)  # A traceback would keep the message alive.
        self.refused += 1

    @contextmanager
    def counting_refusals(self) -> Iterator[None]:
        """Count a `HisError` in the block as a refusal, and go on after it."""
        try:
            yield
        except HisError as error:
            self.refuse(error)
