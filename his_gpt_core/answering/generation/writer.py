"""Answers that a language model writes."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.generation.briefing import brief_facts, briefed
from his_gpt_core.answering.generation.chat import Chat, open_chat
from his_gpt_core.answering.generation.fact_check import checked, sentences_of
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.model.runtime.hub import LOADING
from his_gpt_core.query.lookup import objects_called
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion

if TYPE_CHECKING:
    from his_gpt_core.answering.generation.his_gpt import HisGptBackend

MOST_TOKENS = 80
_MOST_SENTENCES = 3
_WITHHELD = "I'm not sure, and I would rather not guess."


def is_his_gpt(backend: str) -> bool:
    """Empty for the shipped weights, or a folder that `his-gpt train` wrote."""
    config = Path(backend) / "config.json"
    return not backend or (config.is_file() and "format_version" in json.loads(config.read_bytes()))


def _until(pieces: Iterable[str], should_stop: Callable[[], bool]) -> Iterator[str]:
    for piece in pieces:
        if should_stop():
            raise HisError(ErrorCode.CANCELLED, "the answer was stopped")
        yield piece


def _situation(asking: Asking) -> Situation | None:
    return asking.context.person.situation if asking.context.person else None


def _motion(asking: Asking) -> Motion | None:
    situation = _situation(asking)
    return situation.motion if situation else None


class Writer:
    """Loads its model when first needed, and writes one answer at a time."""

    def __init__(self, backend: str, server_model: str, timeout_s: float) -> None:
        self._backend, self._server_model, self._timeout_s = backend, server_model, timeout_s
        self._lock = threading.Lock()
        self.has_tools = False

    @cached_property
    def _his_gpt(self) -> HisGptBackend:
        from his_gpt_core.answering.generation.his_gpt import HisGptBackend

        with LOADING:
            return HisGptBackend(
                Path(self._backend) if self._backend and is_his_gpt(self._backend) else None
            )

    @cached_property
    def _chat(self) -> Chat:
        return open_chat(self._backend, self._server_model, self._timeout_s)

    def warm_up(self) -> None:
        with self._lock:
            _ = self._his_gpt if is_his_gpt(self._backend) else self._chat

    def from_tokens(
        self, asking: Asking, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Answer:
        """HIS-GPT as in the paper: no facts and no correction."""
        motion, pieces = _motion(asking), []
        with self._lock:
            stream = self._his_gpt.generate(
                asking.context.scene,
                motion,
                asking.question,
                None,
                list(asking.conversation.turns),
                MOST_TOKENS,
            )
            for piece in _until(stream, should_stop):
                on_text(piece)
                pieces.append(piece)
        return Answer("".join(pieces).strip(), source="model")

    def with_facts(
        self, asking: Asking, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Answer:
        """Text goes out a sentence at a time, since each is checked first."""
        kept: list[str] = []
        with self._lock:
            for written in sentences_of(_until(self._pieces(asking), should_stop)):
                if (text := checked(written, asking)) and text not in kept:
                    on_text(" " * bool(kept) + text)
                    kept.append(text)
                if len(kept) == _MOST_SENTENCES:
                    break
        if not kept:
            on_text(_WITHHELD)
            return Answer(_WITHHELD)
        text = " ".join(kept)
        named = (
            objects_called(asking.context.scene, text[start:end].lower()).items
            for start, end, _ in mentions_in(text)
        )
        return Answer(
            text,
            "model+facts",
            tuple(dict.fromkeys(items[0].id for items in named if len(items) == 1)),
        )

    def _pieces(self, asking: Asking) -> Iterator[str]:
        scene, person, question, turns = (
            asking.context.scene,
            _situation(asking),
            asking.question,
            list(asking.conversation.turns),
        )
        if is_his_gpt(self._backend):
            motion = person.motion if person else None
            return self._his_gpt.generate(
                scene, motion, question, brief_facts(asking.context), turns, MOST_TOKENS
            )
        return self._chat.reply(briefed(asking.context, question, turns), MOST_TOKENS)
