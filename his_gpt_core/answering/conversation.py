"""One question on its way to an answer, and the conversation that it belongs to."""

from __future__ import annotations

import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from his_gpt_core.answering.wording.voice import Voice
from his_gpt_core.query.context import Context
from his_gpt_core.query.language import Query
from his_gpt_core.world.answer import Answer

_MOST_CONVERSATIONS = 256
_MOST_TURNS = 4


@dataclass
class Conversation:
    """What `it`, `the other one`, `she` and `and on his right?` refer to.

    Attributes:
        offered_ids: The choices of a question that was asked back.
    """

    query: Query | None = None
    voice: Voice | None = None
    person_id: str | None = None
    object_ids: tuple[int, ...] = ()
    offered_ids: tuple[int, ...] = ()
    turns: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=_MOST_TURNS))

    def remember(self, question: str, answer: Answer, voice: Voice) -> None:
        self.voice = voice
        if answer.last_seen_s is not None:
            self.person_id = answer.person_id
        self.offered_ids = answer.object_ids if answer.needs_clarification else ()
        if answer.object_ids and not answer.needs_clarification:
            self.object_ids = answer.object_ids
        self.turns.append((question, answer.text))


class Conversations:
    """The most recent ones, by their id. Safe to use from several threads."""

    def __init__(self) -> None:
        self._by_id: OrderedDict[str, Conversation] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, conversation_id: str) -> Conversation:
        """With no id, a new one that is not kept."""
        if not conversation_id:
            return Conversation()
        with self._lock:
            conversation = self._by_id.setdefault(conversation_id, Conversation())
            self._by_id.move_to_end(conversation_id)
            if len(self._by_id) > _MOST_CONVERSATIONS:
                self._by_id.popitem(last=False)
            return conversation


@dataclass(frozen=True)
class Asking:
    """All that a language model's answer may draw on. `context.person` is whom it is about.

    Attributes:
        is_about_the_room: False for general conversation.
    """

    question: str
    context: Context
    voice: Voice = field(default_factory=Voice)
    conversation: Conversation = field(default_factory=Conversation)
    is_about_the_room: bool = True
    is_unread: bool = False  # The parser could not read it, as against finding it an open one.
