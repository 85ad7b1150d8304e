"""From a model's sentences and its tools' answers to the Answer that is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.generation.claims.scanner import plain_words
from his_gpt_core.answering.generation.fact_check import FactCheck, sentences_of, split_verdict
from his_gpt_core.answering.generation.tools import measure
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.wording.english import sentence
from his_gpt_core.answering.wording.remarks import REPLIES
from his_gpt_core.query.lookup import objects_called
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import Scene

_MOST_SENTENCES = 3
_WITHHELD = "I'm not sure, and I would rather not guess."


def _named_ids(scene: Scene, text: str) -> list[int]:
    nouns = (text[start:end].lower() for start, end, _ in mentions_in(text))
    found = (objects_called(scene, noun).items for noun in nouns)
    return [items[0].id for items in found if len(items) == 1]


class CheckedReply:
    """Sends each sentence that the fact check passes, and what was measured if too little does.

    Args:
        is_unread: The parser could not read the question, so only a tool can answer it.
    """

    def __init__(self, asking: Asking, on_text: Callable[[str], None], is_unread: bool) -> None:
        self._asking = asking
        self._on_text = on_text
        self._is_unread = is_unread
        self._check = FactCheck(asking)
        self._sent: list[str] = []
        self._measured: list[Answer] = []  # of the last round of calls that got any
        self._has_model_words = False
        self._has_facts = False
        self._has_withheld = False

    def of(self, written: Iterable[str | list[Answer]]) -> Answer:
        """`written` has sentences, and between them the answers to each round of tool calls."""
        for item in written:
            if isinstance(item, str):
                self._take_sentence(item)
            elif item:
                self._take_answers(item)
            if len(self._sent) >= _MOST_SENTENCES:
                break
        if self._is_unread and not self._measured:
            self._send(REPLIES["unsure"])
            return Answer(REPLIES["unsure"], understood=False)
        self._make_up_for_the_withheld()
        text = " ".join(self._sent)
        last = self._measured[-1] if self._measured else Answer("")
        ids = dict.fromkeys((*last.object_ids, *_named_ids(self._asking.context.scene, text)))
        source = "model+facts" if self._has_model_words else last.source
        return replace(last, text=text, source=source, object_ids=tuple(ids))

    def _send(self, text: str) -> None:
        if text not in self._sent:
            self._on_text(f" {text}" if self._sent else text)
            self._sent.append(text)

    def _take_answers(self, answers: list[Answer]) -> None:
        self._measured = answers
        self._has_facts = False
        for answer in answers:
            self._check.confirm(answer)

    def _take_sentence(self, text: str) -> None:
        if self._is_unread and not self._measured:
            return
        checked = self._check.check(text)
        # Once a tool has answered, its own words are a better correction than any other.
        if not checked.text or (checked.is_correction and self._measured):
            self._has_withheld = True
            return
        self._has_model_words |= not checked.is_correction
        self._has_facts |= checked.states_facts
        self._send(checked.text)

    def _make_up_for_the_withheld(self) -> None:
        """What is left must not pass for the whole, nor drop what a tool could not tell."""
        for answer in self._measured:
            is_qualified = bool(answer.reason) or answer.observed < 1
            if is_qualified or self._has_withheld or not self._has_facts:
                self._send_what_is_new(answer.text)
        is_hollow = self._asking.is_about_the_room and self._has_withheld and not self._has_facts
        if not self._sent:
            self._send(_WITHHELD)
        elif self._measured or not is_hollow:
            return
        operator = "activity" if self._asking.context.person else "objects"
        self._send(measure(LANGUAGE.make(operator), self._asking).text)

    def _send_what_is_new(self, text: str) -> None:
        said = plain_words(" ".join(self._sent))
        has_a_verdict = self._has_model_words and split_verdict(self._sent[0])[0] is not None
        for each in sentences_of([text]):
            _, statement = split_verdict(each)
            if not self._sent or plain_words(statement) not in said:
                self._send(sentence(statement) if has_a_verdict and statement else each)
