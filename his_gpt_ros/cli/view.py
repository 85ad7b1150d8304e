"""`his-ros view`: the running nodes in the browser."""

from collections.abc import Sequence
from dataclasses import dataclass

import tyro

from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True)
class RosViewOptions:
    """Show the running nodes' room and people in a browser page, with a box to ask in."""

    namespace: str = ""
    host: str = "127.0.0.1"
    """Anyone who can reach this address sees the room, and can ask."""
    port: int = 8080


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosViewOptions, args=arguments, prog="his-ros view")
    require_ros()
    from his_gpt_core.viewer.page import Page
    from his_gpt_ros.client import HisClient
    from his_gpt_ros.tools.live_source import LiveSource

    with HisClient(options.namespace) as client:
        page = Page(LiveSource(client), options.host, options.port)
        print(f"Open {page.url} in a browser. Ctrl-C stops.", flush=True)
        page.run()
