"""A chat model's conversation with the `query` tool."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.generation.briefing import briefed
from his_gpt_core.answering.generation.chat import ToolCall, ToolChat, ToolsRejectedError
from his_gpt_core.answering.generation.fact_check import sentences_of
from his_gpt_core.answering.responder import run_query
from his_gpt_core.query.language import ANSWERABLE, Query
from his_gpt_core.query.notation import read_query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.schema import QUERY_TOOL, WITH_EFFECTS, query_tool
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice

MOST_ROUNDS = 4
MOST_CALLS_A_ROUND = 4
_MOST_TOKENS_A_ROUND = 512


def require_no_effects(query: Query) -> None:
    for part in query.walk():
        if part.name in WITH_EFFECTS:
            message = f"`{part.name}` is not allowed here, which is read-only: nothing was done"
            raise HisError(ErrorCode.BAD_REQUEST, f"{message}, and nobody was alerted")


def query_in(arguments: object, with_effects: bool = False) -> Query:
    """The checked query in the arguments of a call of the tool."""
    source = arguments.get(QUERY_TOOL) if isinstance(arguments, Mapping) else None
    if not isinstance(source, str | Mapping):
        example = json.dumps({QUERY_TOOL: 'now(doing("sit"))'})
        raise HisError(ErrorCode.BAD_REQUEST, f"the arguments must be JSON such as {example}")
    query = read_query(LANGUAGE, source)
    if query.type not in ANSWERABLE:
        message = f"a {query.type} is no question; put it in an operator such as now or ever"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    if not with_effects:
        require_no_effects(query)
    return query


def measure(query: Query, asking: Asking) -> Answer:
    """Run a query that has no effects."""
    return run_query(query, asking.context, asking.voice, lambda *_, **__: None, "")


def _arguments_of(call: ToolCall) -> dict[str, Any]:
    """Empty where they are no JSON object, which servers would refuse to be sent back."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(call.arguments)
        if isinstance(arguments, dict):
            return arguments
    return {}


def _result_of(call: ToolCall, position: int, asking: Asking) -> Answer | HisError:
    try:
        if position >= MOST_CALLS_A_ROUND:
            raise HisError(ErrorCode.OVER_LIMIT, f"make at most {MOST_CALLS_A_ROUND} calls at once")
        require_choice("tool", call.name, [QUERY_TOOL])
        return measure(query_in(_arguments_of(call)), asking)
    except HisError as error:
        return error


def _call_message(calls: list[ToolCall], text: str) -> dict[str, Any]:
    listed = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(_arguments_of(call))},
        }
        for call in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": listed}


def _result_message(call: ToolCall, result: Answer | HisError) -> dict[str, Any]:
    content: dict[str, Any] = {"error": str(result)}
    if isinstance(result, Answer):
        content = {"answer": result.text, **result.values_json()}
    text = json.dumps(content, ensure_ascii=False)
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _text_of(
    pieces: Iterator[str | ToolCall], calls: list[ToolCall], check_for_stop: Callable[[], None]
) -> Iterator[str]:
    """The text alone. `calls` gains the rest."""
    for piece in pieces:
        check_for_stop()
        if isinstance(piece, ToolCall):
            calls.append(piece)
        else:
            yield piece


def converse(
    chat: ToolChat, asking: Asking, check_for_stop: Callable[[], None]
) -> Iterator[str | list[Answer]]:
    """The model's sentences, and between them the answers that each round of its calls got.

    Raises:
        ToolsRejectedError: Only before anything has been given.
    """
    turns = list(asking.conversation.turns)
    messages = list(briefed(asking.context, asking.question, turns, has_tools=True))
    tools = [{"type": "function", "function": query_tool()}]
    for round_number in range(MOST_ROUNDS):
        calls: list[ToolCall] = []
        written = []
        try:
            pieces = chat.reply_with_tools(messages, tools, _MOST_TOKENS_A_ROUND)
            for text in sentences_of(_text_of(pieces, calls, check_for_stop)):
                written.append(text)
                yield text
        except ToolsRejectedError:
            if round_number == 0:
                raise
        if not calls:
            return
        for position, call in enumerate(calls):
            call.id = (
                call.id or f"call{round_number}{position:04}"
            )  # Some templates want 9 letters.
        results = [_result_of(call, position, asking) for position, call in enumerate(calls)]
        messages.append(_call_message(calls, " ".join(written)))
        messages += map(_result_message, calls, results)
        yield [result for result in results if isinstance(result, Answer)]
