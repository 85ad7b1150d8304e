"""Ordinary first names in place of the home's names and ids, which may look like anything."""

from __future__ import annotations

import re

from his_gpt_core.answering.parsing.drafts import DRAFTS, rewritten, span_of, whole_words
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.query.language import Query

_STAND_INS = ("Alice", "Carlos", "Maria", "Tom", "Emma", "Walter", "Lucy", "Frank", "Olga", "Ben")
_NUMBERED = r"(?:person|resident|patient|id) ?(?:number |no\.? |#|_)?"
_OWNER = r"(?:(?:my|our|the) )?"  # "My mum" is whoever is named Mum.
# These never tell one person from another.
_NOT_NAMES = ("person", "default", "he", "she", "her", "him", "i", "me", "you", "it", "the")
# These are names only with a capital inside a sentence, or where a subject must stand.
_ALSO_WORDS = (
    "a", "will", "may", "mark", "bill", "pat", "sue", "rose", "dawn", "eve", "art", "hope", "ray",
    "june", "april", "can", "do", "an", "so", "bed", "bob", "drew", "lay", "mat",
)  # fmt: skip
_BEFORE_A_SUBJECT = re.compile(r"(\b(is|was|has|did|does|can|about|if)|'s) $", re.IGNORECASE)


def _pattern(name: str) -> str:
    spelt = r"[\s_-]?".join(map(re.escape, re.split(r"[\s_-]+", name.strip())))
    return _NUMBERED + spelt if name.isdigit() else f"{_OWNER}(?:{_NUMBERED})?{spelt}"


def _called(people: tuple[str, ...]) -> dict[str, str]:
    """What each person may be called: their name, and any first name that is theirs alone."""
    people = tuple(name for name in people if name.strip() and name.lower() not in _NOT_NAMES)
    firsts = [name.split()[0] for name in people]
    by_first_name = {
        first: name
        for first, name in zip(firsts, people, strict=True)
        if firsts.count(first) == 1 and first.lower() not in (*_NOT_NAMES, "mr", "mrs", "ms", "my")
    }
    return by_first_name | {name: name for name in people}


def _is_a_name(match: re.Match[str], called: str) -> bool:
    if called.lower() not in _ALSO_WORDS or re.match(_NUMBERED, match[0], re.IGNORECASE):
        return True
    before = match.string[: match.start()]
    has_capital = match[0][0].isupper() and not re.search(r"(^|[.?!] )$", before)
    return has_capital or (len(called) > 1 and bool(_BEFORE_A_SUBJECT.search(before)))


def _people_in(text: str, names: RoomNames) -> list[tuple[re.Match[str], str]]:
    """Each mention of a person, in order, with their name or id."""
    found = []
    for called, name in _called(names.people).items():
        matches = re.finditer(rf"(?<!\w){_pattern(called)}(?!\w)", text, re.IGNORECASE)
        found += [(match, name) for match in matches if _is_a_name(match, called)]
    numbered = re.finditer(
        r"\bperson (?:number |#)?(\d+)\b(?! ?(?:[:.]\d|s\b|m\b|min|sec|met|hour|times))", text, re.I
    )
    found += [(match, match[1]) for match in numbered]

    owned = (name for name in (*names.objects, *names.areas) if " " in name)
    taken = [match.span() for name in owned for match in whole_words(name).finditer(text)]
    kept = []
    for match, name in sorted(found, key=lambda pair: -len(pair[0][0])):
        if all(match.end() <= start or end <= match.start() for start, end in taken):
            kept.append((match, name))
            taken.append(match.span())
    return sorted(kept, key=lambda pair: pair[0].start())


class StandIns:
    """A question's text with stand-ins, and the way back.

    Attributes:
        text: What the network is to read.
        names: The home's, with the stand-ins for its people.
        is_complete: False if more people are named than there are stand-ins.
    """

    def __init__(self, text: str, names: RoomNames) -> None:
        mentions = _people_in(text, names)
        people = dict.fromkeys(name for _, name in mentions)
        free = [each for each in _STAND_INS if not whole_words(each).search(text)]
        self._people = dict(zip(free, people, strict=False))
        self._typed: dict[str, str] = {}
        self.is_complete = len(self._people) == len(people)
        stand_in_of = {name: stand_in for stand_in, name in self._people.items()}
        for match, name in reversed(mentions):
            if name in stand_in_of:
                self._typed[stand_in_of[name]] = match[0]
                text = text[: match.start()] + stand_in_of[name] + text[match.end() :]
        self.text = text
        self.names = RoomNames(tuple(self._people), names.objects, names.areas)

    def as_typed(self, words: str) -> str:
        """Words of `text`, with the asker's own names again."""
        return re.sub(r"\w+", lambda match: self._typed.get(match[0], match[0]), words)

    def restored(self, draft: Query) -> Query:
        """A draft of `text`, about the people whom the asker meant."""

        def restore(part: Query) -> Query:
            words = span_of(part)
            people = [
                self._people[each] for each in re.findall(r"\w+", words) if each in self._people
            ]
            if part.name == "person" and len(people) == 1:
                return DRAFTS.make("person", people[0])
            return DRAFTS.make(part.name, self.as_typed(words)) if words else part

        return rewritten(draft, restore)
