"""The one training loop.

Under `accelerate launch` or `torchrun` it takes several processors or machines.
"""

import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from his_gpt_core.training.loop.run_folder import Row, RunFolder
from his_gpt_core.training.loop.settings import RunSettings
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage, StageOptions
from his_gpt_core.world.errors import ErrorCode, HisError

_CURVE_POINTS = 100
_TORCH_SEEDS = 2**62
_VALIDATION = "validation/"  # Starts the names of its figures in the curves.


def is_main_process() -> bool:
    """Whether this is the one process that writes results."""
    return int(os.environ.get("RANK", "0")) == 0


def to_device(batch: Any, device: torch.device) -> Any:
    """The batch with its tensors moved, also those inside dataclasses, dicts, lists and tuples."""
    if isinstance(batch, torch.Tensor):
        return batch.to(device, non_blocking=True)
    if is_dataclass(batch) and not isinstance(batch, type):
        parts = {field.name: getattr(batch, field.name) for field in fields(batch) if field.init}
        return replace(batch, **to_device(parts, device))
    if isinstance(batch, Mapping):
        return {key: to_device(value, device) for key, value in batch.items()}
    if type(batch) in (list, tuple):
        return type(batch)(to_device(value, device) for value in batch)
    return batch


class _Objective(torch.nn.Module):
    """The whole loss as a module: processes share gradients only for what runs in `forward`."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.network = stage.network
        self.losses = stage.losses

    def forward(self, batch: Any) -> Losses:
        return dict(self.losses(batch))


def _uses_bfloat16(precision: str, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Emulated bfloat16 is many times slower than float32.
    processor = Path("/proc/cpuinfo")
    return device.type == "cpu" and processor.exists() and "bf16" in processor.read_text()


def _adamw(stage: Stage, schedule: Schedule) -> torch.optim.AdamW:
    return torch.optim.AdamW(
        [group for group in stage.parameter_groups() if group["params"]],
        lr=schedule.learning_rate,
        betas=schedule.betas,
        weight_decay=schedule.weight_decay,
        fused=True,
    )


class _Run:
    """A stage with its optimiser, at the state of the last checkpoint."""

    def __init__(self, name: str, stage: Stage, schedule: Schedule, options: StageOptions) -> None:
        self.name = name
        self.stage = stage
        self.schedule = schedule
        self.options = options
        self.accelerator = Accelerator(
            cpu=not torch.cuda.is_available(),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.device = self.accelerator.device
        self.bfloat16 = _uses_bfloat16(options.precision, self.device)
        stage.network.to(self.device)

        self.optimiser = _adamw(stage, schedule)
        groups = self.optimiser.param_groups
        self.peak_rates = [group["lr"] for group in groups]
        self.parameters = [parameter for group in groups for parameter in group["params"]]

        precision = "bf16" if self.bfloat16 else "fp32"
        settings = RunSettings(options, schedule, self.accelerator.num_processes, precision)
        self.folder = RunFolder(options.out / name, settings, stage.classes)
        self.first_step, self.curves = self.folder.resume(stage.trained_state(), self.optimiser)
        self.objective = self.accelerator.prepare_model(_Objective(stage))

    def advance(self, step: int) -> Row:
        """Take one optimiser step, and return its losses."""
        # All chance comes from the seed, the step and the process, so no generator need be saved.
        rng = np.random.default_rng([self.options.seed, step, self.accelerator.process_index])
        torch.manual_seed(int(rng.integers(_TORCH_SEEDS)))
        for group, rate in zip(self.optimiser.param_groups, self.peak_rates, strict=True):
            group["lr"] = rate * self.schedule.rate_share(step)
        losses = self._accumulate_gradients(rng, step)
        norm = torch.nn.utils.clip_grad_norm_(
            self.parameters, self.schedule.clip_norm, foreach=True
        )
        if not math.isfinite(norm):
            raise HisError(
                ErrorCode.INTERNAL,
                f"training diverged at step {step + 1} (loss {losses['loss']:g}): "
                "lower the learning rate, or give --precision fp32",
            )
        self.optimiser.step()
        self.optimiser.zero_grad()
        return losses

    def _accumulate_gradients(self, rng: np.random.Generator, step: int) -> Row:
        """Returns the mean losses of the step's batches."""
        count = self.schedule.batches_per_step
        means: Row = defaultdict(float)
        for index in range(count):
            batch = self.stage.batch(rng, step)
            if self.device.type != "cpu":
                batch = to_device(batch, self.device)
            is_last = index == count - 1  # Only then do processes share their gradients.
            with nullcontext() if is_last else self.accelerator.no_sync(self.objective):
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
                    losses = self.objective(batch)
                self.accelerator.backward(losses["loss"] / count)
            for name, loss in losses.items():
                value = loss.detach() if isinstance(loss, torch.Tensor) else loss
                means[name] += float(value) / count
        return means

    @torch.no_grad()
    def validate(self) -> Row:
        """The stage's figures. Each module is left in the mode that it was in."""
        modes = [(module, module.training) for module in self.stage.network.modules()]
        self.stage.network.eval()
        figures = self.stage.validate()
        for module, was_training in modes:
            module.training = was_training
        return {_VALIDATION + name: float(value) for name, value in figures.items()}


