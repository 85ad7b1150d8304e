"""`his-ros mcp`: the running agent as MCP tools."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import tyro

from his_gpt_core.cli.mcp import McpTools, serve
from his_gpt_core.world.answer import ACTORS, Answer
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.scene import Scene
from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True)
class RosMcpOptions:
    """Serve the tools `query` and `ask` to an MCP client, over standard input and output."""

    allow_effects: bool = False
    """Let the client register watches, raise calls for help, and order the robot to move."""
    actor: str = "person"
    """Whom a plan or a route is for: person or robot."""
    timeout: float = 60.0
    """Of each call, in seconds."""
    namespace: str = ""


def _ask_by_queries(run: Callable[[str], Answer], question: str) -> Answer:
    """The node acts on whatever it reads, so read the question here and send only safe queries."""
    from his_gpt_core.agent import check_request
    from his_gpt_core.answering.generation.tools import require_no_effects
    from his_gpt_core.answering.parsing.grounding import Request, requests_of
    from his_gpt_core.answering.parsing.question_reader import shipped_reader
    from his_gpt_core.answering.parsing.reading import RoomNames
    from his_gpt_core.answering.wording.remarks import REPLIES

    check_request(question, "facts", "person")
    draft = shipped_reader().read(question, RoomNames()).draft
    requests = [Request(reply="unsure")] if draft is None else requests_of(Scene(()), draft)
    answers = []
    for request in requests:
        if request.query is None:
            text = REPLIES[request.reply].format(words=request.words)
            answers.append(Answer(text, understood=False))
        else:
            require_no_effects(request.query)
            answers.append(run(str(request.query)))
    text = " ".join(answer.text for answer in answers)
    return replace(answers[0], text=text, understood=all(each.understood for each in answers))


def _send(call: Callable[..., Any], options: RosMcpOptions, text: str) -> Answer:
    from his_gpt_ros.common.conversions import answer_from_message

    reply = call(text, actor=options.actor, timeout_s=options.timeout)
    if reply.error_code:
        raise HisError(ErrorCode(reply.error_code), reply.error_msg)
    return answer_from_message(reply)


@contextmanager
def _on_the_nodes(options: RosMcpOptions) -> Iterator[McpTools]:
    from his_gpt_ros.client import HisClient

    with HisClient(options.namespace) as client:
        query = partial(_send, client.query, options)
        if options.allow_effects:
            yield McpTools(query, partial(_send, client.ask, options), with_effects=True)
        else:
            yield McpTools(query, partial(_ask_by_queries, query))


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosMcpOptions, args=arguments, prog="his-ros mcp")
    require_choice("actor", options.actor, ACTORS)
    require_ros()
    serve(_on_the_nodes(options))
