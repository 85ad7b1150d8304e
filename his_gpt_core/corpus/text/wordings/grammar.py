"""Expands the wording files into questions whose meaning is known.

`@rule slot=value` starts a section of lines. `{rule}` draws a section of that name, then one of its lines, and sets its
slots. `(a|b|)` draws one part. `{he}`, `{object}`, `{doing}` and `<wish>` come from the vocabulary and the needs.
"""

from __future__ import annotations

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.answering.planning.needs import known_needs
from his_gpt_core.corpus.text.wordings import vocabulary as words

_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"\{([^{}]*)\}|<([^<>]*)>")
_MARKED = re.compile(r"\[(\w+):([^\]]*)\]")
_VERB_FORMS = ("do", "doing", "did", "done")


@dataclass(frozen=True)
class Section:
    slots: dict[str, str]
    lines: list[str]


@dataclass(frozen=True)
class Wording:
    """`marked` is the text with its spans, as in `where is the [object:sofa]`."""

    marked: str
    slots: dict[str, str]

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The text, cut into (tag, words)."""
        first, *parts = _MARKED.split(self.marked)
        pieces = [("", first)]
        for tag, inside, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            pieces += [(tag, inside), ("", after)]
        return pieces

    @property
    def query(self) -> Query:
        spans = defaultdict(list)
        for tag, text in self.pieces:
            spans[tag].append(text)
        return Query(
            text="".join(text for _, text in self.pieces),
            objects=tuple(spans["object"]),
            landmark="".join(spans["landmark"][:1]),
            name="".join(spans["name"][:1]),
            **self.slots,
        )


@cache
def rules() -> dict[str, list[Section]]:
    found = defaultdict(list)
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for block in re.split(r"^@", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            header, *lines = (line for line in block.splitlines() if line)
            slots = {slot: value for slot, value in re.findall(r"(\w+)=(\w+)", header)}
            slots = {
                slot: value if slot == "intent" else value.replace("_", " ")
                for slot, value in slots.items()
            }
            found[re.sub(r" \w+=\w+", "", header)].append(Section(slots, lines))
    return dict(found)


class _Expansion:
    def __init__(self, rng: random.Random, nouns: Sequence[str]) -> None:
        self.rng, self.nouns = rng, nouns
        self.slots: dict[str, str] = {}
        self.plain = (
            rng.random() < 0.3
        )  # the first choices are the commonest, and would drown among the rest
        self.subject = rng.choice([*words.PRONOUNS, *words.PRONOUNS[:2]])
        self.noun_phrase = ""  # names the person once; pronouns follow
        if self.subject.be != "am" and rng.random() < 0.45:
            self.noun_phrase = (
                rng.choice(words.ROLES) if nouns or rng.random() < 0.85 else self.name()
            )

    def choice(self, options: list[str]) -> str:
        if self.plain and self.rng.random() < 0.6:
            return "" if "" in options else options[0]
        return self.rng.choice(options)

    def name(self) -> str:
        return f"[name:{self.rng.choice(words.NAMES)}]"

    def section(self, section: Section) -> str:
        self.slots.update(section.slots)
        line = self.choice(section.lines)
        while _CHOICE.search(line):
            line = _CHOICE.sub(lambda match: self.choice(match[1].split("|")), line)
        return _REFERENCE.sub(
            lambda match: self.rule(match[1]) if match[1] else self.filler(match[2]), line
        )

    def rule(self, name: str) -> str:
        slot, _, form = name.rpartition(":")
        if name in self.subject.forms():
            phrase, self.noun_phrase = self.noun_phrase, ""
            return (
                words.Subject(phrase, phrase, f"{phrase}'s") if phrase else self.subject
            ).forms()[name]
        if form.removesuffix(" to") in _VERB_FORMS:
            return self.verb(slot or "activity", form)
        if name == "object":
            return self.object_phrase()
        if name == "an object":
            noun = self.noun()
            return f"{'an' if noun[0] in 'aeiou' else 'a'} [object:{noun}]"
        return self.section(self.rng.choice(rules()[name]))

    def verb(self, slot: str, form: str) -> str:
        table = words.TRANSITIVE_VERBS if form.endswith(" to") else words.VERBS
        common = [name for name in words.COMMON_ACTIVITIES if name in table]
        self.slots[slot] = self.rng.choice([*table, *common, *common])
        *forms, last = self.choice(list(table[self.slots[slot]])).split("/")
        last, _, rest = last.partition(" ")
        return f"{[*forms, last][_VERB_FORMS.index(form.removesuffix(' to'))]} {rest}"

    def noun(self) -> str:
        return self.rng.choice(
            self.nouns or (words.NOUNS if self.rng.random() < 0.6 else words.COMMON_NOUNS)
        )

    def object_phrase(self) -> str:
        draw = 1.0 if self.nouns else self.rng.random()
        article = self.rng.choice(
            ["the"] * 12 + ["that", "this", "my", "our", "a"] * (not self.nouns)
        )
        if draw < 0.04:
            return self.rng.choice(
                ["[object:it]", "[object:it]", "the [object:other one]", "[object:that one]"]
            )
        if draw < 0.14:
            return f"the [object:{self.rng.choice(words.ADJECTIVES)} {self.rng.choice([self.noun()] * 5 + ['one'])}]"
        if draw < 0.22:
            link = self.rng.choice(
                ["by", "near", "next to", "beside", "closest to", "at", "under", "in front of"]
            )
            return f"the [object:{self.rng.choice([self.noun()] * 5 + ['one'])}] {link} the [landmark:{self.noun()}]"
        return f"{article} [object:{self.noun()}]"

    def filler(self, name: str) -> str:
        if name == "someone":
            return self.name()
        if name == "landmark":
            return f"[landmark:{self.noun()}]"
        if name == "objects":
            noun = self.noun()
            return f"[object:{noun}{'' if noun.endswith('s') else 'es' if noun.endswith(('ch', 'x')) else 's'}]"
        field = {"wish": "wishes", "own wish": "wishes", "state": "states", "remark": "remarks"}[
            name
        ]
        need, phrase = self.rng.choice(
            [(need, phrase) for need in known_needs().values() for phrase in getattr(need, field)]
        )
        self.slots["need"] = need.name
        return (
            phrase
            if name in ("remark", "own wish")
            else re.sub(r"\bmy\b", self.subject.his, phrase)
        )


def sample_wording(rng: random.Random, intent: str = "", nouns: Sequence[str] = ()) -> Wording:
    """A tidy question. With `nouns`, its objects are plainly named ones from that list."""
    sections = [
        section for section in rules()["question"] if intent in ("", section.slots["intent"])
    ]
    expansion = _Expansion(rng, nouns)
    weights = [
        (len(section.lines) + 1) * (3 if "{wish}" in "".join(section.lines) else 1)
        for section in sections
    ]
    text = expansion.section(rng.choices(sections, weights)[0])
    return Wording(re.sub(r" ([,.:;])", r"\1", " ".join(text.split())), expansion.slots)


def everyday_wordings(rng: random.Random, kept_back: bool = False) -> list[Wording]:
    """Each of the whole sentences once, with objects drawn anew and half of the time about someone else."""
    wordings = []
    for section in rules()["everyday"]:
        for line in section.lines:
            if (zlib.crc32(line.encode()) % 8 == 0) == kept_back:
                text = _Expansion(rng, ()).section(Section({}, [line]))
                if rng.random() < 0.5:
                    role = rng.choice(words.ROLES)
                    other = rng.choice([words.PRONOUNS[1], words.Subject(role, role, f"{role}'s")])
                    text = re.sub(
                        r"\b(he|him|his)\b",
                        lambda match: getattr(other, match[0].lower()),
                        text,
                        flags=re.I,
                    )  # noqa: B023
                wordings.append(Wording(text.rstrip("?."), section.slots))
    return wordings


def roughened(wording: Wording, rng: random.Random) -> Wording:
    """As people really type: with chatter around it, small words dropped, and slips of the finger."""
    text, expansion = wording.marked, _Expansion(rng, ())
    if rng.random() < 0.2:
        text = re.sub(r"\b(what|where|he|she|it|that) is\b", r"\1's", text).replace("I am", "I'm")
    if rng.random() < 0.12:
        text = re.sub(
            r"\b(the|is|a|are|does|do|of) ", lambda match: rng.choice(["", "", match[0]]), text
        )
    if rng.random() < 0.2:
        text = f"{expansion.rule('opener')} {text}"
    if rng.random() < 0.12:
        text = f"{text}{rng.choice([',', '', '?'])} {expansion.rule('closer')}"
    if rng.random() < 0.1:
        text = re.sub(r"[',\"]", "", text)
    if rng.random() < 0.2 and (found := list(re.finditer(r"(?<![\[\w])[a-z]{4,}", text))):
        word = rng.choice(found)
        at = rng.randrange(word.start() + 1, word.end() - 1)
        slip = rng.choice(
            [
                text[at + 1],
                text[at + 1] + text[at],
                text[at] * 2 + text[at + 1],
                rng.choice("aeiourst") + text[at + 1],
            ]
        )
        text = text[:at] + slip + text[at + 2 :]
    return Wording(text + rng.choice(["?", "?", "?", "", "", "."]), wording.slots)
