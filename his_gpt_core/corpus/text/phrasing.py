"""The words that captions and answers are made of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from his_gpt_core.corpus.text.annotations import Annotation, Moment, ObjectNote
from his_gpt_core.model.his_gpt.cue_words import DISTANCE_STEP_M, DISTANCES
from his_gpt_core.world.activities import ACTIVITY_TABLE

_CUES = (
    ("she", r"\b(she|her|woman|lady|mother|mum|grandma)\b"),
    ("they", r"\b(they|them|their)\b"),
    ("he", r"\b(he|him|his|man|guy|dad|grandpa|husband)\b"),
    (
        "the person",
        r"\b(person|human|user|resident|subject|individual|guest|patient|occupant|flatmate|kid|figure)\b",
    ),
    ("you", r"\b(i|my|(of|to|behind|from|near|beside|guide|take|lead) me)\b"),
)


@dataclass(frozen=True)
class Pronouns:
    """How an answer refers to the person."""

    he: str = "the person"
    him: str = "them"
    his: str = "their"

    @classmethod
    def in_reply_to(cls, question: str) -> Pronouns:
        word = next((word for word, cue in _CUES if re.search(cue, question.lower())), "the person")
        forms = {"he": ("him", "his"), "she": ("her", "her"), "you": ("you", "your")}
        return cls(word, *forms.get(word, ("them", "their")))

    @property
    def he_is(self) -> str:
        return f"{self.he} {'are' if self.he in ('you', 'they') else 'is'}"

    @property
    def he_was(self) -> str:
        return f"{self.he} {'were' if self.he in ('you', 'they') else 'was'}"

    def side(self, side: str) -> str:
        return {"front": f"in front of {self.him}", "behind": f"behind {self.him}"}.get(
            side, f"on {self.his} {side}"
        )


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text[-1] in ".!?" else ".")


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def split_list(text: str, separator: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(separator)]


def indefinite(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def distance_step(note: ObjectNote) -> int:
    return min(round(note.distance_m / DISTANCE_STEP_M), len(DISTANCES) - 1)


def metres(note: ObjectNote) -> str:
    return f"about {max(distance_step(note) * DISTANCE_STEP_M, 0.2):.1f} m"


def with_object(activity: str, noun: str) -> str:
    """Such as `reaching for the shelf`."""
    return f"{ACTIVITY_TABLE[activity].caption_before_object} {noun}"


def doing(annotation: Annotation, moment: Moment) -> str:
    activity, note = moment.activity or "stand", annotation.note(moment.object_id)
    return with_object(activity, f"the {note.kind}") if note else ACTIVITY_TABLE[activity].caption


def doing_now(annotation: Annotation) -> str:
    now = annotation.now
    also = (
        f" while {ACTIVITY_TABLE[now.posture].cue_word}"
        if now.posture in ("sit", "lie") and now.activity != now.posture
        else ""
    )
    return doing(annotation, now) + also


def whereabouts(annotation: Annotation) -> str:
    if on := annotation.pointed("on"):
        return f"on the {on.kind}"
    near = annotation.pointed("near")
    return f"near the {near.kind}" if near else "in the open"
