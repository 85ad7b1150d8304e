"""Answers that a language model writes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.generation.backends import open_chat
from his_gpt_core.answering.generation.briefing import brief_facts, briefed
from his_gpt_core.answering.generation.chat import ToolChat, ToolsRejectedError
from his_gpt_core.answering.generation.checkpoints import checkpoint_of, is_his_gpt
from his_gpt_core.answering.generation.fact_check import sentences_of
from his_gpt_core.answering.generation.reply import CheckedReply
from his_gpt_core.answering.generation.tools import converse
from his_gpt_core.answering.responder import seeing_nobody
from his_gpt_core.answering.wording.written_plans import plan_in
from his_gpt_core.model.runtime.hub import LOADING
from his_gpt_core.world.answer import Answer, PlanStep
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion

if TYPE_CHECKING:
    from his_gpt_core.answering.generation.his_gpt import HisGptBackend

MOST_TOKENS = 80


def _check_for_stop(should_stop: Callable[[], bool]) -> None:
    if should_stop():
        raise HisError(ErrorCode.CANCELLED, "the answer was stopped")


def _until(pieces: Iterable[str], should_stop: Callable[[], bool]) -> Iterator[str]:
    for piece in pieces:
        _check_for_stop(should_stop)
        yield piece


def _motion(asking: Asking) -> Motion | None:
    person = asking.context.person
    return person.situation.motion if person and person.situation else None


def _written_plan(text: str, asking: Asking) -> tuple[PlanStep, ...]:
    situation = asking.context.situation_if_any
    return plan_in(text, asking.context.scene, situation.position) if situation else ()


class Writer:
    """Loads its model when first needed, and writes one answer at a time."""

    def __init__(self, backend: str, server_model: str, timeout_s: float) -> None:
        self._backend = backend
        self._server_model = server_model
        self._timeout_s = timeout_s
        self._lock = threading.Lock()
        self._chat: ToolChat | None = None

    @property
    def has_tools(self) -> bool:
        """True of a chat model until it is found to take none. Asking loads nothing."""
        return not self._is_his_gpt and (self._chat is None or self._chat.takes_tools)

    @cached_property
    def _is_his_gpt(self) -> bool:
        return is_his_gpt(self._backend)

    @cached_property
    def _his_gpt(self) -> HisGptBackend:
        from his_gpt_core.answering.generation.his_gpt import HisGptBackend

        with LOADING:
            return HisGptBackend(checkpoint_of(self._backend) if self._is_his_gpt else None)

    def _opened_chat(self) -> ToolChat:
        if self._chat is None:
            self._chat = open_chat(self._backend, self._server_model, self._timeout_s)
        return self._chat

    def warm_up(self) -> None:
        with self._lock:
            _ = self._his_gpt if self._is_his_gpt else self._opened_chat()

    def from_tokens(
        self, asking: Asking, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Answer:
        """HIS-GPT alone: no facts, no correction and no route."""
        declined = seeing_nobody(asking) if _motion(asking) is None else None
        if declined is not None:
            return declined
        pieces = []
        with self._lock:
            for piece in _until(self._from_his_gpt(asking, facts=None), should_stop):
                on_text(piece)
                pieces.append(piece)
        text = "".join(pieces).strip()
        return Answer(text, source="model", plan=_written_plan(text, asking))

    def with_facts(
        self, asking: Asking, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Answer:
        """Text goes out a sentence at a time, since each is checked first."""
        may_measure = asking.is_about_the_room and not self._is_his_gpt
        is_unread = may_measure and asking.is_unread
        reply = CheckedReply(asking, on_text, is_unread)
        with self._lock:
            if may_measure and self.has_tools:
                with suppress(ToolsRejectedError):
                    check_for_stop = partial(_check_for_stop, should_stop)
                    return reply.of(converse(self._opened_chat(), asking, check_for_stop))
            if is_unread:
                return reply.of(())
            return reply.of(sentences_of(_until(self._pieces(asking), should_stop)))

    def _from_his_gpt(self, asking: Asking, facts: str | None) -> Iterator[str]:
        turns = list(asking.conversation.turns)
        return self._his_gpt.generate(
            asking.context.scene, _motion(asking), asking.question, facts, turns, MOST_TOKENS
        )

    def _pieces(self, asking: Asking) -> Iterator[str]:
        if self._is_his_gpt:
            return self._from_his_gpt(asking, brief_facts(asking.context))
        messages = briefed(asking.context, asking.question, list(asking.conversation.turns))
        return self._opened_chat().reply(messages, MOST_TOKENS)
