"""Typed queries, and the operators' declarations that say which ones are well formed."""

from __future__ import annotations

import inspect
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from his_gpt_core.world.errors import ErrorCode, HisError

AMOUNT = "amount"  # a number as written, in metres or seconds
QUESTION = "question"  # anything that can be the whole query; as a result, the argument's own type
ANSWERABLE = ("truth", "number", "objects", "people", "report", "plan")
INFIX = ("and", "or")
DEFERRED = "deferred"  # Marks a parameter that the operator evaluates itself, if at all.
LONGEST_WORDS = 128  # characters
_ALSO_FITS = {"state": ("period",), "number": (AMOUNT,), QUESTION: ANSWERABLE}

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Words:
    """A type of text argument: one of `choices`, or any text that `pattern` matches."""

    name: str
    choices: tuple[str, ...] = ()
    pattern: Any = None

    def accepts(self, text: str) -> bool:
        if self.choices:
            return text in self.choices
        if self.pattern is not None:
            return bool(self.pattern.fullmatch(text))
        return bool(text.strip()) and len(text) <= LONGEST_WORDS


def type_fits(given: str, wanted: str) -> bool:
    """Whether a query of one type may stand where another is wanted."""
    return given == wanted or given in _ALSO_FITS.get(wanted, ())


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    is_optional: bool = False
    is_deferred: bool = False
    words: Words | None = None

    def accepts(self, argument: Argument) -> bool:
        if isinstance(argument, Query):
            return self.words is None and type_fits(argument.type, self.type)
        if isinstance(argument, str):
            return self.words is not None and self.words.accepts(argument)
        return type_fits(AMOUNT, self.type) and math.isfinite(argument) and argument >= 0

    def __str__(self) -> str:
        named = self.name if self.name == self.type else f"{self.name}: {self.type}"
        return f"{named}?" if self.is_optional else named


@dataclass(frozen=True)
class Operator:
    """One signature. `and`, `count` and a few others have several, for different types."""

    name: str
    parameters: tuple[Parameter, ...]
    result: str
    help: str
    function: Callable[..., Any] = field(compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    def bind(self, listed: Sequence[Argument], named: Mapping[str, Argument]) -> Query | None:
        """Each listed argument goes to the next parameter that takes its type."""
        remaining = list(listed)
        arguments = {}
        for parameter in self.parameters:
            if parameter.name in named:
                if not parameter.accepts(named[parameter.name]):
                    return None
                arguments[parameter.name] = named[parameter.name]
            elif remaining and parameter.accepts(remaining[0]):
                arguments[parameter.name] = remaining.pop(0)
            elif not parameter.is_optional:
                return None
        if remaining or not named.keys() <= arguments.keys():
            return None
        return Query(self, arguments)


@dataclass(frozen=True, eq=False)
class Query:
    """An operator and its arguments by name. `str` gives the text that `read_query` reads."""

    operator: Operator
    arguments: Mapping[str, Argument]

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def type(self) -> str:
        if self.operator.result == QUESTION:
            return self.part(QUESTION).type
        return self.operator.result

    def part(self, name: str) -> Query:
        """An argument that is itself a query."""
        argument = self.arguments[name]
        assert isinstance(argument, Query)
        return argument

    def walk(self) -> Iterator[Query]:
        """This query, and then all those inside it."""
        yield self
        for argument in self.arguments.values():
            if isinstance(argument, Query):
                yield from argument.walk()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        if self.name in INFIX:
            return f" {self.name} ".join(map(_operand, self.arguments.values()))
        if self.name == "not":
            return f"not {_operand(*self.arguments.values())}"
        listed = list(self.arguments.values())
        rebound = self.operator.bind(listed, {})
        if rebound and rebound.arguments.keys() == self.arguments.keys():
            return f"{self.name}({', '.join(map(_spelt, listed))})"
        pairs = (f"{name}={_spelt(argument)}" for name, argument in self.arguments.items())
        return f"{self.name}({', '.join(pairs)})"

    __repr__ = __str__


Argument = Query | str | float


def _spelt(argument: Argument) -> str:
    if isinstance(argument, str):
        return json.dumps(argument, ensure_ascii=False)
    return str(argument) if isinstance(argument, Query) else f"{argument:.10g}"


def _operand(argument: Argument) -> str:
    is_compound = isinstance(argument, Query) and argument.name in INFIX
    return f"({argument})" if is_compound else _spelt(argument)


def _parameter(name: str, hint: Any, is_optional: bool) -> Parameter:
    if get_origin(hint) in (Union, UnionType):
        (hint,) = (member for member in get_args(hint) if member is not NoneType)
    if get_origin(hint) is not Annotated:
        return Parameter(name, _type_name(hint), is_optional)
    _, note, *rest = get_args(hint)
    if isinstance(note, Words):
        return Parameter(name, note.name, is_optional, words=note)
    return Parameter(name, rest[0], is_optional, is_deferred=note == DEFERRED)


def _type_name(hint: Any) -> str:
    return AMOUNT if hint is float else hint.type_name


class Language:
    """A set of operators. Everything else about a language is derived from these."""

    def __init__(self, operators: Sequence[Operator] = ()) -> None:
        self.operators = list(operators)

    def operator(self, function: Function, name: str = "") -> Function:
        """Declare `function(context, ...)`: its annotations are types, and its docstring help."""
        hints = get_type_hints(function, include_extras=True)
        _, *declared = inspect.signature(function).parameters.values()
        parameters = tuple(
            _parameter(each.name, hints[each.name], each.default is not each.empty)
            for each in declared
        )
        summary = " ".join((function.__doc__ or "").split("\n\n")[0].split())
        result = _type_name(hints["return"])
        self.operators.append(
            Operator(name or function.__name__, parameters, result, summary, function)
        )
        return function

    def declare(self, name: str, result: type, help_text: str, /, **hints: Any) -> None:
        """An operator that is only ever rewritten, and so has no function."""
        parameters = tuple(_parameter(key, hint, False) for key, hint in hints.items())
        self.operators.append(
            Operator(name, parameters, _type_name(result), help_text, NotImplemented)
        )

    def operator_named(self, name: str) -> Callable[[Function], Function]:
        """For a name that is a Python keyword, or that several signatures share."""
        return lambda function: self.operator(function, name)

    def make(self, operator_name: str, /, *listed: Argument, **named: Argument) -> Query:
        """A checked query. Optional arguments may be left out, since types tell which is which."""
        signatures = [each for each in self.operators if each.name == operator_name]
        if not signatures:
            names = ", ".join(sorted({each.name for each in self.operators}))
            message = f"unknown operator {operator_name!r:.60}; choose from {names}"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        bound = list(filter(None, (each.bind(listed, named) for each in signatures)))
        if not bound:
            raise HisError(ErrorCode.BAD_REQUEST, _mismatch(signatures, [*listed, *named.values()]))
        return bound[0]


def _mismatch(signatures: Sequence[Operator], arguments: Sequence[Argument]) -> str:
    given = [each.type if isinstance(each, Query) else f"{each!r:.40}" for each in arguments]
    message = f"{' or '.join(map(str, signatures))} cannot take ({', '.join(given)})"
    choices = {
        parameter.type: parameter.words.choices
        for signature in signatures
        for parameter in signature.parameters
        if parameter.words and parameter.words.choices
    }
    for name, values in choices.items():
        message += f"; {name} is one of {', '.join(values)}"
    return message
