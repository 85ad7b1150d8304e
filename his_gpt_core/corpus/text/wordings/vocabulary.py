"""The people, verbs and things that fill a wording. Model-written.

A word that a list repeats is drawn that much more often.
"""

from __future__ import annotations

import random
from dataclasses import dataclass

from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.areas import AREA_SYNONYMS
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
    "Anna", "Ben", "Margaret", "Walter", "Edith", "Frank", "Mrs Patel", "Joan", "Arthur", "Ingrid",
)  # fmt: skip

VERBS = {name: row.verbs for name, row in ACTIVITY_TABLE.items() if row.asked_about}
# Questions tell these from the activity that the table lists them under.
_OF_ANOTHER_MEANING = (
    "stand/upright", "stay/", "stop/", "move/", "walk/on the move", "leave/", "kneel/",
    "take/taking/took/taken any pills", "sleep/sleeping on", "carry/carrying",
)  # fmt: skip
ASKED_VERBS = {
    name: [verb for verb in ACTIVITY_TABLE[name].verbs if not verb.startswith(_OF_ANOTHER_MEANING)]
    for name in (*VERBS, "wash", "type", "talk")
} | {name: list(ACTIVITY_TABLE[name].verbs) for name in ("carry", "kneel", "crawl")}
TRANSITIVE_VERBS = {
    name: [verb for verb in row.transitive_verbs if not verb.startswith(_OF_ANOTHER_MEANING)]
    for name, row in ACTIVITY_TABLE.items()
    if row.transitive_verbs
}
COMMON_ACTIVITIES = (
    "sit", "sit", "walk", "stand", "stand up", "lie", "reach", "pick up", "drink", "wave", "wipe",
    "fall", "eat", "sleep",
)  # fmt: skip

UNLISTED_NOUNS = (
    "unicorn", "harp", "pool table", "sewing machine", "ladder", "safe", "globe", "hammock",
    "drum kit", "cat tree", "ironing board", "projector", "umbrella stand", "water cooler",
    "dog bed", "bicycle", "remote", "keys", "telescope", "easel", "jacuzzi", "filing cabinet",
    "charging station", "charging dock", "walking frame", "zimmer frame", "walker", "rollator",
    "walking stick", "cane", "oxygen tank", "pill box", "medicine cabinet", "hoist", "grab rail",
    "call button", "tea trolley", "bird cage", "litter tray", "router", "record player", "organ",
    "jigsaw table", "knitting bag", "bread bin", "wine rack", "toy chest", "thermostat", "scales",
    "reading glasses", "handrail", "stairlift", "footrest", "tray", "dehumidifier", "workbench",
    "docking station", "mobility scooter", "sun lamp", "night light", "drinks cabinet", "crutches",
    "washing basket", "play mat", "exercise mat", "standing desk", "phone charger", "water jug",
)  # fmt: skip
COMMON_NOUNS = (
    "sofa", "couch", "chair", "table", "bed", "fridge", "TV", "window", "door", "desk", "armchair",
    "shelf", "coffee table", "plant", "wardrobe", "lamp", "tv stand", "trash can", "dining table",
    "cabinet", "sink", "stove", "chair", "bookshelf",
)  # fmt: skip
SEATS = (
    "sofa", "sofa", "couch", "chair", "chair", "armchair", "armchair", "bed", "stool", "bench",
    "settee", "recliner", "rocking chair", "office chair", "dining chair", "wheelchair", "futon",
    "bean bag", "ottoman", "window seat", "reading chair", "daybed", "rocker", "easy chair",
)  # fmt: skip
UNLISTED_AREAS = (
    "conservatory", "den", "spare room", "guest room", "utility room", "garage", "pantry", "porch",
    "snug", "reading corner", "sun room", "laundry room", "nursery", "workshop", "day room",
    "landing", "master bedroom", "back room", "sewing room", "studio",
)  # fmt: skip
AREAS = (
    *AREA_SYNONYMS, *AREA_SYNONYMS, *("kitchen", "bedroom", "bathroom", "living room") * 5,
    "lounge", "lounge", "hall", "office", "corridor", "sitting room", *UNLISTED_AREAS,
)  # fmt: skip
FILLERS = {"someone": NAMES, "area": AREAS, "seat": SEATS}
_LISTED_NOUNS = tuple(name for name in KIND_OF_NAME if name not in ("floor", "ground", "way out"))
_NOUN_SHARES = {COMMON_NOUNS: 0.5, _LISTED_NOUNS: 0.32, UNLISTED_NOUNS: 0.18}


def some_noun(rng: random.Random) -> str:
    """A name for an object, which the table of kinds may lack."""
    (nouns,) = rng.choices(list(_NOUN_SHARES), list(_NOUN_SHARES.values()))
    return rng.choice(nouns)


def plural(noun: str) -> str:
    if noun.endswith("s"):
        return noun
    return f"{noun}es" if noun.endswith(("ch", "x")) else f"{noun}s"
