"""Holds generated sentences against the measurements, and corrects or withholds them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from his_gpt_core.answering.about_activity import present_activity
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.reference import objects_called
from his_gpt_core.answering.speech import Voice, sentence, the, whereabouts
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import STRUCTURE_LABELS, Scene

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|\n+")
_NEGATED = re.compile(r"(\b(no|not|without|never)\b|n't\b)[^,;]*$")
# "A piano has keys" claims nothing about the room; "the piano" and "there is a piano" do.
_IN_THE_ROOM = re.compile(
    r"\b(the|this|that|his|her|their|your|"
    r"(is|are|see|has|have|contains|holds|on|at|by|near|beside|to) (an?|some|\d+|two|three))( \w+)? $"
)
_SIDES = {
    "left": r"\b(his|her|their|your|the|'s) left\b",
    "right": r"\b(his|her|their|your|the|'s) right\b",
    "behind": r"\bbehind (him|her|them|you|the person)",
    "front": r"\b(in front|ahead) of (him|her|them|you|the person)|\bfacing the",
}
_DISTANCE = re.compile(r"(\d+(?:\.\d+)?) ?(m|met(?:er|re)s?|cm|centimet\w+|feet|ft)\b")
_POSTURE = re.compile(
    r"\b(?:he|she|they|you|person|man|woman)(?:'s|'re| is| are| seems to be| appears to be)(?: \w+ly| now| still)? "
    r"(sitting|seated|standing|lying|laying|walking|running|crouching|kneeling)\b"
)
_POSTURES = {"sitting": "sit", "seated": "sit", "standing": "stand", "lying": "lie", "laying": "lie", "walking": "walk",
             "running": "walk", "crouching": "crouch", "kneeling": "crouch"}  # fmt: skip


def sentences_of(pieces: Iterable[str]) -> Iterator[str]:
    """Whole sentences as soon as they end. One that the token limit cut off is dropped, unless it is the only one."""
    rest, any_ended = "", False
    for piece in pieces:
        *ended, rest = _SENTENCE_END.split(rest + piece)
        for text in filter(str.strip, ended):
            any_ended = True
            yield text.strip()
    if rest.strip() and (not any_ended or rest.rstrip("\"') ").endswith((".", "!", "?"))):
        yield rest.strip()


def checked(text: str, scene: Scene, situation: Situation | None, voice: Voice) -> str:
    """The sentence itself, what was measured in its place, or nothing."""
    lower = text.lower()
    mentions = [
        (start, end, kind)
        for start, end, kind in mentions_in(lower)
        if not _NEGATED.search(lower[:start])
    ]
    present = []
    for start, end, kind in mentions:
        if found := objects_called(scene, lower[start:end], loosely=False):
            present.append((start, kind, found))
        elif kind not in STRUCTURE_LABELS and (
            _IN_THE_ROOM.search(lower[:start]) or re.search(r"\b(room|here)\b", lower)
        ):
            return ""
    claim = _POSTURE.search(lower)
    if situation is None:
        return "" if claim else text
    if claim:
        seats = [
            kind
            for start, kind, _ in present
            if re.fullmatch(r"( down)? (on|in) (the|an?)( \w+)? ", lower[claim.end() : start])
        ]
        support, posture = situation.support, _POSTURES[claim[1]]
        wrong_seat = (
            posture in ("sit", "lie") and seats and not (support and is_a(support.label, seats[0]))
        )
        if posture != situation.posture.activity.replace("bend", "stand") or wrong_seat:
            return sentence(f"{voice.he_is} {present_activity(situation)}")
    for start, _, items in present:
        first = max(
            match.end() for match in re.finditer(r"^|[,;] | and (?=the|an? )", lower[:start])
        )
        clause = re.split(r"; |, (?=the|an? |and)| and (?=the|an? )", lower[first:])[0]
        if (
            items[0].is_structure
            or sum(first <= other[0] < first + len(clause) for other in present) > 1
        ):
            continue
        placements = sorted(
            map(situation.placement, items), key=lambda placement: placement.distance_m
        )
        fitting = placements
        for side, words in _SIDES.items():
            if re.search(words, clause):
                fitting = [placement for placement in fitting if placement.off_deg(side) < 80]
        if (number := _DISTANCE.search(clause)) and not re.search(
            r"\b(long|wide|tall|high|deep)\b", clause
        ):
            said_m = float(number[1]) * {"m": 1.0, "c": 0.01, "f": 0.3048}[number[2][0]]
            fitting = [
                placement
                for placement in fitting
                if abs(placement.distance_m - said_m) < 0.4 + 0.2 * said_m
            ]
        if not fitting:
            return sentence(f"{the(placements[0].item)} is {whereabouts(placements[0], voice)}")
    return text
