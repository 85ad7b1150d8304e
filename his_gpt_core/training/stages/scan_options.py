"""The options of the two stages that learn from scans of generated rooms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from his_gpt_core.corpus.rooms.scan_examples import FIRST_ROUGH, LABELS, load_examples
from his_gpt_core.formats.stored import version_1_classes
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.world.errors import ErrorCode, HisError

FIRST_THING = LABELS.index("wall") + 1  # The labels before it are the floor and the wall.
FEWEST_SCANS = 2  # One to learn from, and one to validate on.
_HELD_OUT_ONE_IN = 25


@dataclass(frozen=True)
class ScanOptions(StageOptions):
    scans: int = 1300
    """How many generated rooms to learn from. Missing ones are made in CORPUS/scans."""
    workers: int = 1
    """Processes that make scans."""

    def __post_init__(self) -> None:
        if not FEWEST_SCANS <= self.scans <= FIRST_ROUGH or self.workers < 1:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"--scans must be from {FEWEST_SCANS} to {FIRST_ROUGH}, and --workers at least 1",
            )

    @property
    def scan_folder(self) -> Path:
        return self.corpus / ("scans-tiny" if self.tiny else "scans")

    @property
    def scan_count(self) -> int:
        return FEWEST_SCANS if self.tiny else self.scans

    def load_scans(self, numbers: range) -> list[dict[str, np.ndarray]]:
        """The examples of these scans. A tiny run's rooms need no catalogue of furniture."""
        use_catalogue = not self.tiny
        return load_examples(self.scan_folder, numbers, use_catalogue, self.workers)

    def labels(self, network: str) -> tuple[str, ...]:
        """The labels to learn: those that the network's run began with, if it is resumed."""
        stored = stored_classes(self.out / network)
        if stored is None:
            return LABELS
        return tuple(stored.get("labels", version_1_classes.LABELS))


def held_out_count(scans: int) -> int:
    """How many of the first scans are for validation."""
    return max(1, scans // _HELD_OUT_ONE_IN)


def label_indices(names: Iterable[str], labels: Sequence[str]) -> list[int]:
    """Each name's place among the `labels` that a network learns."""
    indices = []
    for name in names:
        if name not in labels:
            message = f"a scan holds a {name}, which this run does not know: give another --out"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        indices.append(labels.index(name))
    return indices
