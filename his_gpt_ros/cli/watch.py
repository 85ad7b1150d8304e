"""`his-ros watch`: the conditions that raise an event on his/events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import tyro
import yaml

from his_gpt_ros.common.installation import require_ros

_Name = Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="NAME")]
_Condition = Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="CONDITION")]


@dataclass(frozen=True)
class AddWatchOptions:
    """Raise an event whenever a condition comes to hold. This is no safety device."""

    name: _Name
    """Replaces any watch of that name."""
    condition: _Condition
    """A state of the query language, such as: starts(inside(area("kitchen")))"""
    person: str = ""
    """A name or an id. By default, anyone."""
    namespace: str = ""


@dataclass(frozen=True)
class ListWatchOptions:
    """Print the watches, in the form of a watch_file."""

    namespace: str = ""


@dataclass(frozen=True)
class RemoveWatchOptions:
    """Remove one watch."""

    name: _Name
    namespace: str = ""


WatchCommand = (
    Annotated[AddWatchOptions, tyro.conf.subcommand("add")]
    | Annotated[ListWatchOptions, tyro.conf.subcommand("list")]
    | Annotated[RemoveWatchOptions, tyro.conf.subcommand("remove")]
)


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(WatchCommand, args=arguments, prog="his-ros watch")
    require_ros()
    from his_gpt_ros.client import HisClient

    with HisClient(options.namespace) as client:
        if isinstance(options, AddWatchOptions):
            client.add_watch(options.name, options.condition, options.person)
        elif isinstance(options, RemoveWatchOptions):
            client.remove_watch(options.name)
        else:
            entries = [
                {"name": watch.name, "condition": watch.condition, "person": watch.person}
                for watch in client.watches()
            ]
            print(yaml.safe_dump(entries, sort_keys=False, allow_unicode=True), end="")
