"""One run's folder: its settings, checkpoints and loss curves."""

import csv
import io
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.stored.checkpoint_file import Checkpoint, load_checkpoint, save_checkpoint
from his_gpt_core.world.errors import ErrorCode, HisError

Row = dict[str, float]
_KEPT_CHECKPOINTS = 2


def stored_classes(folder: Path) -> dict[str, Any] | None:
    """The class lists that the run in `folder` began with, or None if there is no run to resume.

    A stage builds its network on these, so a run resumes after the tables have gained rows. They
    are empty for a run of the first release, whose lists are in `version_1_classes`.
    """
    checkpoints = _checkpoints_in(folder)
    if not checkpoints:
        return None
    return load_checkpoint(checkpoints[-1]).record.get("classes", {})


def _checkpoints_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.safetensors"))


class RunFolder:
    def __init__(self, path: Path, settings: Mapping[str, Any], classes: Mapping[str, Any]) -> None:
        self.path = path
        self.classes = dict(classes)
        self.settings = json.loads(json.dumps(settings, default=str))

    def _checkpoints(self) -> list[Path]:
        return _checkpoints_in(self.path)

    def describe(self) -> None:
        commit = ""
        checkout = Path(__file__).parents[3]
        if (checkout / ".git").exists():
            commit = subprocess.run(
                ["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True, text=True
            ).stdout
        record = {**self.settings, "commit": commit.strip(), "torch": torch.__version__}
        write_atomically(self.path / "run.json", json.dumps(record, indent=2).encode())

    def resume(
        self, state: Mapping[str, torch.Tensor], optimiser: torch.optim.Optimizer
    ) -> tuple[int, list[Row]]:
        """Load the newest checkpoint into `state` and `optimiser`; return its step and the curves so far."""
        if not self._checkpoints():
            return 0, []
        checkpoint = load_checkpoint(self._checkpoints()[-1])
        before = checkpoint.record["settings"]
        changes = [
            f"{key} was {before.get(key)}, now {now}"
            for key, now in self.settings.items()
            if before.get(key) != now
        ]
        weights = {
            name[8:]: tensor
            for name, tensor in checkpoint.tensors.items()
            if name.startswith("network/")
        }
        if {name: tensor.shape for name, tensor in weights.items()} != {
            name: t.shape for name, t in state.items()
        }:
            changes.append("the network has another shape")
        if changes:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"{self.path} holds another run ({'; '.join(changes)}): repeat its settings, or give another --out",
            )
        for name, tensor in state.items():
            tensor.copy_(weights[name])
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, tensor in checkpoint.tensors.items():
            if name.startswith("optimiser/"):
                _, index, kind = name.split("/")
                moments.setdefault(int(index), {})[kind] = tensor
        optimiser.load_state_dict(
            {"state": moments, "param_groups": optimiser.state_dict()["param_groups"]}
        )
        return checkpoint.record["step"], checkpoint.record["curves"]

    def save(
        self,
        step: int,
        state: Mapping[str, torch.Tensor],
        optimiser: torch.optim.Optimizer,
        curves: Sequence[Row],
    ) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in state.items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{kind}": tensor for kind, tensor in moments.items()}
        record = {
            "step": step,
            "settings": self.settings,
            "curves": curves,
            "classes": self.classes,
        }
        save_checkpoint(Checkpoint(tensors, record), self.path / f"step-{step:08d}.safetensors")
        for stale in [*self._checkpoints()[:-_KEPT_CHECKPOINTS], *self.path.glob(".step-*")]:
            stale.unlink()
        table = io.StringIO()
        writer = csv.DictWriter(table, _columns(curves))
        writer.writeheader()
        writer.writerows(curves)
        write_atomically(self.path / "curves.csv", table.getvalue().encode())

    def plot(self, curves: Sequence[Row]) -> None:
        from matplotlib.figure import Figure

        names = [name for name in _columns(curves) if name not in ("step", "cpu_s")][:16]
        rows = -(-len(names) // 4)
        figure = Figure(figsize=(14, 2.8 * rows))
        figure.subplots_adjust(left=0.05, right=0.98, hspace=0.45, wspace=0.25)
        for index, name in enumerate(names):
            axes = figure.add_subplot(rows, 4, index + 1, title=name)
            axes.plot(
                *zip(*[(row["step"], row[name]) for row in curves if name in row], strict=True),
                marker=".",
            )
        figure.savefig(self.path / "curves.png", dpi=80)


def _columns(curves: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in curves for name in row))
