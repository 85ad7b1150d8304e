"""Reads the wording files, and expands their rules. `grammar.py` explains the notation."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from his_gpt_core.query.needs import known_needs
from his_gpt_core.corpus.text.wordings import vocabulary as words

_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"\{([^{}]*)\}|<([^<>]*)>")
_VERB_FORMS = ("do", "doing", "did", "done")
_NEED_FIELDS = {"wish": "wishes", "own wish": "wishes", "state": "states", "remark": "remarks"}

# The first option of a choice is the commonest in real use, and would drown among the rest.
# So some sentences are plain: they often take the empty option, or else the first.
_PLAIN_SENTENCE_SHARE = 0.3
_PLAIN_OPTION_SHARE = 0.6

_NOUN_PHRASE_SHARE = 0.45  # Of sentences about someone else; the rest use only pronouns.
_ROLE_SHARE = 0.85  # Of those noun phrases; the rest are names.
_ANY_NOUN_SHARE = 0.6  # The rest are among the common nouns.

# One uniform draw picks the form of an object's phrase. Above the last bound it is a plain noun.
_ANAPHOR_BELOW = 0.04
_ADJECTIVE_BELOW = 0.14
_LANDMARK_BELOW = 0.22
_THE_WEIGHT = 12  # Against 1 for each other determiner.
_NOUN_WEIGHT = 5  # Against 1 for "one", as in "the red one".
_OTHER_DETERMINERS = ("that", "this", "my", "our", "a")
_ANAPHORS = ("[object:it]", "[object:it]", "the [object:other one]", "[object:that one]")
_LANDMARK_LINKS = ("by", "near", "next to", "beside", "closest to", "at", "under", "in front of")


@dataclass(frozen=True)
class Section:
    """Lines of a wording file that all set the same slots."""

    slots: dict[str, str]
    lines: list[str]


def _slots(header: str) -> dict[str, str]:
    """An underscore stands for a space, except in the name of an intent."""
    slots = {}
    for slot, value in re.findall(r"(\w+)=(\w+)", header):
        slots[slot] = value if slot == "intent" else value.replace("_", " ")
    return slots


@cache
def rules() -> dict[str, list[Section]]:
    """The sections of all the wording files, by the name of their rule."""
    found = defaultdict(list)
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        _, *blocks = re.split(r"^@", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for block in blocks:
            header, *lines = (line for line in block.splitlines() if line)
            name = re.sub(r" \w+=\w+", "", header)
            found[name].append(Section(_slots(header), lines))
    return dict(found)


def _plural(noun: str) -> str:
    if noun.endswith("s"):
        return noun
    return f"{noun}es" if noun.endswith(("ch", "x")) else f"{noun}s"


class Expansion:
    """The random choices of one sentence. `slots` gathers what they mean.

    Args:
        nouns: If given, objects are plainly named ones from this list, and nobody is named.
    """

    def __init__(self, rng: random.Random, nouns: Sequence[str] = ()) -> None:
        self.slots: dict[str, str] = {}
        self._rng = rng
        self._nouns = nouns
        self._is_plain = rng.random() < _PLAIN_SENTENCE_SHARE
        self._subject = rng.choice(words.SUBJECTS)
        self._noun_phrase = ""  # Names the person once; pronouns follow.
        if self._subject.be != "am" and rng.random() < _NOUN_PHRASE_SHARE:
            has_role = bool(nouns) or rng.random() < _ROLE_SHARE
            self._noun_phrase = rng.choice(words.ROLES) if has_role else self._name()

    def section(self, section: Section) -> str:
        """One of the section's lines, fully expanded."""
        self.slots.update(section.slots)
        line = self._choice(section.lines)
        while _CHOICE.search(line):
            line = _CHOICE.sub(lambda match: self._choice(match[1].split("|")), line)
        return _REFERENCE.sub(self._reference, line)

    def rule(self, name: str) -> str:
        """What `{name}` stands for."""
        if name in self._subject.forms():
            return self._person(name)
        slot, _, form = name.rpartition(":")
        if form.removesuffix(" to") in _VERB_FORMS:
            return self._verb(slot or "activity", form)
        if name == "object":
            return self._object_phrase()
        if name == "an object":
            noun = self._noun()
            article = "an" if noun[0] in "aeiou" else "a"
            return f"{article} [object:{noun}]"
        return self.section(self._rng.choice(rules()[name]))

    def _filler(self, name: str) -> str:
        """What `<name>` stands for."""
        if name == "someone":
            return self._name()
        if name == "landmark":
            return f"[landmark:{self._noun()}]"
        if name == "objects":
            return f"[object:{_plural(self._noun())}]"
        return self._need_phrase(name)

    def _reference(self, match: re.Match[str]) -> str:
        rule, filler = match.groups()
        return self.rule(rule) if rule else self._filler(filler)

    def _choice(self, options: Sequence[str]) -> str:
        if self._is_plain and self._rng.random() < _PLAIN_OPTION_SHARE:
            return "" if "" in options else options[0]
        return self._rng.choice(options)

    def _name(self) -> str:
        return f"[name:{self._rng.choice(words.NAMES)}]"

    def _person(self, form: str) -> str:
        if not self._noun_phrase:
            return self._subject.forms()[form]
        named = words.Subject.called(self._noun_phrase)
        self._noun_phrase = ""
        return named.forms()[form]

    def _verb(self, slot: str, form: str) -> str:
        """Draws an activity into the slot. A form such as `doing to` is followed by an object."""
        table = words.TRANSITIVE_VERBS if form.endswith(" to") else words.VERBS
        common = [name for name in words.COMMON_ACTIVITIES if name in table]
        activity = self._rng.choice([*table, *common, *common])
        self.slots[slot] = activity
        *inflected, last = self._choice(table[activity]).split("/")
        last_form, _, complement = last.partition(" ")
        inflected.append(last_form)
        verb = inflected[_VERB_FORMS.index(form.removesuffix(" to"))]
        return f"{verb} {complement}"

    def _noun(self) -> str:
        if self._nouns:
            return self._rng.choice(self._nouns)
        is_any = self._rng.random() < _ANY_NOUN_SHARE
        return self._rng.choice(words.NOUNS if is_any else words.COMMON_NOUNS)

    def _noun_or_one(self) -> str:
        return self._rng.choice([self._noun()] * _NOUN_WEIGHT + ["one"])

    def _object_phrase(self) -> str:
        determiners = ["the"] * _THE_WEIGHT
        draw = 1.0
        if not self._nouns:
            determiners += _OTHER_DETERMINERS
            draw = self._rng.random()
        determiner = self._rng.choice(determiners)
        if draw < _ANAPHOR_BELOW:
            return self._rng.choice(_ANAPHORS)
        if draw < _ADJECTIVE_BELOW:
            adjective = self._rng.choice(words.ADJECTIVES)
            return f"the [object:{adjective} {self._noun_or_one()}]"
        if draw < _LANDMARK_BELOW:
            link = self._rng.choice(_LANDMARK_LINKS)
            return f"the [object:{self._noun_or_one()}] {link} the [landmark:{self._noun()}]"
        return f"{determiner} [object:{self._noun()}]"

    def _need_phrase(self, name: str) -> str:
        """Draws a need into its slot, and words it as a wish, a state or a remark."""
        options = []
        for need in known_needs().values():
            options += [(need.name, phrase) for phrase in getattr(need, _NEED_FIELDS[name])]
        need_name, phrase = self._rng.choice(options)
        self.slots["need"] = need_name
        if name in ("remark", "own wish"):  # These are quoted, so they stay in the first person.
            return phrase
        return re.sub(r"\bmy\b", self._subject.his, phrase)
