"""The people, verbs and things that fill a wording. Model-written.

A word that a list repeats is drawn that much more often.
"""

from __future__ import annotations

from dataclasses import dataclass

from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.kinds import KIND_OF_NAME

# The forms of "was", "has", "does" and "wants" that go with each form of "be".
_AGREEING = {
    "is": ("was", "has", "does", "wants"),
    "am": ("was", "have", "do", "want"),
    "are": ("were", "have", "do", "want"),
}


@dataclass(frozen=True)
class Subject:
    """How a question refers to the person."""

    he: str
    him: str
    his: str
    be: str = "is"

    @classmethod
    def called(cls, noun_phrase: str) -> Subject:
        """One with a role or a name in place of each pronoun."""
        return cls(noun_phrase, noun_phrase, f"{noun_phrase}'s")

    def forms(self) -> dict[str, str]:
        """This subject's words for each rule such as `{his}`, `{he is}` or `{does he}`."""
        was, has, does, wants = _AGREEING[self.be]
        forms = {"he": self.he, "him": self.him, "his": self.his, "he wants": f"{self.he} {wants}"}
        verbs = {"is": self.be, "was": was, "has": has, "does": does, "did": "did", "will": "will"}
        for written, agreeing in verbs.items():
            forms[f"{written} he"] = f"{agreeing} {self.he}"
            forms[f"he {written}"] = f"{self.he} {agreeing}"
        return forms


HE = Subject("he", "him", "his")
SHE = Subject("she", "her", "her")
THEY = Subject("they", "them", "their", "are")
SPEAKER = Subject("I", "me", "my", "am")
SUBJECTS = (HE, SHE, THEY, SPEAKER, HE, SHE)
ROLES = (
    "the person", "the person", "the person", "this person", "the man", "the woman", "the human",
    "the user", "that guy", "the resident", "the subject", "the individual", "my dad", "my mother",
    "grandma", "grandpa", "the lady", "our guest", "the patient", "the occupant", "my flatmate",
    "the kid", "my husband", "mum", "the figure", "person",
)  # fmt: skip
NAMES = (
    "Alice", "Bob", "Carlos", "Priya", "Wei", "Fatima", "John", "Maria", "Tom", "Olga", "Sam",
    "Kenji", "Emma", "Dave", "Noor", "Lucy", "Ahmed", "Greta", "Mr Jones", "Zoe",
)  # fmt: skip

VERBS = {name: row.verbs for name, row in ACTIVITY_TABLE.items() if row.asked_about}
TRANSITIVE_VERBS = {
    name: row.transitive_verbs for name, row in ACTIVITY_TABLE.items() if row.transitive_verbs
}
COMMON_ACTIVITIES = (
    "sit", "sit", "walk", "stand", "stand up", "lie", "reach", "pick up", "drink", "wave", "wipe",
)  # fmt: skip

NOUNS = (
    *KIND_OF_NAME, "unicorn", "harp", "pool table", "sewing machine", "ladder", "safe", "globe",
    "hammock", "drum kit", "wheelchair", "cat tree", "ironing board", "projector", "umbrella stand",
    "water cooler", "dog bed", "bicycle", "remote", "keys", "telescope", "easel", "jacuzzi",
    "object", "filing cabinet", "bean bag",
)  # fmt: skip
COMMON_NOUNS = (
    "sofa", "couch", "chair", "table", "bed", "fridge", "tv", "window", "door", "desk", "floor",
    "shelf", "coffee table", "plant", "wardrobe", "lamp", "tv stand", "trash can", "ground",
    "cabinet",
)  # fmt: skip
ADJECTIVES = (
    "red", "blue", "green", "white", "black", "brown", "grey", "orange", "yellow", "big", "small",
    "tall", "other", "nearest", "closest", "farthest", "wooden", "little", "large", "second", "old",
    "Grandma's", "Dad's",
)  # fmt: skip
