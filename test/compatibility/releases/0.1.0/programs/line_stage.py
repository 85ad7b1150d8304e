"""Fit a line: a stage of a user's own, written to the recipe in docs/training.md."""

from dataclasses import dataclass

import torch

from his_gpt_core.training import trainer
from his_gpt_core.training.stage import Schedule, Stage, StageOptions


@dataclass(frozen=True)
class Options(StageOptions):
    slope: float = 2.0


class LineFitStage(Stage):
    def __init__(self, slope):
        self.network, self.slope = torch.nn.Linear(1, 1), slope

    def batch(self, rng, step):
        return torch.from_numpy(rng.normal(size=(8, 1))).float()

    def losses(self, batch):
        return {"loss": (self.network(batch) - self.slope * batch).square().mean()}

    def validate(self):
        return {"slope": self.network.weight.item(), "offset": self.network.bias.item()}


def run(options):
    torch.manual_seed(options.seed)
    schedule = Schedule(options.step_count(full=10), learning_rate=0.2, validations=2)
    return trainer.train("line", LineFitStage(options.slope), schedule, options)
