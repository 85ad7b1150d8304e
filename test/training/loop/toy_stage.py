"""A small regression with dropout, batch norm and a frozen layer. Also a script, for runs in other processes."""

import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import train

SCHEDULE = Schedule(steps=40, learning_rate=0.03, warmup_steps=4, validations=2)


@dataclass(frozen=True)
class Points:
    inputs: torch.Tensor
    targets: torch.Tensor


class Toy(Stage):
    def __init__(self, killed_at=None):
        torch.manual_seed(0)
        self.network = nn.Sequential(
            nn.Linear(3, 8).requires_grad_(False),
            nn.BatchNorm1d(8),
            nn.Dropout(0.05),
            nn.Linear(8, 1),
        )
        self.killed_at = killed_at

    def batch(self, rng, step):
        if step == self.killed_at:
            os.kill(os.getpid(), signal.SIGKILL)
        inputs = torch.from_numpy(rng.normal(size=(32, 3))).float()
        return Points(inputs, inputs.sum(dim=1, keepdim=True))

    def losses(self, batch):
        return {"loss": nn.functional.mse_loss(self.network(batch.inputs), batch.targets)}

    def validate(self):
        return {"error": (self.network(torch.eye(3)) - 1).abs().mean()}


if __name__ == "__main__":
    out = Path(sys.argv[1])
    stage = Toy(int(sys.argv[2]) if len(sys.argv) > 2 else None)
    train("toy", stage, SCHEDULE, StageOptions(out=out, tiny=True, checkpoint_every_s=0))
    (out / f"weights-{os.environ.get('RANK', 0)}.txt").write_text(
        str(stage.network[3].weight.tolist())
    )