class _Recorder:
    """Logs, validates and saves a run when each is due. Only the main process has need of it."""

    def __init__(self, run: _Run, console: Console) -> None:
        self._run = run
        self._console = console
        steps = run.schedule.steps
        self._log_every = math.ceil(steps / _CURVE_POINTS)
        self._validate_every = math.ceil(steps / max(run.schedule.validations, 1))
        earlier_cpu_s = run.curves[-1]["cpu_s"] if run.curves else 0.0
        self._cpu_origin_s = time.process_time() - earlier_cpu_s
        self._saved_at_s = time.monotonic()
        self._unlogged: dict[str, list[float]] = defaultdict(list)

    def record(self, done: int, losses: Row) -> None:
        """Take the losses of the step that made `done` steps in all."""
        run = self._run
        for name, value in losses.items():
            self._unlogged[name].append(value)
        validates = done == run.schedule.steps or done % self._validate_every == 0
        saves = validates or time.monotonic() - self._saved_at_s >= run.options.checkpoint_every_s
        if saves or done % self._log_every == 0:
            run.curves.append(self._row(done, validates))
        if validates or (saves and not self._console.is_terminal):
            self._print(done, run.curves[-1])
        if saves:
            run.folder.save(done, run.stage.trained_state(), run.optimiser, run.curves)
            self._saved_at_s = time.monotonic()

    def _row(self, done: int, validates: bool) -> Row:
        row: Row = {"step": done}
        row |= {name: float(np.mean(values)) for name, values in self._unlogged.items()}
        self._unlogged.clear()
        if validates:
            row |= self._run.validate()
        row["cpu_s"] = time.process_time() - self._cpu_origin_s
        return row

    def _print(self, done: int, row: Row) -> None:
        figures = ", ".join(f"{name} {value:.4g}" for name, value in row.items() if name != "step")
        self._console.print(f"{self._run.name} {done}/{self._run.schedule.steps}: {figures}")


def _take_remaining_steps(run: _Run) -> None:
    is_main = run.accelerator.is_main_process
    steps = run.schedule.steps
    console = Console(stderr=True, quiet=not is_main, markup=False, highlight=False, soft_wrap=True)
    if run.first_step:
        console.print(f"{run.name}: resuming after step {run.first_step} of {steps}")
    recorder = _Recorder(run, console)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    is_hidden = not console.is_terminal
    with Progress(*columns, console=console, refresh_per_second=1, disable=is_hidden) as progress:
        bar = progress.add_task(run.name, total=steps, completed=run.first_step)
        for step in range(run.first_step, steps):
            losses = run.advance(step)
            progress.advance(bar)
            if is_main:
                recorder.record(step + 1, losses)
            if run.curves:
                progress.update(bar, description=f"{run.name}: loss {run.curves[-1]['loss']:.4g}")


def _final_figures(curves: list[Row]) -> dict[str, float]:
    last = curves[-1] if curves else {}
    return {
        name.removeprefix(_VALIDATION): value
        for name, value in last.items()
        if name.startswith(_VALIDATION) or name == "cpu_s"
    }


def train(name: str, stage: Stage, schedule: Schedule, options: StageOptions) -> dict[str, float]:
    """Train `stage.network` in place, going on from any checkpoint in `options.out / name`.

    Returns:
        The last validation's figures, and `cpu_s`, the processor time of all the run's steps.
    """
    run = _Run(name, stage, schedule, options)
    is_main = run.accelerator.is_main_process
    if is_main:
        run.folder.describe()
    stage.network.train()
    _take_remaining_steps(run)
    stage.network.eval()
    if is_main and not options.tiny:
        run.folder.plot(run.curves)
    run.accelerator.wait_for_everyone()
    return _final_figures(run.curves)
