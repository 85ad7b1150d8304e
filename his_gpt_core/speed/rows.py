"""Measurements beside their baselines, and the table of them."""

import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """`most` is the aim: the largest share of the baseline that ours may take.

    Medians are compared, but for each side that is judged by its 95th percentile.
    """

    what: str
    ours: Sequence[float]
    baseline: str
    theirs: Sequence[float]
    most: float | None = None
    percentiles: tuple[int, int] = (50, 50)
    unit: Literal["ms", "MB"] = "ms"

    @property
    def share(self) -> float:
        return float(
            np.percentile(self.ours, self.percentiles[0])
            / np.percentile(self.theirs, self.percentiles[1])
        )

    def cells(self) -> list[str]:
        pairs = (np.percentile(each, [50, 95]) for each in (self.ours, self.theirs))
        spreads = [f"{median:.0f}, {slow:.0f} {self.unit}" for median, slow in pairs]
        is_gain = (self.most or self.share) < 1
        ratio = f"{1 / self.share:.1f}x faster" if is_gain else f"{self.share:.2f}x"
        aim = ""
        if self.most:
            aim = f"{1 / self.most:.3g}x faster" if is_gain else f"at most {self.most:g}x"
            aim += ": met" if self.share <= self.most else ": MISSED"
        return [self.what, spreads[0], self.baseline, spreads[1], ratio, aim]


def table(rows: Iterable[Row]) -> str:
    """In Markdown, so that it can be pasted into a report."""
    lines = [
        ["What", "Median, 95th", "Baseline", "Median, 95th", "Ratio", "Aim"],
        *(row.cells() for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def hardware() -> str:
    import torch

    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{platform.machine()} with {torch.backends.cpu.get_cpu_capability()}, {os.cpu_count()} cores, {device}"


def time_ms(work: Callable[..., object], *arguments: object) -> float:
    started_s = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started_s)


def shown(items: Sequence[T], what: str) -> Iterable[T]:
    """With a progress bar that draws only between measurements."""
    return track(items, what, console=Console(stderr=True), auto_refresh=False)
