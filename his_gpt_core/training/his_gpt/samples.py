"""What one scene contributes to a training step: its inputs, its labels, and the texts packed behind it."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from typing import Protocol

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from his_gpt_core.answering.planning.needs import known_needs
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.captions import (
    facts_of,
    joint_captions,
    motion_captions,
    scene_captions,
)
from his_gpt_core.corpus.text.opinions import open_question
from his_gpt_core.corpus.text.phrasing import distance_step
from his_gpt_core.corpus.text.questions import Exchange, write_questions
from his_gpt_core.corpus.text.small_talk import small_talk
from his_gpt_core.corpus.text.written_texts import WrittenTexts
from his_gpt_core.model.his_gpt.classes import HisGptClasses
from his_gpt_core.model.his_gpt.cue_words import HANDS, POINTERS, SIDES, CueLabels
from his_gpt_core.model.his_gpt.inputs import IGNORED, Batched, HisInputs
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.training.his_gpt.examples import EncodedExample
from his_gpt_core.world.activities import ACTIVITY_TABLE, OTHER
from his_gpt_core.world.kinds import WIDER_WORDS, is_a
from his_gpt_core.world.scene import FLOOR_LABELS, NO_OBJECT, STRUCTURE_LABELS

_FLOOR_COUNTED_SHARE = 0.2
_FACTS_SHARE, _HISTORY_SHARE, _ONE_MODALITY_SHARE = 0.14, 0.08, 0.02
_RENAMED_SHARE = 0.22


@dataclass(frozen=True, eq=False)
class InteractionLabels(Batched):
    activity: Int[Tensor, " batch"]
    relations: Int[Tensor, "batch objects steps"]
    contacts: Bool[Tensor, "batch objects steps 22"]
    counted: Bool[Tensor, "batch objects steps"]


def interaction_labels(
    activity: str,
    relations: Tensor,
    contacts: Tensor | None,
    kinds: Sequence[str],
    classes: HisGptClasses,
    rng: random.Random,
) -> InteractionLabels:
    """Feet are nearly always on the floor, so most of its contacts do not count."""
    counted = [
        contacts is not None and (kind not in FLOOR_LABELS or rng.random() < _FLOOR_COUNTED_SHARE)
        for kind in kinds
    ]
    return InteractionLabels(
        torch.tensor(
            [classes.activities.index(activity) if activity in classes.activities else IGNORED]
        ),
        relations[None].long(),
        (torch.zeros(*relations.shape, 22, dtype=torch.bool) if contacts is None else contacts)[
            None
        ],
        torch.tensor(counted, dtype=torch.bool)[None, :, None].expand(1, *relations.shape),
    )


@dataclass(frozen=True, eq=False)
class Lesson:
    """`kinds` names the objects, in order. There are labels only where there is both a scene and a motion."""

    inputs: HisInputs
    kinds: Sequence[str] = ()
    interactions: InteractionLabels | None = None
    cues: CueLabels | None = None
    exchanges: Sequence[Exchange] = ()
    facts: str | None = None
    history: Sequence[tuple[str, str]] = ()


class Lessons(Protocol):
    def draw(self, kind: str, count: int, rng: random.Random) -> Lesson:
        """`kind` is `labels`, `questions`, or a kind of caption. The lesson has up to `count` texts."""


def cue_labels(annotation: Annotation, classes: HisGptClasses) -> CueLabels:
    activity_index = {name: index for index, name in enumerate(classes.cue_words)}
    notes, moments = annotation.objects, annotation.moments
    choice = {note.id: len(notes) - index for index, note in enumerate(notes)} | {NO_OBJECT: 0}
    rows = {
        "sides": [SIDES.index(note.side) for note in notes],
        "distances": [distance_step(note) for note in notes],
        "doings": [activity_index.get(moment.activity, IGNORED) for moment in moments],
        "postures": [
            activity_index[moment.posture] if moment.activity else IGNORED for moment in moments
        ],
        "involved": [choice.get(moment.object_id, 0) for moment in moments],
        "pointers": [
            choice.get(annotation.pointers[p], 0) if p in annotation.pointers else IGNORED
            for p in POINTERS
        ],
        "next_doing": activity_index.get(annotation.next_activity, IGNORED),
        "hand": HANDS.index(annotation.hand) if annotation.hand else IGNORED,
    }
    return CueLabels(**{name: torch.tensor([row], dtype=torch.long) for name, row in rows.items()})


def _renamed(
    facts: Annotation, inputs: HisInputs, rng: random.Random
) -> tuple[Annotation, HisInputs]:
    """Some objects that play no part become other kinds, since few rooms hold a piano or a coffee maker."""
    busy = {
        facts.pointers.get("heading"),
        *(i for m in facts.moments for i in (m.object_id, m.support_id)),
    }
    notes, features = list(facts.objects), inputs.objects.float().clone()
    for row, note in enumerate(notes):
        if note.id not in busy and not is_a(note.kind, "seat") and rng.random() < _RENAMED_SHARE:
            kind = rng.choice(_other_kinds())
            notes[row] = replace(note, kind=kind, expression=f"the {kind}")
            length = features[0, row].norm()
            mixed = torch.from_numpy(name_feature(kind)) + 0.15 * features[0, row] / length
            features[0, row] = length * mixed / mixed.norm()
    return replace(facts, objects=notes), replace(inputs, objects=features)


@cache
def _other_kinds() -> list[str]:
    """Every known kind, and more often those that serve a need."""
    serving = [kind for need in known_needs().values() for kind in need.choices[0][0]]
    kinds = [kind for kind in (*WIDER_WORDS, *serving, *serving) if kind in WIDER_WORDS]
    return [
        kind
        for kind in kinds
        if not is_a(kind, "seat") and kind not in STRUCTURE_LABELS | FLOOR_LABELS
    ]


def _interest(facts: Annotation) -> float:
    """Most tasks need someone who uses or heads for something, and people at home sit more than the corpus's do."""
    return (
        ACTIVITY_TABLE[facts.now.activity or OTHER].training_weight
        + bool(facts.pointed("heading"))
        + bool(facts.pointed("on"))
    )


