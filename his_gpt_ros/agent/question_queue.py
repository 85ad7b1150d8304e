"""Runs questions on worker threads: a bounded number, with deadlines, one generation at a time."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress

from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError

_POLL_S = 0.05  # How often a waiting worker checks for its deadline and for cancellation.


class Ticket:
    """One question, settled once: by the answer, a refusal, the deadline or a cancellation."""

    def __init__(self, timeout_s: float, is_cancelled: Callable[[], bool]) -> None:
        self.outcome: Future[Answer] = Future()
        self.is_generating = False  # It waits for the language model, or has it.
        self.has_turn = False  # It has the language model.
        self._timeout_s = timeout_s
        self._is_cancelled = is_cancelled
        self._deadline_s = time.monotonic() + timeout_s

    def settle(self, result: Answer | Exception) -> None:
        """Set the outcome, unless it is already set."""
        with suppress(InvalidStateError):
            if isinstance(result, Exception):
                self.outcome.set_exception(result)
            else:
                self.outcome.set_result(result)

    def should_stop(self) -> bool:
        """Whether it is settled. It is settled here, if cancelled or overdue."""
        if not self.outcome.done():
            if self._is_cancelled():
                self.settle(HisError(ErrorCode.CANCELLED, "the question was cancelled"))
            elif time.monotonic() > self._deadline_s:
                cause = f"no answer within the timeout of {self._timeout_s:g} s"
                self.settle(HisError(ErrorCode.TIMEOUT, cause))
        return self.outcome.done()

    def wait_until(self, is_ready: Callable[[float], bool]) -> None:
        """`is_ready` blocks for at most the seconds that it is given."""
        while not is_ready(_POLL_S):
            if self.should_stop():
                raise HisError(ErrorCode.CANCELLED, "the question was given up")


class QuestionQueue:
    """Only some workers may want the language model, so a factual question finds one free."""

    def __init__(self, max_questions: int, max_generations: int) -> None:
        if max_generations >= max_questions:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"max_generations ({max_generations}) must be less than "
                f"max_questions ({max_questions})",
            )
        self._max_questions = max_questions
        self._max_generations = max_generations
        self._workers = ThreadPoolExecutor(max_questions, "question")
        self._tickets: list[Ticket] = []
        self._lock = threading.Lock()
        self._model = threading.Semaphore()

    def __len__(self) -> int:
        return len(self._tickets)

    def submit(
        self,
        answer: Callable[[Ticket], Answer],
        timeout_s: float,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> Future[Answer]:
        """Run `answer` on a worker. Raises `HisError` at once where the queue is full."""
        ticket = Ticket(timeout_s, is_cancelled)
        with self._lock:
            if len(self._tickets) >= self._max_questions:
                raise HisError(
                    ErrorCode.BUSY,
                    f"busy with the limit of {self._max_questions} questions (max_questions)",
                )
            self._tickets.append(ticket)
        self._workers.submit(self._work, ticket, answer)
        return ticket.outcome

    def wait_for_the_model(self, ticket: Ticket) -> None:
        """Called by a worker that is about to generate. The turn lasts until its question ends."""
        with self._lock:
            if ticket.is_generating:
                return
            if sum(other.is_generating for other in self._tickets) >= self._max_generations:
                raise HisError(
                    ErrorCode.BUSY,
                    f"the language model is busy with the limit of {self._max_generations} "
                    "questions (max_generations)",
                )
            ticket.is_generating = True
        ticket.wait_until(lambda seconds: self._model.acquire(timeout=seconds))
        ticket.has_turn = True

    def expire(self) -> None:
        """Settle what is overdue or cancelled, even where its worker is stuck."""
        for ticket in list(self._tickets):
            ticket.should_stop()

    def abandon(self, cause: HisError) -> None:
        """Refuse every question that is still open."""
        for ticket in list(self._tickets):
            ticket.settle(cause)

    def close(self) -> None:
        self._workers.shutdown(wait=False)

    def _work(self, ticket: Ticket, answer: Callable[[Ticket], Answer]) -> None:
        result: Answer | Exception
        try:
            result = answer(ticket)
        except Exception as error:
            result = error
        if ticket.has_turn:
            self._model.release()
        with self._lock:
            self._tickets.remove(ticket)
        ticket.settle(result)
