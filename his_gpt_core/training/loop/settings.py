"""The settings that a run must repeat in order to resume."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, Field, asdict, dataclass, fields, is_dataclass
from typing import Any

from his_gpt_core.training.loop.stage import Schedule, StageOptions

_FREE_TO_CHANGE = ("out", "checkpoint_every_s", "validations")  # They leave the weights alone.


@dataclass(frozen=True)
class RunSettings:
    """All that decides a run's result. `precision` is the one in use, and so never `auto`."""

    options: StageOptions
    schedule: Schedule
    processes: int
    precision: str

    def as_json(self) -> dict[str, Any]:
        """As checkpoints and `run.json` store them."""
        settings = asdict(self.options) | asdict(self.schedule)
        settings |= {"processes": self.processes, "precision": self.precision}
        binding = {key: value for key, value in settings.items() if key not in _FREE_TO_CHANGE}
        return _as_json(binding)

    def changes_since(self, stored: Mapping[str, Any]) -> list[str]:
        """A phrase for each setting that differs from the stored ones.

        A setting that they lack was added by a later release, and counts as having been its
        default. So a new option's default must give the behaviour from before it.
        """
        stored = _with_defaults(stored, self.schedule)
        stored = _with_defaults(stored, self.options)
        return [
            f"{key} was {stored.get(key)}, now {now}"
            for key, now in self.as_json().items()
            if stored.get(key) != now
        ]


def _as_json(value: Any) -> Any:
    def plain(part: Any) -> Any:
        return asdict(part) if is_dataclass(part) and not isinstance(part, type) else str(part)

    return json.loads(json.dumps(value, default=plain))


def _field_default(field: Field, group_default: Any) -> Any:
    """A group's own default, such as `stage2 = LanguageOptions(...)`, overrides its class's."""
    if hasattr(group_default, field.name):
        return getattr(group_default, field.name)
    if field.default_factory is not MISSING:
        return field.default_factory()
    return field.default


def _with_defaults(stored: Any, current: Any, default: Any = MISSING) -> Any:
    """A stored setting, with defaults for the keys that only the current one has, at any depth.

    Args:
        stored: The setting as JSON.
        current: Today's value of it, with its dataclasses intact.
        default: Its default, if it has one.
    """
    if isinstance(stored, list) and isinstance(current, list | tuple):
        completed_items = [_with_defaults(*pair) for pair in zip(stored, current, strict=False)]
        return completed_items + stored[len(current) :]
    if not isinstance(stored, Mapping):
        return stored
    if is_dataclass(current):
        parts = {field.name: getattr(current, field.name) for field in fields(current)}
        defaults = {field.name: _field_default(field, default) for field in fields(current)}
    elif isinstance(current, Mapping):
        parts = dict(current)
        defaults = dict(default) if isinstance(default, Mapping) else {}
    else:
        return stored

    completed = dict(stored)
    for key, part in parts.items():
        part_default = defaults.get(key, MISSING)
        if key in stored:
            completed[key] = _with_defaults(stored[key], part, part_default)
        elif part_default is not MISSING:
            completed[key] = _as_json(part_default)
    return completed
