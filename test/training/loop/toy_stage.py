"""A small regression with dropout, batch norm and a frozen layer."""

import os
import signal
from dataclasses import dataclass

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


def train_in_this_process(out, threads, environment, killed_at=None):
    """The whole work of a child process. It leaves its last layer's weights in a text file."""
    os.environ.update(environment, OMP_NUM_THREADS=str(threads))
    torch.set_num_threads(threads)
    stage = Toy(killed_at)
    # A killed run must have saved its last step.
    checkpoint_every_s = 60 if killed_at is None else 0
    options = StageOptions(out=out, tiny=True, checkpoint_every_s=checkpoint_every_s)
    train("toy", stage, SCHEDULE, options)
    rank = os.environ.get("RANK", 0)
    (out / f"weights-{rank}.txt").write_text(str(stage.network[3].weight.tolist()))
