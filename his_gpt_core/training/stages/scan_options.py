"""The options of the two stages that learn from scans of generated rooms."""

from dataclasses import dataclass
from pathlib import Path

from his_gpt_core.corpus.rooms.scan_examples import FIRST_ROUGH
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
