"""A draft as the steps of a decoder, each of which fills one open argument.

A step is a token (an operator, a choice, or the omission of an optional argument) or a position in
the question. A span takes two positions. Only tokens of the argument's type are allowed, so every
finished sequence is a well-formed draft.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from his_gpt_core.answering.parsing.drafts import DRAFTS, SPAN
from his_gpt_core.query.language import QUESTION, Argument, Operator, Parameter, Query, type_fits
from his_gpt_core.world.errors import ErrorCode, HisError

OMITTED = "omitted"
SPAN_END = "span end"
_ROOT = "root"


@dataclass(frozen=True)
class Gap:
    """An argument that is still to be written. `slot` says whose it is, as `ever/state.period`."""

    slot: str
    type: str
    is_optional: bool = False


Gaps = tuple[Gap, ...]  # The first is filled next.
FIRST_GAPS: Gaps = (Gap(_ROOT, QUESTION),)
_END_GAP = Gap(SPAN_END, SPAN_END)


def _token_of(operator: Operator) -> str:
    """The first parameter's type tells apart the signatures of one name."""
    return "/".join([operator.name, *(each.type for each in operator.parameters[:1])])


def _slot_of(operator: Operator, parameter: Parameter) -> str:
    return f"{_token_of(operator)}.{parameter.name}"


_OPERATORS = {_token_of(operator): operator for operator in DRAFTS.operators}
_PARAMETERS = {
    _slot_of(operator, parameter): parameter
    for operator in DRAFTS.operators
    for parameter in operator.parameters
}
_CHOICES = {
    f"{parameter.type}={choice}": (parameter.type, choice)
    for parameter in _PARAMETERS.values()
    for choice in (parameter.words.choices if parameter.words else ())
}
TOKENS = (OMITTED, *_OPERATORS, *_CHOICES)
SLOTS = (_ROOT, SPAN_END, *_PARAMETERS)


def _fits(token: str, gap: Gap) -> bool:
    if token in _CHOICES:
        return _CHOICES[token][0] == gap.type
    if token not in _OPERATORS:
        return token == OMITTED and gap.is_optional
    result = _OPERATORS[token].result
    if result == QUESTION:  # It passes on its inner question's type.
        return gap.type == QUESTION or type_fits(gap.type, QUESTION)
    return type_fits(result, gap.type)


class DraftSteps:
    """Converts between drafts and steps. A step past the last token is a position.

    Args:
        tokens: Those that a network was trained with. Any that the language has lost are never
            allowed, and any that it has gained are never written.
        slots: Likewise.
    """

    def __init__(self, tokens: Sequence[str] = TOKENS, slots: Sequence[str] = SLOTS) -> None:
        self.tokens = list(tokens)
        self.slot_index = {slot: index for index, slot in enumerate(slots)}
        self._token_index = {token: index for index, token in enumerate(tokens)}
        self.allowed_tokens = cache(self._allowed_tokens)
        for token in self._token_index.keys() & _OPERATORS.keys():
            self._require_slots(_OPERATORS[token])

    def _require_slots(self, operator: Operator) -> None:
        required = [each for each in operator.parameters if not each.is_optional]
        if any(each not in self._parameters(operator) for each in required):
            message = f"the parser's weights predate {operator}: run `his-gpt train parser`"
            raise HisError(ErrorCode.MODEL_UNAVAILABLE, message)

    def _allowed_tokens(self, gap: Gap) -> list[bool]:
        return [_fits(token, gap) for token in self.tokens]

    def _parameters(self, operator: Operator) -> list[Parameter]:
        return [each for each in operator.parameters if _slot_of(operator, each) in self.slot_index]

    def after(self, gaps: Gaps, step: int) -> Gaps:
        """The gaps that are open once this step has filled the first."""
        filled, rest = gaps[0], gaps[1:]
        if step >= len(self.tokens):
            return (_END_GAP, *rest) if filled.type == SPAN else rest
        operator = _OPERATORS.get(self.tokens[step])
        if operator is None:
            return rest
        opened = []
        for parameter in self._parameters(operator):
            is_passed_on = parameter.type == operator.result == QUESTION
            wanted = filled.type if is_passed_on else parameter.type
            opened.append(Gap(_slot_of(operator, parameter), wanted, parameter.is_optional))
        return (*opened, *rest)

    def steps_of(self, draft: Query, place: Callable[[str], tuple[int, int]]) -> list[int]:
        """`place` gives a span's first and last position."""
        steps = [self._token_index[_token_of(draft.operator)]]
        for parameter in self._parameters(draft.operator):
            argument = draft.arguments.get(parameter.name)
            if argument is None:
                steps.append(self._token_index[OMITTED])
            elif isinstance(argument, Query):
                steps += self.steps_of(argument, place)
            elif parameter.type == SPAN:
                steps += [len(self.tokens) + position for position in place(str(argument))]
            else:
                steps.append(self._token_index[f"{parameter.type}={argument}"])
        return steps

    def draft_of(self, steps: Sequence[int], words: Callable[[int, int], str]) -> Query:
        """`words` gives the text from one position to another, both included."""
        draft = self._argument(iter(steps), words)
        assert isinstance(draft, Query)
        return draft

    def _argument(self, steps: Iterator[int], words: Callable[[int, int], str]) -> Argument | None:
        step = next(steps)
        if step >= len(self.tokens):
            return words(step - len(self.tokens), next(steps) - len(self.tokens))
        token = self.tokens[step]
        if token in _CHOICES:
            return _CHOICES[token][1]
        if token == OMITTED:
            return None
        operator = _OPERATORS[token]
        read = {each.name: self._argument(steps, words) for each in self._parameters(operator)}
        return Query(operator, {name: each for name, each in read.items() if each is not None})
