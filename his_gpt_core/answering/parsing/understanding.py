"""From a question in anyone's words to a Query."""

from __future__ import annotations

import re
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

import torch

from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.parsing.query import OBJECT_COUNTS, PLAN_INTENTS, Query, slots_read
from his_gpt_core.answering.parsing.spelling import Speller
from his_gpt_core.formats.stored.weights_file import load_weights
from his_gpt_core.model.runtime.hub import LOADING, SHIPPED_WEIGHTS
from his_gpt_core.model.text.encoder import TextEncoder, shared_text_encoder
from his_gpt_core.model.text.linear_probe import LinearProbe
from his_gpt_core.model.text.question_parser import ParserConfig, QuestionParser

Odds = dict[str, dict[str, float]]  # each slot's values, and their probabilities
_SURE = 0.9
_SURE_INTENT = 0.2
_SURE_OF_NO_NEED = 0.6
_SURE_OF_A_NEED = 0.55
_SURE_OF_A_DEED = {
    "activity": 0.6,
    "anchor": 0.35,
}  # an answer repeats its anchor, so a wrong guess shows
_LEAST_NEED = 0.12
_TRUST, _TRUST_ON_NEEDS = 0.45, 0.62  # in the second opinion
_MOST_TOKENS = 256


def _odds(logits: dict[str, torch.Tensor], values: dict[str, list[str]]) -> Odds:
    return {
        slot: dict(zip(values[slot], row[0].softmax(-1).tolist(), strict=True))
        for slot, row in logits.items()
    }


class Understanding:
    def __init__(self, folder: Path = SHIPPED_WEIGHTS) -> None:
        self._folder = folder
        config, state = load_weights(folder / "question_parser")
        self._parser = QuestionParser(ParserConfig(**config)).eval()
        self._parser.load_state_dict(self._parser.encoder.state_dict(prefix="encoder.") | state)
        self._parser.finish()
        self._speller = Speller(self._parser.config.spellings, self._parser.tokenizer.get_vocab())

    @torch.no_grad()
    def parse(self, question: str) -> Query:
        typed = " ".join(question.replace("\u2019", "'").encode(errors="replace").decode().split())
        text = self._speller.corrected(typed)
        tokens = self._parser.tokenizer(
            [text],
            return_offsets_mapping=True,
            return_tensors="pt",
            truncation=True,
            max_length=_MOST_TOKENS,
        )
        parse = self._parser(tokens["input_ids"], tokens["attention_mask"])
        odds = _odds(parse.slots, self._parser.config.slot_values)
        spans = self._spans(
            text,
            tokens["offset_mapping"][0].tolist()[1:-1],
            parse.tags[0, 1:-1].argmax(-1).tolist(),
        )

        objects = spans["object"]
        spare = [text[start:end] for start, end, _ in mentions_in(text)]
        spare = [
            noun.lower()
            for noun in spare
            if not any(noun.lower() in span for span in objects + spans["landmark"])
        ]
        intent = self._intent(odds["intent"], len(objects), len(spare))
        unsure = min(max(odds[slot].values()) for slot in slots_read(intent)) < _SURE
        if unsure or intent == "open" or (intent in PLAN_INTENTS and not objects):
            odds = self._reconsidered(sorted({typed, text}), odds)
            if not objects:  # a request whose need nobody can name is probably some other question
                for name in PLAN_INTENTS:
                    odds["intent"][name] *= (
                        min(max(odds["need"].values()) / _SURE_OF_A_NEED, 1) ** 2
                    )
            intent = self._intent(odds["intent"], len(objects), len(spare))
        if intent in PLAN_INTENTS and not objects and odds["need"][""] < _SURE_OF_NO_NEED:
            odds["need"][""] = _LEAST_NEED
        slots = {
            slot: max(odds[slot], key=odds[slot].__getitem__) for slot in slots_read(intent)
        } | {"intent": intent}
        for slot in slots.keys() & {"activity", "anchor"}:
            if odds[slot][slots[slot]] < _SURE_OF_A_DEED[slot] and (
                slots[slot] or slot == "activity" or slots["when"]
            ):
                slots[slot] = (
                    "other"  # an unknown deed must not pass for the known one most like it
                )
        fewest = OBJECT_COUNTS.get(slots["intent"], (0, 0))[0]
        objects += (spare + spans["landmark"])[: max(fewest - len(objects), 0)]
        landmark = next((span for span in spans["landmark"] if span not in objects), "")
        return Query(
            text=text,
            objects=tuple(objects),
            landmark=landmark,
            name="".join(spans["name"][:1]),
            **slots,
        )

    def _spans(self, text: str, offsets: list[list[int]], tags: list[int]) -> dict[str, list[str]]:
        """Tagged stretches, widened to whole words and to whole known names, so that `tv` in `tv stand` is not cut."""
        names = self._parser.config.tags
        units = [match.span() for match in re.finditer(r"\w+", text)] + [
            found[:2] for found in mentions_in(text)
        ]
        stretches: list[tuple[str, int, int]] = []
        for tag, run in groupby(zip(tags, offsets, strict=True), key=lambda pair: pair[0]):
            edges = [edge for _, offset in run for edge in offset]
            edges += [
                edge
                for unit in units
                if unit[0] < edges[-1] and unit[1] > edges[0]
                for edge in unit
            ]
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
            return odds[intent] * (
                0.03 if tagged + spare < fewest else 0.15 if tagged > most else 1.0
            )

        best = max(odds, key=weight)
        share = sum(map(weight, PLAN_INTENTS)) if best in PLAN_INTENTS else weight(best)
        return best if share / sum(map(weight, odds)) > _SURE_INTENT else "open"

    @cached_property
    def _second(self) -> tuple[LinearProbe, dict[str, list[str]], TextEncoder]:
        config, state = load_weights(self._folder / "second_opinion")
        with LOADING:
            network = LinearProbe(config["slot_values"])
        network.load_state_dict(state)
        return network, config["slot_values"], shared_text_encoder(config["encoder"])

    def _reconsidered(self, readings: list[str], odds: Odds) -> Odds:
        """A weighted geometric mean of both opinions. Needs take knowledge of the world, and the rest take syntax."""
        network, values, encoder = self._second
        second = _odds(
            network(torch.tensor(encoder.embed(readings)).mean(dim=0, keepdim=True)), values
        )
        blended = {}
        for slot, first in odds.items():
            trust = _TRUST_ON_NEEDS if slot == "need" else _TRUST
            products = {
                value: odd ** (1 - trust) * second[slot].get(value, 1e-4) ** trust
                for value, odd in first.items()
            }
            blended[slot] = {
                value: product / sum(products.values()) for value, product in products.items()
            }
        return blended

    def warm_up(self) -> None:
        self.parse("hello")
        _ = self._second


@cache
def shipped_understanding() -> Understanding:
    with LOADING:
        return Understanding()
