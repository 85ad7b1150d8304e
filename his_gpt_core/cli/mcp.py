"""`his-gpt mcp`, and the Model Context Protocol server that `his-ros mcp` shares."""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import tyro

from his_gpt_core.cli.ask import Ask, agent_on_files, check_sources
from his_gpt_core.cli.options import FLAT
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice

if TYPE_CHECKING:
    from mcp.server import Server

_ASK_TOOL: dict[str, Any] = {
    "name": "ask",
    "description": "Ask about the room or the people in it, in plain English. The result shows the "
    "query that the question was read as. If `understood` is false, use the query tool.",
    "parameters": {
        "type": "object",
        "properties": {"question": {"type": "string"}},
        "required": ["question"],
    },
}


@dataclass(frozen=True)
class McpTools:
    """What answers each tool.

    Attributes:
        query: Takes a query's text.
        with_effects: Queries may hold `order`, `watch` and `alarm`. Otherwise `ask` must itself
            have no effect.
    """

    query: Callable[[str], Answer]
    ask: Callable[[str], Answer]
    with_effects: bool = False

    def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        from his_gpt_core.answering.generation.tools import query_in

        require_choice("tool", name, ("query", "ask"))
        if name == "query":
            return self.query(str(query_in(arguments, self.with_effects)))
        question = arguments.get("question")
        if not isinstance(question, str):
            raise HisError(ErrorCode.BAD_REQUEST, "`ask` takes a question, as text")
        answer = self.ask(question)
        if answer.query:  # Never tell of a watch or an alert that nobody will act on.
            query_in({"query": answer.query}, self.with_effects)
        return answer


def _require_mcp() -> None:
    if find_spec("mcp") is None:
        message = 'this needs the MCP SDK: run `pip install ".[mcp]"` in the checkout'
        raise HisError(ErrorCode.BAD_REQUEST, message)


def _server(tools: McpTools) -> Server:
    from mcp import types
    from mcp.server import Server

    from his_gpt_core.query.schema import query_tool

    listed = [
        types.Tool(
            name=tool["name"],
            description=tool["description"],
            input_schema=tool["parameters"],
            annotations=types.ToolAnnotations(read_only_hint=not tools.with_effects),
        )
        for tool in (query_tool(tools.with_effects), _ASK_TOOL)
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer = await asyncio.to_thread(tools.call, call.name, call.arguments or {})
        except HisError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        result = answer.to_json()
        content = types.TextContent(text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[content], structured_content=result)

    return Server("his-gpt", on_list_tools=list_tools, on_call_tool=call_tool)


def serve(opening: AbstractContextManager[McpTools]) -> None:
    """Serve on standard input and output, until the client closes them."""
    _require_mcp()
    from mcp.server.stdio import stdio_server

    async def run(server: Server) -> None:
        # While it is open, the SDK sends all other output to standard error.
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
            sys.stdout.flush()

    with ExitStack() as stack:
        with redirect_stdout(sys.stderr):
            tools = stack.enter_context(opening)
        asyncio.run(run(_server(tools)))


@dataclass(frozen=True)
class McpOptions(Ask):
    """Serve the tools `query` and `ask` to an MCP client, over standard input and output.

    Files are only read, so there are no watches or orders.
    """

    question: tyro.conf.Suppress[str] = ""
    query: tyro.conf.Suppress[bool] = False
    json: tyro.conf.Suppress[bool] = False


@contextmanager
def _on_files(options: McpOptions) -> Iterator[McpTools]:
    with agent_on_files(options) as (agent, now_s):
        yield McpTools(partial(agent.query, now_s=now_s), partial(agent.ask, now_s=now_s))


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(McpOptions, args=arguments, prog="his-gpt mcp", config=FLAT)
    check_sources(options)
    serve(_on_files(options))