@dataclass(frozen=True)
class CorpusLessons:
    """Texts are written afresh at every draw. `plain` keeps to the 16 tasks, with no facts, history or small talk."""

    examples: Sequence[EncodedExample]
    classes: HisGptClasses
    shuffle_objects: bool
    own_replies: Sequence[tuple[str, str]] = ()
    texts: Sequence[WrittenTexts] = ()
    plain: bool = False
    rename: bool = False

    @cached_property
    def _odds(self) -> list[float]:
        return list(accumulate(_interest(example.annotation) for example in self.examples))

    def draw(self, kind: str, count: int, rng: random.Random) -> Lesson:
        (example,) = rng.choices(self.examples, cum_weights=self._odds)
        order = list(range(len(example.annotation.objects)))
        if self.shuffle_objects:
            rng.shuffle(order)
        rows = torch.tensor(order, dtype=torch.long)
        facts = replace(
            example.annotation, objects=[example.annotation.objects[index] for index in order]
        )
        inputs = example.inputs.with_objects(rows)
        if kind == "questions" and self.rename and example.written is None:
            facts, inputs = _renamed(facts, inputs, rng)
        kinds = [note.kind for note in facts.objects]
        if kind == "questions" and not self.plain and rng.random() < _ONE_MODALITY_SHARE:
            kind = rng.choice(["scene", "motion"])
        if kind == "scene":
            return Lesson(
                inputs.without_motion(),
                kinds,
                exchanges=_captions(scene_captions(facts, rng), count, rng),
            )
        if kind == "motion":
            return Lesson(
                inputs.with_objects(rows[:0]),
                exchanges=_captions(motion_captions(facts, rng), count, rng),
            )

        (activity, _), *_ = Counter(moment.activity for moment in facts.moments).most_common()
        labels = interaction_labels(
            activity, example.relations[rows], example.contacts[rows], kinds, self.classes, rng
        )
        lesson = Lesson(inputs, kinds, labels, cue_labels(facts, self.classes))
        written = None if example.written is None else self.texts[example.written]
        if kind == "joint":
            own = (
                [("Describe what happens.", caption) for caption in written.captions]
                if written
                else []
            )
            return replace(
                lesson, exchanges=_captions(own or joint_captions(facts, rng), count, rng)
            )
        if kind == "questions" and written and written.exchanges:
            return replace(
                lesson, exchanges=rng.sample(written.exchanges, min(count, len(written.exchanges)))
            )
        return self._with_questions(lesson, facts, count, rng) if kind == "questions" else lesson

    def _with_questions(
        self, lesson: Lesson, facts: Annotation, count: int, rng: random.Random
    ) -> Lesson:
        if self.plain:
            return replace(lesson, exchanges=write_questions(facts, count, rng))
        told = facts_of(facts, rng) if rng.random() < _FACTS_SHARE else None
        chat_share, open_share = (0.4, 0.38) if told else (0.08, 0.025)
        draws = [rng.random() for _ in range(count)]
        exchanges = [small_talk(self.own_replies, rng) for draw in draws if draw < chat_share]
        exchanges += [open_question(facts, rng) for draw in draws if draw > 1 - open_share]
        exchanges += write_questions(facts, count - len(exchanges), rng)
        rng.shuffle(exchanges)
        earlier = (
            rng.randint(1, 2)
            if len(exchanges) > 2 and rng.random() < (0.4 if told else _HISTORY_SHARE)
            else 0
        )
        history = [(exchange.question, exchange.answer) for exchange in exchanges[:earlier]]
        return replace(lesson, exchanges=exchanges[earlier:], facts=told, history=history)


def _captions(pairs: list[tuple[str, str]], count: int, rng: random.Random) -> list[Exchange]:
    return [Exchange("caption", *pair) for pair in rng.sample(pairs, min(count, len(pairs)))]
