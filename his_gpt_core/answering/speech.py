"""Putting measurements into words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from his_gpt_core.situation.relations import Placement
from his_gpt_core.world.activities import ACTIVITY_TABLE, OTHER, Span
from his_gpt_core.world.scene import Scene, SceneObject


@dataclass(frozen=True)
class Voice:
    """How an answer refers to the person, which is how the question did."""

    he: str = "the person"
    him: str = "them"
    his: str = "their"
    plural: bool = False

    @property
    def he_is(self) -> str:
        return f"{self.he} {'are' if self.plural else 'is'}"

    @property
    def he_was(self) -> str:
        return f"{self.he} {'were' if self.plural else 'was'}"

    @property
    def he_has(self) -> str:
        return f"{self.he} {'have' if self.plural else 'has'}"


YOU = Voice("you", "you", "your", plural=True)
_VOICES = (
    (r"he|him|his|man|guy|dad|father|grandpa|husband|boy|gentleman", Voice("he", "him", "his")),
    (r"she|her|woman|lady|mum|mom|mother|grandma|wife|girl", Voice("she", "her", "her")),
    (r"person|human|user|resident|subject|occupant|patient|individual", Voice()),
    (r"they|their", Voice("they", "them", "their", plural=True)),
    (r"i|im|ive|my|wanna|(?<!tell )(?<!give )me", YOU),
)


def voice_of(question: str, otherwise: Voice | None = None) -> Voice:
    return next(
        (voice for words, voice in _VOICES if re.search(rf"\b({words})\b", question.lower())),
        otherwise or Voice(),
    )


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def listed(items: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def the(item: SceneObject) -> str:
    return item.name or f"the {item.label}"


def a(noun: str) -> str:
    if noun.endswith(("equipment", "ware")) or (
        noun.endswith("s") and not noun.endswith(("ss", "us"))
    ):
        return f"any {noun}"
    return f"{'an' if noun[:1] in 'aeiou' else 'a'} {noun}"


def counted(count: int, noun: str) -> str:
    if count == 1:
        return a(noun).removeprefix("any ")
    if noun.endswith("s") and not noun.endswith("ss"):
        return f"{count} {noun}"
    plural = re.sub(r"(?<=l)f$", "ve", re.sub(r"(ch|sh|x|ss)$", r"\1e", noun))
    return f"{count} {plural}s"


def metres(distance_m: float) -> str:
    return f"{max(distance_m, 0.1):.1f} m"


def lasting(seconds: float) -> str:
    size, unit = (
        (3600, "hour") if seconds > 7000 else (60, "minute") if seconds > 100 else (1, "second")
    )
    count = max(round(seconds / size), 1)
    return f"{count} {unit}{'s' * (count != 1)}"


def on_side(side: str, voice: Voice) -> str:
    phrases = {"front": f"in front of {voice.him}", "behind": f"behind {voice.him}", "near": f"near {voice.him}",
               "above": f"above {voice.him}"}  # fmt: skip
    return phrases.get(side, f"to {voice.his} {side}")


def direction(placement: Placement, voice: Voice) -> str:
    """One of eight directions. Left and right are the person's own."""
    bearing = abs(placement.bearing_deg)
    hand = f"to {voice.his} {'left' if placement.bearing_deg > 0 else 'right'}"
    if bearing < 20 or bearing > 160:
        return on_side(placement.side, voice)
    return (
        f"ahead and {hand}"
        if bearing < 60
        else hand
        if bearing < 120
        else f"behind {voice.him} and {hand}"
    )


def whereabouts(placement: Placement, voice: Voice) -> str:
    return f"{metres(placement.distance_m)} {direction(placement, voice)}"


def doing(activity: str) -> str:
    return ACTIVITY_TABLE.get(activity, ACTIVITY_TABLE[OTHER]).ongoing


def told(span: Span, scene: Scene, past: bool = False, target: str = "") -> str:
    """A span as `sitting on the sofa` or, in the past, `sat down on the sofa`."""
    words = ACTIVITY_TABLE[span.activity]
    verb, link = words.past if past else words.ongoing, words.preposition
    if not target and span.object_id in scene.by_id:
        target = the(scene.by_id[span.object_id])
    if target:
        return " ".join(filter(None, (verb, link, target)))
    return f"{verb} out" if span.activity == "reach" else verb if link else f"{verb} something"
