"""Reads the wording files, and expands their rules. `grammar.py` explains the notation."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from his_gpt_core.corpus.text.wordings import vocabulary as words
from his_gpt_core.query.needs import known_needs

MEANS = " => "
_CHOICE = re.compile(r"\(([^()]*)\)")
_REFERENCE = re.compile(r"\{([^{}]*)\}|<([^<>]*)>|\[([^\[\]]*)\]")
_VARIABLE = re.compile(r"\$([a-z_]+)(\d?)")
_STRAY_COMMA = re.compile(r"^(, )+|(?<=\()(, )+|(, )+(?=[,)]|$)")
_VERB_FORMS = ("do", "doing", "did", "done")
_NEED_FIELDS = {"wish": "wishes", "own wish": "wishes", "state": "states", "remark": "remarks"}
_RULES_WITH_TOPICS = ("question", "everyday")
_COMPOUND_RULES = (
    "state",
    "states",
    "events",
)  # Their meanings may hold an `and`, so get brackets.

# The first option of a choice is the commonest in real use, and would drown among the rest.
# So some sentences are plain: they often take the empty option, or else the first.
_PLAIN_SENTENCE_SHARE = 0.3
_PLAIN_OPTION_SHARE = 0.6

_NOUN_PHRASE_SHARE = 0.45  # Of sentences about someone else; the rest use only pronouns.
_ROLE_SHARE = 0.85  # Of those noun phrases; the rest are names.


@dataclass(frozen=True)
class Section:
    """Lines of a wording file, and what they mean unless they say otherwise."""

    rule: str
    topic: str
    meaning: str
    lines: list[str]


@cache
def rules() -> dict[str, list[Section]]:
    """The sections of all the wording files, by the name of their rule."""
    found = defaultdict(list)
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        _, *blocks = re.split(r"^@", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for block in blocks:
            header, *lines = (line for line in block.splitlines() if line)
            name, _, meaning = header.partition(MEANS)
            topic = ""
            if name.startswith(_RULES_WITH_TOPICS):
                name, topic = name.split()
            found[name].append(Section(name, topic, meaning, lines))
    return dict(found)


def _tidy(text: str) -> str:
    return re.sub(r" ([,.:;])", r"\1", " ".join(text.split()))


class Expansion:
    """The random choices of one sentence.

    Args:
        nouns: If given, objects are plainly named ones from this list, and nobody is named.
        subject: How the person is referred to throughout; by default it is drawn.

    Attributes:
        name: What the sentence called the person, if it used a proper name.
    """

    def __init__(
        self, rng: random.Random, nouns: Sequence[str] = (), subject: words.Subject | None = None
    ) -> None:
        self.name = ""
        self._rng = rng
        self._nouns = nouns
        self._meanings: list[tuple[str, str]] = []  # Each variable and its value, in text order.
        self._form = _VERB_FORMS[0]
        self._is_plain = rng.random() < _PLAIN_SENTENCE_SHARE
        self._subject = subject or rng.choice(words.SUBJECTS)
        self._noun_phrase = ""  # Names the person once; pronouns follow.
        if not subject and self._subject.be != "am" and rng.random() < _NOUN_PHRASE_SHARE:
            has_role = bool(nouns) or rng.random() < _ROLE_SHARE
            self._noun_phrase = rng.choice(words.ROLES if has_role else words.NAMES)

    @property
    def meaning(self) -> str:
        """That of the section that was expanded last."""
        return self._meanings[-1][1]

    def section(self, section: Section) -> str:
        """One of the section's lines, fully expanded."""
        line, _, own_meaning = self._choice(section.lines).partition(MEANS)
        while _CHOICE.search(line):
            line = _CHOICE.sub(lambda match: self._choice(match[1].split("|")), line)
        first_inner = len(self._meanings)
        text = _REFERENCE.sub(self._reference, line)
        meaning = own_meaning or section.meaning
        if meaning:
            inner = [*self._meanings[first_inner:], ("words", json.dumps(_tidy(text)))]
            del self._meanings[first_inner:]
            self._meanings.append((section.rule.replace(" ", "_"), _filled(meaning, inner)))
        return text if meaning == "" else _tidy(text)

    def rule(self, name: str) -> str:
        """What `{name}` stands for."""
        if name in self._subject.forms():
            return self._person(name)
        variable, _, form = name.rpartition(":")
        if variable in rules():
            self._form = self._form if form == "same" else form
            return self.rule(variable)
        if name == "act":
            return self._verb("activity", self._form)
        if form.removesuffix(" to") in _VERB_FORMS:
            return self._verb(variable or "activity", form)
        if name in ("object", "an object"):
            return self._object_phrase(is_definite=name == "object")
        return self.section(self._rng.choice(rules()[name]))

    def _filler(self, name: str) -> str:
        """What `<name>` stands for."""
        if name in _NEED_FIELDS:
            return self._need_phrase(name)
        is_noun = name in ("noun", "plural")
        text = self._noun() if is_noun else self._rng.choice(words.FILLERS[name])
        if name == "plural":
            text = words.plural(text)
        form = {"someone": "person({})", "area": "area({})"}.get(name, "{}")
        self._meanings.append((name, form.format(json.dumps(text))))
        return text

    def _reference(self, match: re.Match[str]) -> str:
        rule, filler, inflections = match.groups()
        if inflections:
            return inflections.split("/")[_VERB_FORMS.index(self._form)]
        return self.rule(rule) if rule else self._filler(filler)

    def _choice(self, options: Sequence[str]) -> str:
        if self._is_plain and self._rng.random() < _PLAIN_OPTION_SHARE:
            return "" if "" in options else options[0]
        return self._rng.choice(options)

    def _person(self, form: str) -> str:
        if not self._noun_phrase:
            return self._subject.forms()[form]
        named = words.Subject.called(self._noun_phrase)
        self.name = self._noun_phrase if self._noun_phrase in words.NAMES else ""
        self._noun_phrase = ""
        return named.forms()[form]

    def _verb(self, variable: str, form: str) -> str:
        """Draws an activity. A form such as `doing to` is followed by an object."""
        table = words.TRANSITIVE_VERBS if form.endswith(" to") else words.ASKED_VERBS
        common = [name for name in words.COMMON_ACTIVITIES if name in table]
        activity = self._rng.choice([*table, *common, *common])
        self._meanings.append((variable, json.dumps(activity)))
        *inflected, last = self._choice(table[activity]).split("/")
        last_form, _, complement = last.partition(" ")
        inflected.append(last_form)
        verb = inflected[_VERB_FORMS.index(form.removesuffix(" to"))]
        return f"{verb} {complement}"

    def _noun(self) -> str:
        return self._rng.choice(self._nouns) if self._nouns else words.some_noun(self._rng)

    def _object_phrase(self, is_definite: bool) -> str:
        if is_definite and not self._nouns:
            text = self.rule("described")
            self._meanings[-1] = ("object", self.meaning)
            return text
        noun = self._noun()
        self._meanings.append(("object", f"objects({json.dumps(noun)})"))
        indefinite = "an" if noun[0] in "aeiou" else "a"
        return f"{'the' if is_definite else indefinite} {noun}"

    def _need_phrase(self, name: str) -> str:
        """Draws a need, and words it as a wish, a state or a remark."""
        options = []
        for need in known_needs().values():
            options += [(need.name, phrase) for phrase in getattr(need, _NEED_FIELDS[name])]
        need_name, phrase = self._rng.choice(options)
        self._meanings.append(("need", json.dumps(need_name)))
        if name in ("remark", "own wish"):  # These are quoted, so they stay in the first person.
            return phrase
        return re.sub(r"\bmy\b", self._subject.his, phrase)


def _filled(meaning: str, values: Sequence[tuple[str, str]]) -> str:
    """A meaning with its variables replaced. An argument that has no value is left out."""

    def value(match: re.Match[str]) -> str:
        found = [text for variable, text in values if variable == match[1]]
        text = "".join(found[int(match[2] or 1) - 1 :][:1])
        return f"({text})" if match[1] in _COMPOUND_RULES else text

    return _STRAY_COMMA.sub("", _VARIABLE.sub(value, meaning))
