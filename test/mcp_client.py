"""The MCP SDK's own client, on one of our commands."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

PATIENCE_S = 240


def called(package, arguments, *calls):
    """The tools by name, and the result of each call, which is a tool's name and its one text."""
    command = ["-m", package, "mcp", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    keys = {"ask": "question"}

    async def run():
        async with Client(server, read_timeout_seconds=PATIENCE_S) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            results = [
                await client.call_tool(name, {keys.get(name, "query"): text})
                for name, text in calls
            ]
            return tools, results

    return asyncio.run(run())


def error_of(result):
    assert result.is_error
    return result.content[0].text
