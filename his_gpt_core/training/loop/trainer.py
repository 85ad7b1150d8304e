"""The one training loop. Under `accelerate launch` or `torchrun` it takes several processors or machines."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from his_gpt_core.training.loop.run_folder import Row, RunFolder
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage, StageOptions
from his_gpt_core.world.errors import ErrorCode, HisError

_CURVE_POINTS = 100


def is_main_process() -> bool:
    """Whether this is the one process that writes results."""
    return int(os.environ.get("RANK", "0")) == 0


def to_device(batch: Any, device: torch.device) -> Any:
    if isinstance(batch, torch.Tensor):
        return batch.to(device, non_blocking=True)
    if is_dataclass(batch) and not isinstance(batch, type):
        return replace(
            batch,
            **{f.name: to_device(getattr(batch, f.name), device) for f in fields(batch) if f.init},
        )
    if isinstance(batch, Mapping):
        return {key: to_device(value, device) for key, value in batch.items()}
    if type(batch) in (list, tuple):
        return type(batch)(to_device(value, device) for value in batch)
    return batch


class _Objective(torch.nn.Module):
    """Gradients are shared between processes only for what runs inside `forward`, so the whole loss goes there."""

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


class _Run:
    def __init__(self, name: str, stage: Stage, schedule: Schedule, options: StageOptions) -> None:
        self.stage, self.schedule, self.options = stage, schedule, options
        self.accelerator = Accelerator(
            cpu=not torch.cuda.is_available(),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.device = self.accelerator.device
        self.bfloat16 = _uses_bfloat16(options.precision, self.device)
        stage.network.to(self.device)
        self.optimiser = torch.optim.AdamW(
            [group for group in stage.parameter_groups() if group["params"]],
            lr=schedule.learning_rate,
            betas=schedule.betas,
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        self.full_rates = [group["lr"] for group in self.optimiser.param_groups]
        self.parameters = [
            parameter for group in self.optimiser.param_groups for parameter in group["params"]
        ]
        settings = (
            asdict(options) | asdict(schedule) | {"processes": self.accelerator.num_processes}
        )
        settings["precision"] = "bf16" if self.bfloat16 else "fp32"
        free = ("out", "checkpoint_every_s", "validations")
        self.folder = RunFolder(
            options.out / name,
            {key: value for key, value in settings.items() if key not in free},
            stage.classes,
        )
        self.first_step, self.curves = self.folder.resume(stage.trained_state(), self.optimiser)
        self.objective = self.accelerator.prepare_model(_Objective(stage))

    def advance(self, step: int) -> Row:
        """Every random choice comes from the seed, the step and the process, so resuming needs no saved generator."""
        rng = np.random.default_rng([self.options.seed, step, self.accelerator.process_index])
        torch.manual_seed(int(rng.integers(2**62)))
        for group, rate in zip(self.optimiser.param_groups, self.full_rates, strict=True):
            group["lr"] = rate * self.schedule.rate_share(step)
        count = self.schedule.batches_per_step
        values: Row = defaultdict(float)
        for index in range(count):
            batch = self.stage.batch(rng, step)
            if self.device.type != "cpu":
                batch = to_device(batch, self.device)
            with self.accelerator.no_sync(self.objective) if index < count - 1 else nullcontext():
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
                    losses = self.objective(batch)
                self.accelerator.backward(losses["loss"] / count)
            for name, value in losses.items():
                values[name] += (
                    float(value.detach() if isinstance(value, torch.Tensor) else value) / count
                )
        norm = torch.nn.utils.clip_grad_norm_(
            self.parameters, self.schedule.clip_norm, foreach=True
        )
        if not math.isfinite(norm):
            raise HisError(
                ErrorCode.INTERNAL,
                f"training diverged at step {step + 1} (loss {values['loss']:g}): lower the learning rate, "
                "or give --precision fp32",
            )
        self.optimiser.step()
        self.optimiser.zero_grad()
        return values

    @torch.no_grad()
    def validate(self) -> Row:
        modes = [(module, module.training) for module in self.stage.network.modules()]
        self.stage.network.eval()
        figures = {
            f"validation/{name}": float(value) for name, value in self.stage.validate().items()
        }
        for module, was_training in modes:
            module.training = was_training
        return figures


def train(name: str, stage: Stage, schedule: Schedule, options: StageOptions) -> dict[str, float]:
    """Train `stage.network` in place, going on from the checkpoint in `options.out / name` if there is one.

    Returns the last validation's figures, and `cpu_s`, the processor time of all the run's steps.
    """
    run = _Run(name, stage, schedule, options)
    is_main = run.accelerator.is_main_process
    if is_main:
        run.folder.describe()
    console = Console(stderr=True, quiet=not is_main, markup=False, highlight=False, soft_wrap=True)
    if run.first_step:
        console.print(f"{name}: resuming after step {run.first_step} of {schedule.steps}")
    log_every = math.ceil(schedule.steps / _CURVE_POINTS)
    validate_every = math.ceil(schedule.steps / max(schedule.validations, 1))
    cpu_origin_s = time.process_time() - (run.curves[-1]["cpu_s"] if run.curves else 0.0)
    saved_at_s = time.monotonic()
    recent: dict[str, list[float]] = defaultdict(list)
    stage.network.train()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, refresh_per_second=1, disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task(name, total=schedule.steps, completed=run.first_step)
        for done in range(run.first_step + 1, schedule.steps + 1):
            for key, value in run.advance(done - 1).items():
                recent[key].append(value)
            progress.advance(bar)
            is_last = done == schedule.steps
            validates = is_last or done % validate_every == 0
            saves = validates or time.monotonic() - saved_at_s >= options.checkpoint_every_s
            if not is_main or not (saves or done % log_every == 0):
                continue
            row = {"step": done} | {key: float(np.mean(values)) for key, values in recent.items()}
            recent.clear()
            row |= run.validate() if validates else {}
            run.curves.append(row | {"cpu_s": time.process_time() - cpu_origin_s})
            progress.update(bar, description=f"{name}: loss {row['loss']:.4g}")
            if validates or (saves and not console.is_terminal):
                figures = ", ".join(
                    f"{key} {value:.4g}" for key, value in run.curves[-1].items() if key != "step"
                )
                console.print(f"{name} {done}/{schedule.steps}: {figures}")
            if saves:
                run.folder.save(done, stage.trained_state(), run.optimiser, run.curves)
                saved_at_s = time.monotonic()
    stage.network.eval()
    if is_main and not options.tiny:
        run.folder.plot(run.curves)
    run.accelerator.wait_for_everyone()
    last = run.curves[-1] if run.curves else {}
    return {
        key.removeprefix("validation/"): value
        for key, value in last.items()
        if key.startswith("validation/") or key == "cpu_s"
    }
