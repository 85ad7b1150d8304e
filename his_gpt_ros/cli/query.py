"""`his-ros query`: one query to the running agent, with no English."""

from collections.abc import Sequence
from dataclasses import dataclass

import tyro

from his_gpt_ros.cli.ask import RequestOptions, print_answer
from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True)
class RosQueryOptions(RequestOptions):
    """Run one query on the running agent."""

    query: tyro.conf.Positional[str]
    """As text or JSON, such as: now(doing("sit"))"""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosQueryOptions, args=arguments, prog="his-ros query")
    require_ros()
    from his_gpt_ros.client import HisClient

    with HisClient(options.namespace) as client:
        answer = client.query(
            options.query, person_id=options.person, actor=options.actor, timeout_s=options.timeout
        )
    print_answer(answer, options.json)
