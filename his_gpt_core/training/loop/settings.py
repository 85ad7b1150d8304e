"""The settings that a run must repeat in order to resume."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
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
        return json.loads(json.dumps(binding, default=str))

    def changes_since(self, stored: Mapping[str, Any]) -> list[str]:
        """A phrase for each setting that differs from the stored ones."""
        return [
            f"{key} was {stored.get(key)}, now {now}"
            for key, now in self.as_json().items()
            if stored.get(key) != now
        ]
