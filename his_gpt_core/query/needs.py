"""What people want, and which things serve it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from his_gpt_core.world.scene import SceneObject


@dataclass(frozen=True)
class Need:
    """One entry of `needs.yaml`, which explains the fields."""

    name: str
    goal: str
    role: str
    choices: list[tuple[list[str], list[str]]]  # kinds and their steps, the best first
    first: dict[str, str]
    unless: dict[str, list[str]]
    states: list[str]
    wishes: list[str]
    remarks: list[str]
    topics: list[str]

    @property
    def examples(self) -> list[str]:
        return [
            *(f"I am {state}" for state in self.states),
            *(f"I want to {wish}" for wish in self.wishes),
            *self.remarks,
            *self.topics,
        ]


def _items(text: str, separator: str = ";") -> list[str]:
    return [item.strip() for item in text.split(separator) if item.strip()]


@cache
def known_needs() -> dict[str, Need]:
    entries = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
    return {
        name: Need(
            name,
            entry["goal"],
            entry["role"],
            [(_items(kinds, ","), _items(steps)) for kinds, steps in entry["with"].items()],
            entry.get("first", {}),
            {twin: _items(verbs) for twin, verbs in entry.get("unless", {}).items()},
            *(_items(entry.get(form, "")) for form in ("is", "to", "says", "about")),
        )
        for name, entry in entries.items()
    }


@dataclass(frozen=True)
class Errand:
    """An object to go to, and what to do there.

    Attributes:
        steps: From the table of needs, with `{it}` for the object.
        missing: A kind that would have served better, but that the room lacks.
        stop: Somewhere to go first, and `stop_step` is what to do there.
    """

    item: SceneObject
    steps: tuple[str, ...] = ()
    goal: str = ""
    role: str = "chore"
    missing: str = ""
    stop: SceneObject | None = None
    stop_step: str = ""
