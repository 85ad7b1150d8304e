"""How an answer refers to the person."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Voice:
    he: str = "the person"
    him: str = "them"
    his: str = "their"
    is_plural: bool = False

    @property
    def he_is(self) -> str:
        return f"{self.he} {'are' if self.is_plural else 'is'}"

    @property
    def he_was(self) -> str:
        return f"{self.he} {'were' if self.is_plural else 'was'}"

    @property
    def he_has(self) -> str:
        return f"{self.he} {'have' if self.is_plural else 'has'}"

    def side(self, side: str) -> str:
        """Such as `behind her` or `to his left`."""
        links = {"front": "in front of", "behind": "behind", "near": "near", "above": "above"}
        return f"{links[side]} {self.him}" if side in links else f"to {self.his} {side}"


YOU = Voice("you", "you", "your", is_plural=True)
_VOICES = {
    r"he|hes|him|his|man|guy|dad|father|grand(pa|d?ad|father)|husband|boy|gentleman": Voice(
        "he", "him", "his"
    ),
    r"she|shes|her|woman|lady|m[uo]m|mother|gran(ny|dma|dmother)?|nana?|wife|girl": Voice(
        "she", "her", "her"
    ),
    r"person|human|user|resident|subject|occupant|patient|individual|client": Voice(),
    r"they|them|their": Voice("they", "them", "their", is_plural=True),
    r"i|im|ive|my|wanna|(?<!tell )(?<!give )me": YOU,
}


def mentions_someone(question: str) -> bool:
    words = "|".join([*_VOICES, r"(some|any|every|no)(one|body)|who|whose|people"])
    return re.search(rf"\b({words})\b", question.lower()) is not None


def voice_of(question: str, otherwise: Voice | None = None) -> Voice:
    """As the question refers to them."""
    for words, voice in _VOICES.items():
        if re.search(rf"\b({words})\b", question.lower()):
            return voice
    return otherwise or Voice()
