"""Queries as text and as JSON. The text is a Python expression, which is parsed and never run."""

import ast
import json
import threading
from collections.abc import Mapping
from functools import reduce
from typing import Any

from his_gpt_core.query.language import Argument, Language, Query
from his_gpt_core.world.errors import ErrorCode, HisError

LONGEST_QUERY = 4000  # characters
MOST_OPERATORS = 64
_OPERATOR_KEY = "op"
_PARSING = threading.Lock()  # Python 3.11's `ast.parse` fails when two threads are in it at once.


def read_query(language: Language, source: str | Mapping[str, Any]) -> Query:
    """A checked query, from `now(doing("sit"))`, or from JSON as text or as a mapping."""
    try:
        text = source.strip() if isinstance(source, str) else json.dumps(source)
        if len(text) > LONGEST_QUERY:
            message = f"a query may have {LONGEST_QUERY} characters, not {len(text)}"
            raise HisError(ErrorCode.OVER_LIMIT, message)
        if text.startswith("{"):
            query = _from_json(language, json.loads(text))
        else:
            with _PARSING:
                tree = ast.parse(f"({text}\n)", mode="eval")
            query = _from_syntax(language, tree.body)
        count = len(list(query.walk())) if isinstance(query, Query) else 0
    except (
        SyntaxError,
        ValueError,
        TypeError,
        OverflowError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise _refusal(f"{cause}") from error
    if not isinstance(query, Query):
        raise _refusal("it has no operator")
    if count > MOST_OPERATORS:
        raise HisError(ErrorCode.OVER_LIMIT, f"a query may have {MOST_OPERATORS} operators")
    return query


def to_json(query: Query) -> dict[str, Any]:
    """As `{"op": "doing", "activity": "sit"}`."""
    arguments = {
        name: to_json(argument) if isinstance(argument, Query) else argument
        for name, argument in query.arguments.items()
    }
    return {_OPERATOR_KEY: query.name, **arguments}


def _refusal(cause: str) -> HisError:
    message = f'cannot read the query: {cause}. One looks like now(doing("sit"))'
    return HisError(ErrorCode.BAD_REQUEST, message)


def _literal(value: object) -> Argument:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    raise _refusal(f"{value!r:.40} is no text, number or operator")


def _from_json(language: Language, value: object) -> Argument:
    if not isinstance(value, dict):
        return _literal(value)
    name = value.pop(_OPERATOR_KEY, None)
    if not isinstance(name, str):
        raise _refusal(f"an object has no {_OPERATOR_KEY!r}")
    named = {key: _from_json(language, each) for key, each in value.items() if each is not None}
    return language.make(name, **named)


def _from_syntax(language: Language, node: ast.expr) -> Argument:
    if isinstance(node, ast.Constant):
        return _literal(node.value)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return language.make("not", _from_syntax(language, node.operand))
    if isinstance(node, ast.BoolOp):
        name = "and" if isinstance(node.op, ast.And) else "or"
        operands = [_from_syntax(language, operand) for operand in node.values]
        return reduce(lambda first, second: language.make(name, first, second), operands)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        listed = [_from_syntax(language, argument) for argument in node.args]
        named = {str(each.arg): _from_syntax(language, each.value) for each in node.keywords}
        return language.make(node.func.id, *listed, **named)
    raise _refusal(f"{ast.unparse(node)!r:.60} is no text in quotes, number or operator call")
