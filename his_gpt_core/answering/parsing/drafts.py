"""The language that the parser writes: queries in which times, amounts and names are still words.

Each of those is a span, copied from the question. `grounding.py` turns a draft into a query.
"""

import re
from collections.abc import Callable
from typing import Annotated

from his_gpt_core.query.context import LaterQuestion
from his_gpt_core.query.language import Language, Query, Words
from his_gpt_core.query.notation import read_query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.operators.words import Name, Side
from his_gpt_core.query.results import Objects, Period, Persons, Report, State
from his_gpt_core.world.errors import ErrorCode, HisError

SPAN = "name"  # the type of every argument that is copied from the question
REPLIES = (
    "greeting", "thanks", "chat", "open", "unknowable", "medical", "cannot_act", "stay", "foreign",
)  # fmt: skip
_READ_FROM_SPANS = ("last", "ago", "into", "hours", "day", "coloured", "other")

Reply = Annotated[str, Words("reply", REPLIES)]
DRAFTS = Language([each for each in LANGUAGE.operators if each.name not in _READ_FROM_SPANS])


DRAFTS.declare("period", Period, "A time in the asker's words.", words=Name)
DRAFTS.declare("amount", float, "A number, with its unit, in the asker's words.", words=Name)
DRAFTS.declare("in_bed", State, "On a bed, where the question only implies one.")
DRAFTS.declare("reply", Report, "Something that is not measured.", reply=Reply)
DRAFTS.declare("cannot", Report, "The words of a condition that no operator expresses.", words=Name)
DRAFTS.declare("also", Report, "Two questions at once.", first=LaterQuestion, second=LaterQuestion)
for _name, _type in dict(objects=Objects, period=Period, state=State, people=Persons).items():
    DRAFTS.declare(
        "again", Report, "The last question, with this in place of its like.", **{_name: _type}
    )
DRAFTS.declare("again", Report, "The last question, about another side.", side=Side)


def spans_of(draft: Query) -> list[str]:
    return [span_of(part) for part in draft.walk() if span_of(part)]


def span_of(part: Query) -> str:
    """The words that this operator itself holds, if any."""
    holds_words = any(parameter.type == SPAN for parameter in part.operator.parameters)
    return str(next(iter(part.arguments.values()), "")) if holds_words else ""


def rewritten(draft: Query, change: Callable[[Query], Query]) -> Query:
    """The draft with `change` applied to each of its parts, the innermost first."""
    arguments = {
        name: rewritten(argument, change) if isinstance(argument, Query) else argument
        for name, argument in draft.arguments.items()
    }
    return change(Query(draft.operator, arguments))


def respelt(draft: Query, change: Callable[[str], str]) -> Query:
    """The draft with `change` applied to each of its spans."""

    def changed(part: Query) -> Query:
        if not span_of(part):
            return part
        return Query(part.operator, dict.fromkeys(part.arguments, change(span_of(part))))

    return rewritten(draft, changed)


def whole_words(phrase: str) -> re.Pattern[str]:
    """Finds the phrase in any case, but not inside a longer word."""
    return re.compile(rf"(?<![^\W_]){re.escape(phrase)}(?![^\W_])", re.IGNORECASE)


def read_example(line: str) -> tuple[str, Query]:
    """A question and its draft, from a line such as `Is she sitting? => now(doing("sit"))`."""
    question, _, text = (part.strip() for part in line.rpartition("=>"))
    draft = read_query(DRAFTS, text)
    if draft.type in ("state", "period", "area", "amount") or not question:
        raise HisError(ErrorCode.BAD_FILE, f"a {draft.type} alone answers no question")
    for part in draft.walk():
        if any(isinstance(argument, float) for argument in part.arguments.values()):
            raise HisError(ErrorCode.BAD_FILE, 'a number is copied, as amount("two metres")')
    for span in spans_of(draft):
        if span.lower() not in question.lower():
            raise HisError(ErrorCode.BAD_FILE, f"{span!r} is not in the question")
    return question, draft
