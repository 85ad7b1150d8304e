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
from his_gpt_core.corpus.text.wordings.grammar import Wording, everyday_wordings, sample_wording
from his_gpt_core.corpus.text.wordings.typing_noise import roughened
from his_gpt_core.world.kinds import KIND_OF_NAME, KINDS

_ATTEMPTS = 12  # Wordings tried for one that the moment can answer.
_SEQUENCE_ATTEMPTS = 36  # The activity that such a wording names must also have occurred.
_REPEAT_DECAY = 0.5  # Of a form's weight, each time that it is asked about one moment.

# Which object is asked about.
_ABSENT_SHARE = 0.06
_ABSENT_SHARE_OF_EXISTS = 0.45
_NEVER_ABSENT = ("floor", "wall", "ceiling", "rug")
_CONTACT_INTENTS = ("interaction", "contact_parts", "contact_check")
_USED_OBJECT_SHARE = 0.97  # Of questions with those intents.
_USED_OBJECT_WEIGHT = 3  # Against the floor's 1.
_SEAT_SHARE = 0.12  # Of `locate` questions.
_SEAT_NAMES = ("nearest seat", "closest seat", "seat")
_NAME_WEIGHTS = (7, 1, 2)  # An object is called by its kind, that kind's last word, or any name.

# How it is worded.
_EVERYDAY_SHARE = 0.3
_EVERYDAY_VARIANTS = 3
_ROUGHENED_SHARE = 0.3
_ASKS = re.compile(
    r"(^|[.,:;!] )(wh|how|is|are|am|was|were|do|did|has|can|could|would|will|should|any)"
)

# Which answers are kept.
_DENIAL = "I can't see"
_NEED_INTENTS = ("advice", "help", "steps")
_UNSERVED_NEED_SHARE = 0.12  # How often a request with such an intent may be denied.
_NAMED_OBJECT_DROP_SHARE = 0.7  # Requests that name a need and no object are harder to learn.


@dataclass(frozen=True)
class Exchange:
    """A question and its answer. `task` is one of TASKS, or a name for other talk."""

    task: str
    question: str
    answer: str


@dataclass(frozen=True)
class QuestionForm:
    """One kind of question.

    Attributes:
        weight: Its share of the corpus, relative to the other forms.
        fits: Picks among the wordings of its intent.
    """

    task: str
    intent: str
    weight: float
    fits: Callable[[Query], object] = lambda _: True


FORMS = (
    QuestionForm("single activity", "activity", 4, lambda query: not query.when),
    QuestionForm("single activity", "activity_check", 2, lambda query: not query.when),
    QuestionForm("sequential activity", "activity", 9, lambda query: query.when),
    QuestionForm("sequential activity", "activity_check", 1, lambda query: query.when),
    QuestionForm("sequential activity", "summary", 0.7),
    QuestionForm("human position", "position", 3.5),
    QuestionForm("human position", "distance", 5),
    QuestionForm("body orientation", "side", 3.5, lambda query: query.side == "front"),
    QuestionForm("body orientation", "side_check", 3),
    QuestionForm("body orientation", "locate", 5),
    QuestionForm("object orientation", "side", 6, lambda query: query.side != "front"),
    QuestionForm("interaction type", "interaction", 6),
    QuestionForm("interacting object", "touched", 6),
    QuestionForm("contact part", "contact_parts", 5),
    QuestionForm("contact part", "contact_check", 1),
    QuestionForm("focus analysis", "focus", 3.5),
    QuestionForm("situated analysis", "reach_check", 3.5),
    QuestionForm("situated analysis", "out_of_reach_check", 0.4),
    QuestionForm("situated analysis", "closer", 4),
    QuestionForm("situated analysis", "farther", 0.4),
    QuestionForm("situated analysis", "exists", 2),
    QuestionForm("situated analysis", "inventory", 0.4),
    QuestionForm("situated analysis", "wellbeing", 0.4),
    QuestionForm("situated analysis", "unobservable", 0.5),
    QuestionForm("intent prediction", "intent", 8),
    QuestionForm("movement prediction", "destination", 7),
    QuestionForm("situated dialogue", "advice", 9),
    QuestionForm("high-level task", "help", 6),
    QuestionForm("low-level task", "steps", 1.3),
    QuestionForm("navigation", "route", 1.3),
)
TASKS = tuple(dict.fromkeys(form.task for form in FORMS))


@cache
def _names(kind: str) -> list[str]:
    return [name for name, its_kind in KIND_OF_NAME.items() if its_kind == kind] or [kind]


def _some_name(kind: str, rng: random.Random) -> str:
    names = [kind, kind.split()[-1], rng.choice(_names(kind))]
    return rng.choices(names, _NAME_WEIGHTS)[0]


