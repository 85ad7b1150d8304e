"""The people, verbs and things that fill a wording. Model-written."""

from dataclasses import dataclass

from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.kinds import KIND_OF_NAME


@dataclass(frozen=True)
class Subject:
    he: str
    him: str
    his: str
    be: str = "is"

    def forms(self) -> dict[str, str]:
        was, has, does, wants = {
            "is": ("was", "has", "does", "wants"),
            "am": ("was", "have", "do", "want"),
            "are": ("were", "have", "do", "want"),
        }[self.be]
        verbs = {"is": self.be, "was": was, "has": has, "does": does, "did": "did", "will": "will"}
        return {
            **{"he": self.he, "him": self.him, "his": self.his, "he wants": f"{self.he} {wants}"},
            **{f"{key} he": f"{verb} {self.he}" for key, verb in verbs.items()},
            **{f"he {key}": f"{self.he} {verb}" for key, verb in verbs.items()},
        }


PRONOUNS = (
    Subject("he", "him", "his"),
    Subject("she", "her", "her"),
    Subject("they", "them", "their", "are"),
    Subject("I", "me", "my", "am"),
)
ROLES = (
    "the person", "the person", "the person", "this person", "the man", "the woman", "the human", "the user",
    "that guy", "the resident", "the subject", "the individual", "my dad", "my mother", "grandma", "grandpa",
    "the lady", "our guest", "the patient", "the occupant", "my flatmate", "the kid", "my husband", "mum", "the figure",
    "person",
)  # fmt: skip
NAMES = ("Alice", "Bob", "Carlos", "Priya", "Wei", "Fatima", "John", "Maria", "Tom", "Olga", "Sam", "Kenji", "Emma",
         "Dave", "Noor", "Lucy", "Ahmed", "Greta", "Mr Jones", "Zoe")  # fmt: skip


VERBS = {name: row.verbs for name, row in ACTIVITY_TABLE.items() if row.asked_about}
COMMON_ACTIVITIES = (
    "sit",
    "sit",
    "walk",
    "stand",
    "stand up",
    "lie",
    "reach",
    "pick up",
    "drink",
    "wave",
    "wipe",
)
TRANSITIVE_VERBS = {
    name: row.transitive_verbs for name, row in ACTIVITY_TABLE.items() if row.transitive_verbs
}

NOUNS = (
    *KIND_OF_NAME, "unicorn", "harp", "pool table", "sewing machine", "ladder", "safe", "globe", "hammock", "drum kit",
    "wheelchair", "cat tree", "ironing board", "projector", "umbrella stand", "water cooler", "dog bed", "bicycle",
    "remote", "keys", "telescope", "easel", "jacuzzi", "object", "filing cabinet", "bean bag",
)  # fmt: skip
COMMON_NOUNS = ("sofa", "couch", "chair", "table", "bed", "fridge", "tv", "window", "door", "desk", "floor", "shelf",
                "coffee table", "plant", "wardrobe", "lamp", "tv stand", "trash can", "ground", "cabinet")  # fmt: skip
ADJECTIVES = (
    "red", "blue", "green", "white", "black", "brown", "grey", "orange", "yellow", "big", "small", "tall", "other",
    "nearest", "closest", "farthest", "wooden", "little", "large", "second", "old", "Grandma's", "Dad's",
)  # fmt: skip
