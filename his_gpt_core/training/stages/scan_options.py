"""The options of the two stages that learn from scans of generated rooms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from his_gpt_core.corpus.rooms.scan_examples import FIRST_ROUGH, LABELS
from his_gpt_core.formats.stored import version_1_classes
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class ScanOptions(StageOptions):
    scans: int = 1300
    """How many generated rooms to learn from. Missing ones are made in CORPUS/scans."""
    workers: int = 1
    """Processes that make scans."""

    def __post_init__(self) -> None:
        if not 2 <= self.scans <= FIRST_ROUGH or self.workers < 1:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"--scans must be from 2 to {FIRST_ROUGH}, and --workers at least 1",
            )

    @property
    def scan_folder(self) -> Path:
        return self.corpus / ("scans-tiny" if self.tiny else "scans")

    @property
    def scan_count(self) -> int:
        return 2 if self.tiny else self.scans

    @property
    def held_out(self) -> int:
        """The first scans are for validation."""
        return max(1, self.scan_count // 25)

    def labels(self, network: str) -> tuple[str, ...]:
        """The labels to learn: those that the network's run began with, if it is resumed."""
        stored = stored_classes(self.out / network)
        if stored is None:
            return LABELS
        return tuple(stored.get("labels", version_1_classes.LABELS))


def label_indices(names: Iterable[str], labels: Sequence[str]) -> list[int]:
    """Each name's place among the `labels` that a network learns."""
    indices = []
    for name in names:
        if name not in labels:
            message = f"a scan holds a {name}, which this run does not know: give another --out"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        indices.append(labels.index(name))
    return indices