def _used_kinds(facts: Annotation) -> list[str]:
    """Of all that the person lately acted on or rested on."""
    notes = []
    for moment in facts.story:
        notes += [facts.note(moment.object_id), facts.note(moment.support_id)]
    return [note.kind for note in notes if note]


def _nouns(facts: Annotation, intent: str, absent: bool, rng: random.Random) -> list[str]:
    """What to ask about: an object for which the answer is of interest, or with `absent` any."""
    present = [note.kind for note in facts.objects]
    if absent or not present:
        candidates = [kind for kind in KINDS if kind not in _NEVER_ABSENT]
    elif intent in _CONTACT_INTENTS and rng.random() < _USED_OBJECT_SHARE:
        touched = _used_kinds(facts) * _USED_OBJECT_WEIGHT
        if intent == "contact_parts":
            touched.append("floor")
        candidates = touched or present
    elif intent == "locate" and rng.random() < _SEAT_SHARE:
        return [rng.choice(_SEAT_NAMES)]
    else:
        candidates = present
    chosen = [rng.choice(candidates)]
    if intent in ("closer", "farther") and present:
        chosen.append(rng.choice(present))
    return [_some_name(kind, rng) for kind in chosen]


@cache
def _all_everyday() -> list[Wording]:
    wordings = []
    for seed in range(_EVERYDAY_VARIANTS):
        wordings += everyday_wordings(random.Random(seed))
    return wordings


@cache
def _everyday(intent: str) -> list[Wording]:
    """The whole sentences of an intent, but for those with a landmark or an `it`."""
    fitting = [each for each in _all_everyday() if each.slots["intent"] == intent]
    return [each for each in fitting if not re.search(r"\[landmark|:it]", each.marked)]


def _wording(intent: str, nouns: list[str], rng: random.Random) -> Wording:
    if not _everyday(intent) or rng.random() > _EVERYDAY_SHARE:
        return sample_wording(rng, intent, nouns)
    wording = rng.choice(_everyday(intent))
    names = cycle(rng.sample(nouns, len(nouns)))
    marked = re.sub(r"\[object:[^]]*]", lambda _: f"[object:{next(names)}]", wording.marked)
    return replace(wording, marked=marked)


def _tidied(text: str) -> str:
    """With capitals, and a closing mark."""
    text = re.sub(r"\bi\b", "I", text)
    text = re.sub(r"(^|[.!?] )([a-z])", lambda match: match[1] + match[2].upper(), text)
    if text[-1] in '.!?"':
        return text
    return text + ("?" if _ASKS.search(text.lower()) else ".")


def _unwanted_openings(intent: str, rng: random.Random) -> tuple[str, ...]:
    """Keeps yes and no about as common as each other, and needs that the room cannot serve rare."""
    openings = []
    if intent.endswith("_check"):
        openings.append(rng.choice(["Yes", "No"]))
    denial_share = _UNSERVED_NEED_SHARE if intent in _NEED_INTENTS else 1
    if rng.random() >= denial_share:
        openings.append(_DENIAL)
    return tuple(openings)


def ask(facts: Annotation, form: QuestionForm, rng: random.Random) -> Exchange | None:
    """A question of this form with its answer, or None if no wording that was tried has one."""
    unwanted = _unwanted_openings(form.intent, rng)
    absent_share = _ABSENT_SHARE_OF_EXISTS if form.intent == "exists" else _ABSENT_SHARE
    absent = rng.random() < absent_share
    attempts = _SEQUENCE_ATTEMPTS if form.task == "sequential activity" else _ATTEMPTS
    for _ in range(attempts):
        nouns = _nouns(facts, form.intent, absent, rng)
        wording = _wording(form.intent, nouns, rng)
        query = wording.query
        is_easy = form.intent in ("advice", "help") and bool(query.objects)
        if is_easy and rng.random() < _NAMED_OBJECT_DROP_SHARE:
            continue
        if not form.fits(query):
            continue
        answer = reference_answer(facts, query)
        if not answer or answer.startswith(unwanted):
            continue
        if rng.random() < _ROUGHENED_SHARE:
            return Exchange(form.task, roughened(wording, rng).query.text, answer)
        return Exchange(form.task, _tidied(query.text), answer)
    return None


def write_questions(facts: Annotation, count: int, rng: random.Random) -> list[Exchange]:
    """Up to `count` exchanges. A form that this moment gives no answer to is dropped."""
    weights = [form.weight for form in FORMS]
    exchanges: list[Exchange] = []
    while len(exchanges) < count and any(weights):
        (index,) = rng.choices(range(len(FORMS)), weights)
        exchange = ask(facts, FORMS[index], rng)
        if exchange:
            exchanges.append(exchange)
            weights[index] *= _REPEAT_DECAY
        else:
            weights[index] = 0
    return exchanges
