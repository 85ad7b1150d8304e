"""Stage 2's questions: the paper's 16 tasks, in the grammar's many wordings."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.reference_answers import reference_answer
from his_gpt_core.corpus.text.wordings.grammar import (
    Wording,
    everyday_wordings,
    roughened,
    sample_wording,
)
from his_gpt_core.world.kinds import KIND_OF_NAME, WIDER_WORDS

_ATTEMPTS = 12
_ABSENT_SHARE = 0.06
_EVERYDAY_SHARE = 0.3
_DENIAL = "I can't see"


@dataclass(frozen=True)
class Exchange:
    task: str
    question: str
    answer: str


@dataclass(frozen=True)
class Form:
    """One kind of question. `weight` is its share of the corpus, `fits` picks among its intent's wordings."""

    task: str
    intent: str
    weight: float
    fits: Callable[[Query], object] = lambda _: True


FORMS = (
    Form("single activity", "activity", 4, lambda query: not query.when),
    Form("single activity", "activity_check", 2, lambda query: not query.when),
    Form("sequential activity", "activity", 9, lambda query: query.when),
    Form("sequential activity", "activity_check", 1, lambda query: query.when),
    Form("sequential activity", "summary", 0.7),
    Form("human position", "position", 3.5),
    Form("human position", "distance", 5),
    Form("body orientation", "side", 3.5, lambda query: query.side == "front"),
    Form("body orientation", "side_check", 3),
    Form("body orientation", "locate", 5),
    Form("object orientation", "side", 6, lambda query: query.side != "front"),
    Form("interaction type", "interaction", 6),
    Form("interacting object", "touched", 6),
    Form("contact part", "contact_parts", 5),
    Form("contact part", "contact_check", 1),
    Form("focus analysis", "focus", 3.5),
    Form("situated analysis", "reach_check", 3.5),
    Form("situated analysis", "out_of_reach_check", 0.4),
    Form("situated analysis", "closer", 4),
    Form("situated analysis", "farther", 0.4),
    Form("situated analysis", "exists", 2),
    Form("situated analysis", "inventory", 0.4),
    Form("situated analysis", "wellbeing", 0.4),
    Form("situated analysis", "unobservable", 0.5),
    Form("intent prediction", "intent", 8),
    Form("movement prediction", "destination", 7),
    Form("situated dialogue", "advice", 9),
    Form("high-level task", "help", 6),
    Form("low-level task", "steps", 1.3),
    Form("navigation", "route", 1.3),
)
TASKS = tuple(dict.fromkeys(form.task for form in FORMS))


@cache
def _names(kind: str) -> list[str]:
    return [name for name, its_kind in KIND_OF_NAME.items() if its_kind == kind] or [kind]


def _nouns(facts: Annotation, intent: str, absent: bool, rng: random.Random) -> list[str]:
    """What to ask about: mostly an object for which the answer is of interest, sometimes one that is not there."""
    kinds = [note.kind for note in facts.objects]
    used = [
        note.kind
        for moment in facts.story
        for note in map(facts.note, (moment.object_id, moment.support_id))
        if note
    ]
    if absent or not kinds:
        chosen = [
            rng.choice(
                [kind for kind in WIDER_WORDS if kind not in ("floor", "wall", "ceiling", "rug")]
            )
        ]
    elif intent in ("interaction", "contact_parts", "contact_check") and rng.random() < 0.97:
        chosen = [rng.choice(used * 3 + ["floor"] * (intent == "contact_parts") or kinds)]
    elif intent == "locate" and rng.random() < 0.12:
        return [rng.choice(["nearest seat", "closest seat", "seat"])]
    else:
        chosen = [rng.choice(kinds)]
    if intent in ("closer", "farther") and kinds:
        chosen.append(rng.choice(kinds))
    return [
        rng.choices([kind, kind.split()[-1], rng.choice(_names(kind))], [7, 1, 2])[0]
        for kind in chosen
    ]


@cache
def _everyday(intent: str) -> list[Wording]:
    """The whole sentences, in a few of their variants."""
    return [
        w
        for w in _all_everyday()
        if w.slots["intent"] == intent and not re.search(r"\[landmark|:it]", w.marked)
    ]


@cache
def _all_everyday() -> list[Wording]:
    return [wording for seed in range(3) for wording in everyday_wordings(random.Random(seed))]


def _wording(intent: str, nouns: list[str], rng: random.Random) -> Wording:
    if not _everyday(intent) or rng.random() > _EVERYDAY_SHARE:
        return sample_wording(rng, intent, nouns)
    wording, named = rng.choice(_everyday(intent)), cycle(rng.sample(nouns, len(nouns)))
    return replace(
        wording,
        marked=re.sub(r"\[object:[^]]*]", lambda _: f"[object:{next(named)}]", wording.marked),
    )


def ask(facts: Annotation, form: Form, rng: random.Random) -> Exchange | None:
    """Yes and no are kept about as common as each other, and needs that the room cannot serve rare."""
    unwanted = rng.choice(["Yes", "No"]) if form.intent.endswith("_check") else "\0"
    may_deny = rng.random() < (0.12 if form.intent in ("advice", "help", "steps") else 1)
    absent = rng.random() < (0.45 if form.intent == "exists" else _ABSENT_SHARE)
    for _ in range(_ATTEMPTS * (3 if form.task == "sequential activity" else 1)):
        wording = _wording(form.intent, _nouns(facts, form.intent, absent, rng), rng)
        query = wording.query
        skipped = (
            form.intent in ("advice", "help") and query.objects and rng.random() < 0.7
        )  # needs are harder
        answer = reference_answer(facts, query) if form.fits(query) and not skipped else None
        if (
            answer
            and not answer.startswith(unwanted)
            and (may_deny or not answer.startswith(_DENIAL))
        ):
            text = roughened(wording, rng).query.text if rng.random() < 0.3 else _tidied(query.text)
            return Exchange(form.task, text, answer)
    return None


def _tidied(text: str) -> str:
    text = re.sub(
        r"(^|[.!?] )([a-z])", lambda match: match[1] + match[2].upper(), re.sub(r"\bi\b", "I", text)
    )
    asks = re.search(
        r"(^|[.,:;!] )(wh|how|is|are|am|was|were|do|did|has|can|could|would|will|should|any)",
        text.lower(),
    )
    return text + ("" if text[-1] in '.!?"' else "?" if asks else ".")


def write_questions(facts: Annotation, count: int, rng: random.Random) -> list[Exchange]:
    """Up to `count` exchanges. A form that this moment gives no answer to is dropped."""
    weights = [form.weight for form in FORMS]
    exchanges: list[Exchange] = []
    while len(exchanges) < count and any(weights):
        (index,) = rng.choices(range(len(FORMS)), weights)
        exchange = ask(facts, FORMS[index], rng)
        weights[index] *= 0.5 if exchange else 0
        exchanges += [exchange] if exchange else []
    return exchanges
