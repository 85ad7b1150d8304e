"""The words that captions and answers are made of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from his_gpt_core.corpus.text.annotations import RESTING, Annotation, Moment, ObjectNote
from his_gpt_core.model.his_gpt.cue_words import DISTANCE_STEP_M, DISTANCES
from his_gpt_core.world.activities import ACTIVITY_TABLE

_LEAST_STATED_M = 0.2  # So that nothing is "about 0.0 m" away.

# The first pattern that a question matches gives the subject of its answer.
_SUBJECT_PATTERNS = {
    "she": r"\b(she|her|woman|lady|mother|mum|grandma)\b",
    "they": r"\b(they|them|their)\b",
    "he": r"\b(he|him|his|man|guy|dad|grandpa|husband)\b",
    "the person": (
        r"\b(person|human|user|resident|subject|individual|guest|patient|occupant|flatmate|kid"
        r"|figure)\b"
    ),
    "you": r"\b(i|my|(of|to|behind|from|near|beside|guide|take|lead) me)\b",
}
_OBJECT_AND_POSSESSIVE = {
    "she": ("her", "her"),
    "they": ("them", "their"),
    "he": ("him", "his"),
    "the person": ("them", "their"),
    "you": ("you", "your"),
}
_PLURAL_SUBJECTS = ("you", "they")


@dataclass(frozen=True)
class Pronouns:
    """How an answer refers to the person."""

    he: str = "the person"
    him: str = "them"
    his: str = "their"

    @classmethod
    def in_reply_to(cls, question: str) -> Pronouns:
        """Those that suit the question's words: `my dad` is `he`, and `I` is `you`."""
        for subject, pattern in _SUBJECT_PATTERNS.items():
            if re.search(pattern, question.lower()):
                return cls(subject, *_OBJECT_AND_POSSESSIVE[subject])
        return cls()

    @property
    def be(self) -> str:
        return "are" if self.he in _PLURAL_SUBJECTS else "is"

    @property
    def he_is(self) -> str:
        return f"{self.he} {self.be}"

    @property
    def he_was(self) -> str:
        was = "were" if self.he in _PLURAL_SUBJECTS else "was"
        return f"{self.he} {was}"

    def side(self, side: str) -> str:
        """Such as `behind her` or `on his left`."""
        if side == "front":
            return f"in front of {self.him}"
        if side == "behind":
            return f"behind {self.him}"
        return f"on {self.his} {side}"


def sentence(text: str) -> str:
    """The text with a capital, and with a full stop unless it already ends a sentence."""
    stop = "" if text[-1] in ".!?" else "."
    return text[0].upper() + text[1:] + stop


def listed(words: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def split_list(text: str, separator: str) -> list[str]:
    """The entries of a list that is written as text, which may wrap anywhere."""
    return [" ".join(part.split()) for part in text.split(separator)]


def indefinite(noun: str) -> str:
    """The noun after `a` or `an`."""
    article = "an" if noun[0] in "aeiou" else "a"
    return f"{article} {noun}"


def distance_step(note: ObjectNote) -> int:
    """The index of the object's distance among the cue reader's DISTANCES."""
    return min(round(note.distance_m / DISTANCE_STEP_M), len(DISTANCES) - 1)


def metres(note: ObjectNote) -> str:
    """The object's distance, only as precisely as the cue reader gives it."""
    distance_m = max(distance_step(note) * DISTANCE_STEP_M, _LEAST_STATED_M)
    return f"about {distance_m:.1f} m"


def with_object(activity: str, noun: str) -> str:
    """Such as `reaching for the shelf`."""
    return f"{ACTIVITY_TABLE[activity].caption_before_object} {noun}"


def doing(annotation: Annotation, moment: Moment) -> str:
    """The moment's activity, with its object if that is annotated."""
    activity = moment.activity or "stand"
    note = annotation.note(moment.object_id)
    if note:
        return with_object(activity, f"the {note.kind}")
    return ACTIVITY_TABLE[activity].caption


def doing_now(annotation: Annotation) -> str:
    """Such as `drinking while sitting`."""
    now = annotation.now
    activity = doing(annotation, now)
    if now.posture in RESTING and now.activity != now.posture:
        return f"{activity} while {ACTIVITY_TABLE[now.posture].cue_word}"
    return activity


def whereabouts(annotation: Annotation) -> str:
    """Such as `on the sofa` or `near the desk`."""
    support = annotation.pointed("on")
    if support:
        return f"on the {support.kind}"
    near = annotation.pointed("near")
    return f"near the {near.kind}" if near else "in the open"
