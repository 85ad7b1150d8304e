"""What has come in on one input, and what was wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from his_gpt_core.world.errors import HisError


@dataclass
class InputHealth:
    received: int = 0
    used: int = 0
    refused: int = 0
    skipped: int = 0
    last_refusal: HisError | None = None
    stamp_age_s: float = 0.0

    def refuse(self, error: HisError) -> None:
        self.last_refusal = error.with_traceback(None)  # a traceback would keep the message alive
        self.refused += 1

    @contextmanager
    def counting_refusals(self) -> Iterator[None]:
        try:
            yield
        except HisError as error:
            self.refuse(error)
