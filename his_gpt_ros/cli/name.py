"""`his-ros name`: this is Anna."""

from collections.abc import Sequence
from dataclasses import dataclass

import tyro

from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True)
class NameOptions:
    """Give a person a name that questions and watches can use."""

    name: tyro.conf.Positional[str]
    """An empty one takes their name away."""
    person: str = ""
    """Their id on his/people, or their present name. By default the only person."""
    namespace: str = ""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(NameOptions, args=arguments, prog="his-ros name")
    require_ros()
    from his_gpt_ros.client import HisClient

    with HisClient(options.namespace) as client:
        client.name_person(options.person, options.name)
