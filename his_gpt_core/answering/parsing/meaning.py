"""One form for all the drafts that mean the same, so that their probabilities can be added."""

import re

from his_gpt_core.answering.parsing.drafts import DRAFTS, rewritten, span_of
from his_gpt_core.answering.parsing.time_words import read_amount, read_period
from his_gpt_core.query.language import INFIX, Query

_ARTICLE = re.compile(r"^(the|an?|my|her|his|our) ")
_SEATS = r"(seat|chair|armchair|stool|sofa|couch|bench)(e?s)?"
_SEAT_USE = re.compile(rf'(touching|doing\("sit"\) and on)\(objects\("{_SEATS}"\)\)$')
_WHOLE_PAST_BY_DEFAULT = ("ever", "always", "when", "times", "summary", "rank")
_WHOLE_PAST = ("so_far()", 'period("so_far()")')
_LAST_BY_DEFAULT = ("when", "before", "after")
_OVER_A_STATE = ("now", "ever", "when", "times", "duration")
_DONE_ON_A_SEAT = ("sit", "lie", "sleep", "eat", "drink")
_NEVER_EXACTLY_EQUAL = ("duration", "distance", "size", "speed")
_STRICT_COMPARISONS = {"at least": "more", "at most": "less"}
_FOR_THE_WRITER = ("chat", "open")  # Both are answered by the language model.


def _plain_span(part: Query) -> str:
    words = span_of(part).lower()
    if part.name == "period":
        return str(read_period(words) or words)
    if part.name == "amount":
        return str(read_amount(words) or words)
    return "some words" if part.name == "cannot" else _ARTICLE.sub("", words)


def _operands(part: Query, name: str) -> list[Query]:
    if part.name != name:
        return [part]
    return [operand for key in part.arguments for operand in _operands(part.part(key), name)]


def _in_order(part: Query) -> Query:
    """`and` and `or` take their operands in any order and grouping."""
    joined, *others = sorted(set(_operands(part, part.name)), key=str)
    for other in others:
        joined = DRAFTS.make(part.name, joined, other)
    return joined


def _without_defaults(part: Query) -> Query:
    arguments = dict(part.arguments)
    if part.name in _WHOLE_PAST_BY_DEFAULT and str(arguments.get("period")) in _WHOLE_PAST:
        del arguments["period"]
    if part.name in _LAST_BY_DEFAULT and arguments.get("occasion") == "last":
        del arguments["occasion"]
    if part.name == "raised" and arguments.get("part") in ("hand", "arm"):
        del arguments["part"]
    if part.name in ("when", "times") and part.part("state").name == "starts":
        arguments["state"] = part.part("state").part("state")
    return Query(part.operator, arguments)


def _with_joined_states(part: Query) -> Query:
    """`now(A) and now(B)` is `now(A and B)`, and `ever(A, during(B))` is `ever(A and B)`."""
    inner = [each for each in part.arguments.values() if isinstance(each, Query)]
    names = [each.name for each in inner]
    if part.name in (*INFIX, "not") and set(names) == {"now"}:
        states = [each.part("state") for each in inner]
        return DRAFTS.make("now", _canonical(DRAFTS.make(part.name, *states)))
    if part.name in _OVER_A_STATE and names[1:] == ["during"]:
        both = DRAFTS.make("and", inner[0], inner[1].part("state"))
        others = {key: each for key, each in part.arguments.items() if key != "period"}
        return Query(part.operator, others | {"state": _in_order(both)})
    return part


def _in_plainer_terms(part: Query) -> Query:
    inner = [each for each in part.arguments.values() if isinstance(each, Query)]
    names = [each.name for each in inner]
    if part.name == "in_bed":
        return DRAFTS.make("on", DRAFTS.make("objects", "bed"))
    if str(part) == "who(now(in_view()))":
        return DRAFTS.make("who")
    if part.name == "pick" and names == ["pick"]:  # Of one, it is the most anything.
        return inner[0]
    if part.name == "involved" and _SEAT_USE.match(str(inner[0])):
        seat = next(each for each in inner[0].walk() if each.type == "objects")
        return Query(part.operator, {**part.arguments, "state": DRAFTS.make("on", seat)})
    if part.name == "exists" and names == ["who"] and inner[0].arguments:
        return DRAFTS.make("anyone", inner[0].part("truth"))
    if part.name == "doing" and inner and part.arguments["activity"] in _DONE_ON_A_SEAT:
        activity = DRAFTS.make("doing", part.arguments["activity"])
        return DRAFTS.make("and", activity, DRAFTS.make("on", inner[0]))
    if part.name == "compare" and names[0] in _NEVER_EXACTLY_EQUAL:
        comparison = str(part.arguments["comparison"])
        strict = _STRICT_COMPARISONS.get(comparison, comparison)
        return Query(part.operator, {**part.arguments, "comparison": strict})
    return part


def _canonical(part: Query) -> Query:
    if span_of(part):
        return Query(part.operator, dict.fromkeys(part.arguments, _plain_span(part)))
    if part.name == "reply" and part.arguments["reply"] in _FOR_THE_WRITER:
        return DRAFTS.make("reply", _FOR_THE_WRITER[0])
    if part.name == "plan":  # Its styles only word one plan differently.
        return Query(part.operator, {**part.arguments, "style": "advice"})
    part = _with_joined_states(_without_defaults(_in_plainer_terms(part)))
    return _in_order(part) if part.name in INFIX else part


def meaning_of(draft: Query) -> str:
    """Equal for drafts that ask for the same measurement. It is only for comparing."""
    return str(rewritten(draft, _canonical))
