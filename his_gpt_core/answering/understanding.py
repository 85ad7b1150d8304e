"""From a question in anyone's words to a Query."""

from __future__ import annotations

import re
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from his_gpt_core.answering.mentions import mentions_in
from his_gpt_core.answering.needs import known_needs
from his_gpt_core.answering.query import OBJECT_COUNTS, PLAN_INTENTS, Query, slots_read
from his_gpt_core.formats.weights_file import load_weights
from his_gpt_core.model.hub import SHIPPED_WEIGHTS
from his_gpt_core.model.question_parser import ParserConfig, QuestionParser
from his_gpt_core.model.text_encoder import shared_text_encoder

_SURE_INTENT = 0.25
_SURE_NEED = 0.85
_LIKE_A_NEED = 0.42  # cosine between a request and the nearest example of a need
_MOST_TOKENS = 256


def _one_letter_fewer(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


class Understanding:
    def __init__(self, folder: Path = SHIPPED_WEIGHTS / "question_parser") -> None:
        config, state = load_weights(folder)
        self._parser = QuestionParser(ParserConfig(**config)).eval()
        self._parser.load_state_dict(self._parser.encoder.state_dict(prefix="encoder.") | state)
        self._parser.merge_updates()
        spellings = self._parser.config.spellings
        self._words = {*spellings, *self._parser.tokenizer.get_vocab()}
        self._ranks = {word: rank for rank, word in enumerate(spellings)}
        self._near_words = {short: word for word in reversed(spellings) for short in _one_letter_fewer(word)}

    def _respelt(self, match: re.Match[str]) -> str:
        """A word that neither English nor the wordings have becomes the commonest one a slip away."""
        word = match[0]
        if word.lower() in self._words or (word.istitle() and match.start() > 0):
            return word
        near = [self._near_words[short] for short in _one_letter_fewer(word.lower()) if short in self._near_words]
        return min(
            near,
            key=lambda other: (sorted(other) != sorted(word.lower()), other[0] != word[0].lower(), self._ranks[other]),
            default=word,
        )

    @torch.no_grad()
    def parse(self, question: str) -> Query:
        text = re.sub(r"[A-Za-z]{3,}", self._respelt, " ".join(question.replace("\u2019", "'").split()))
        tokens = self._parser.tokenizer(
            [text], return_offsets_mapping=True, return_tensors="pt", truncation=True, max_length=_MOST_TOKENS
        )
        parse = self._parser(tokens["input_ids"], tokens["attention_mask"])
        values = self._parser.config.slot_values
        odds = {
            slot: dict(zip(values[slot], logits[0].softmax(-1).tolist(), strict=True))
            for slot, logits in parse.slots.items()
        }
        slots = {slot: max(odds[slot], key=odds[slot].__getitem__) for slot in odds}
        spans = self._spans(text, tokens["offset_mapping"][0].tolist()[1:-1], parse.tags[0, 1:-1].argmax(-1).tolist())

        objects = spans["object"]
        spare = [text[start:end] for start, end, _ in mentions_in(text)]
        spare = [
            noun.lower() for noun in spare if not any(noun.lower() in span for span in objects + spans["landmark"])
        ]
        slots["intent"] = self._intent(odds["intent"], len(objects), len(spare))
        slots = {slot: slots[slot] for slot in slots_read(slots["intent"])}
        fewest = OBJECT_COUNTS.get(slots["intent"], (0, 0))[0]
        objects += (spare + spans["landmark"])[: max(fewest - len(objects), 0)]
        if slots["intent"] in PLAN_INTENTS and (not objects or odds["need"][""] < 0.5):
            slots["need"] = self._need(text, odds["need"])
        landmark = next((span for span in spans["landmark"] if span not in objects), "")
        return Query(text=text, objects=tuple(objects), landmark=landmark, name="".join(spans["name"][:1]), **slots)

    def _spans(self, text: str, offsets: list[list[int]], tags: list[int]) -> dict[str, list[str]]:
        """Tagged stretches, widened to whole words and to whole known names, so that `tv` in `tv stand` is not cut."""
        names = self._parser.config.tags
        units = [match.span() for match in re.finditer(r"\w+", text)] + [found[:2] for found in mentions_in(text)]
        stretches: list[tuple[str, int, int]] = []
        for tag, run in groupby(zip(tags, offsets, strict=True), key=lambda pair: pair[0]):
            edges = [edge for _, offset in run for edge in offset]
            edges += [edge for unit in units if unit[0] < edges[-1] and unit[1] > edges[0] for edge in unit]
            if tag and stretches and stretches[-1][2] > min(edges):
                stretches[-1] = (*stretches[-1][:2], max(edges))
            elif tag:
                stretches.append((names[tag], min(edges), max(edges)))
        return {
            name: [
                text[start:end] if name == "name" else text[start:end].lower()
                for tag, start, end in stretches
                if tag == name
            ]
            for name in names
        }

    @staticmethod
    def _intent(odds: dict[str, float], tagged: int, spare: int) -> str:
        """The likeliest intent that takes as many objects as the question has."""

        def weight(intent: str) -> float:
            fewest, most = OBJECT_COUNTS.get(intent, (0, 0))
            return odds[intent] * (0.03 if tagged + spare < fewest else 0.15 if tagged > most else 1.0)

        best = max(odds, key=weight)
        share = sum(map(weight, PLAN_INTENTS)) if best in PLAN_INTENTS else weight(best)
        return best if share / sum(map(weight, odds)) > _SURE_INTENT else "open"

    @cached_property
    def _need_examples(self) -> dict[str, np.ndarray]:
        return {name: shared_text_encoder().embed(need.examples) for name, need in known_needs().items()}

    def _need(self, text: str, odds: dict[str, float]) -> str:
        """The parser knows its examples well; the untouched encoder knows more words. In doubt, ask both."""
        best = max(odds, key=odds.__getitem__)
        if odds[best] > _SURE_NEED:
            return best
        clauses = [text, *(clause for clause in re.split(r'[.?!;:"]', text) if len(clause.split()) > 2)]
        vectors = shared_text_encoder().embed(clauses)
        likeness = {name: float((examples @ vectors.T).max()) for name, examples in self._need_examples.items()}
        best = max(likeness, key=lambda name: likeness[name] + 0.05 * np.log(odds.get(name, 0) + 0.01))
        return best if likeness[best] > _LIKE_A_NEED or odds.get(best, 0) > 0.5 else ""


@cache
def shipped_understanding() -> Understanding:
    return Understanding()
