"""One run's folder: its settings, checkpoints and loss curves."""

import csv
import io
import json
import math
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.stored.checkpoint_file import Checkpoint, load_checkpoint, save_checkpoint
from his_gpt_core.training.loop.settings import RunSettings
from his_gpt_core.world.errors import ErrorCode, HisError

Row = dict[str, float]  # One point of the curves: the step, and each figure's value there.
NamedTensors = Mapping[str, torch.Tensor]

_KEPT_CHECKPOINTS = 2
_MOST_PLOTS = 16
_PLOT_COLUMNS = 4
_FIGURE_WIDTH_INCHES = 14
_ROW_HEIGHT_INCHES = 2.8
_FIGURE_DPI = 80
_FIGURE_SPACING = {"left": 0.05, "right": 0.98, "hspace": 0.45, "wspace": 0.25}


def stored_classes(folder: Path) -> dict[str, Any] | None:
    """The class lists that the run in `folder` began with, or None if there is no run to resume.

    A stage builds its network on these, so a run resumes after the tables have gained rows. They
    are empty for a run of the first release, whose lists are in `version_1_classes`.
    """
    checkpoints = _checkpoints_in(folder)
    if not checkpoints:
        return None
    return load_checkpoint(checkpoints[-1]).record.get("classes", {})


class RunFolder:
    """Writes and reads what one run keeps. `classes` are the stage's: see `stored_classes`."""

    def __init__(self, path: Path, settings: RunSettings, classes: Mapping[str, Any]) -> None:
        self.path = path
        self.settings = settings
        self.classes = dict(classes)

    def describe(self) -> None:
        """Write `run.json`: the settings, the commit and PyTorch's version."""
        record = {**self.settings.as_json(), "commit": _commit(), "torch": torch.__version__}
        write_atomically(self.path / "run.json", json.dumps(record, indent=2).encode())

    def resume(
        self, state: NamedTensors, optimiser: torch.optim.Optimizer
    ) -> tuple[int, list[Row]]:
        """Load the newest checkpoint, if there is one, into `state` and `optimiser`.

        Returns:
            How many steps are done, and the curves so far.

        Raises:
            HisError: The checkpoint is from other settings, or of another network.
        """
        checkpoints = _checkpoints_in(self.path)
        if not checkpoints:
            return 0, []
        checkpoint = load_checkpoint(checkpoints[-1])
        weights = _tensors_under("network/", checkpoint)
        changes = self.settings.changes_since(checkpoint.record["settings"])
        if _shapes(weights) != _shapes(state):
            changes.append("the network has another shape")
        if changes:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"{self.path} holds another run ({'; '.join(changes)}): "
                "repeat its settings, or give another --out",
            )
        for name, tensor in state.items():
            tensor.copy_(weights[name])
        _load_moments(optimiser, _tensors_under("optimiser/", checkpoint))
        return checkpoint.record["step"], checkpoint.record["curves"]

    def save(
        self,
        step: int,
        state: NamedTensors,
        optimiser: torch.optim.Optimizer,
        curves: Sequence[Row],
    ) -> None:
        """Write the checkpoint after `step` steps and `curves.csv`, and delete old checkpoints."""
        tensors = {f"network/{name}": tensor for name, tensor in state.items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{kind}": tensor for kind, tensor in moments.items()}
        record = {
            "step": step,
            "settings": self.settings.as_json(),
            "curves": curves,
            "classes": self.classes,
        }
        save_checkpoint(Checkpoint(tensors, record), self.path / f"step-{step:08d}.safetensors")
        outdated = _checkpoints_in(self.path)[:-_KEPT_CHECKPOINTS]
        half_written = list(self.path.glob(".step-*"))
        for path in outdated + half_written:
            path.unlink()
        write_atomically(self.path / "curves.csv", _as_csv(curves).encode())

    def plot(self, curves: Sequence[Row]) -> None:
        """Draw `curves.png`, with a panel for each figure."""
        from matplotlib.figure import Figure

        names = [name for name in _columns(curves) if name not in ("step", "cpu_s")][:_MOST_PLOTS]
        rows = math.ceil(len(names) / _PLOT_COLUMNS)
        figure = Figure(figsize=(_FIGURE_WIDTH_INCHES, _ROW_HEIGHT_INCHES * rows))
        figure.subplots_adjust(**_FIGURE_SPACING)
        for index, name in enumerate(names):
            points = [row for row in curves if name in row]
            axes = figure.add_subplot(rows, _PLOT_COLUMNS, index + 1, title=name)
            axes.plot([row["step"] for row in points], [row[name] for row in points], marker=".")
        figure.savefig(self.path / "curves.png", dpi=_FIGURE_DPI)


def _checkpoints_in(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(folder.glob("step-*.safetensors"))


def _commit() -> str:
    """Empty where the package is not run from a checkout."""
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists():
        return ""
    git = subprocess.run(["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True, text=True)
    return git.stdout.strip()


def _tensors_under(prefix: str, checkpoint: Checkpoint) -> NamedTensors:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in checkpoint.tensors.items()
        if name.startswith(prefix)
    }


def _shapes(tensors: NamedTensors) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


def _load_moments(optimiser: torch.optim.Optimizer, tensors: NamedTensors) -> None:
    """Each tensor is named for its parameter's index and its kind, as in `3/exp_avg`."""
    moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for name, tensor in tensors.items():
        index, kind = name.split("/")
        moments[int(index)][kind] = tensor
    groups = optimiser.state_dict()["param_groups"]
    optimiser.load_state_dict({"state": dict(moments), "param_groups": groups})


def _columns(curves: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in curves for name in row))


def _as_csv(curves: Sequence[Row]) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, _columns(curves))
    writer.writeheader()
    writer.writerows(curves)
    return table.getvalue()
