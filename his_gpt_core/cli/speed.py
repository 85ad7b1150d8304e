"""`his-gpt speed`: each speed beside its baseline, in one run."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import tyro

from his_gpt_core.cli.options import FLAT
from his_gpt_core.speed.installation import Installation
from his_gpt_core.speed.rows import hardware, table
from his_gpt_core.speed.start import compare_starts, plain_files, start_of_ask
from his_gpt_core.speed.subject import Workload
from his_gpt_core.world.errors import ErrorCode, HisError

Part = Literal["plain", "llama-cpp", "clouds", "scaling", "objects", "memory", "start", "camera"]
_BASELINE_PACKAGES = {"llama-cpp": "gguf", "clouds": "open3d"}
_ROUNDS_PER_SCALING_ROUND = 3


@dataclass(frozen=True)
class SpeedOptions:
    """Measure model answers, fusion and scaling, each beside its baseline. Run it on an otherwise
    idle computer. `his-ros speed` measures answers through ROS."""

    subject: Workload = field(default_factory=Workload)
    parts: tuple[Part, ...] = ("plain", "llama-cpp", "clouds", "scaling")
    """What to measure. A part whose baseline is not installed is left out, and named.
    memory simulates a week in the demo's room, whatever the scene. objects is that row of scaling
    alone. start is the time to the first answer of `his-gpt ask`, and its peak of memory."""
    rounds: int = 10
    """How often each measurement is repeated. Scaling takes a third as many."""
    llama_server: str = "llama-server"
    """llama.cpp's server program."""
    baseline: Path | None = None
    """A checkout or a virtual environment of another release, whose start is timed too."""
    recording: Path | None = None
    """For the parts clouds and camera, the latter with one person. By default, generated."""


def _lacking(part: Part, options: SpeedOptions) -> str:
    """Why a part's baseline cannot run here, or "" where it can."""
    if part == "llama-cpp" and not shutil.which(options.llama_server):
        return f"there is no {options.llama_server}; install llama.cpp, or give --llama-server"
    package = _BASELINE_PACKAGES.get(part)
    if package and not find_spec(package):
        return f"there is no {package}; install this package's `speed` extra"
    return ""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(SpeedOptions, args=arguments, prog="his-gpt speed", config=FLAT)
    if options.rounds < 1:
        raise HisError(ErrorCode.BAD_REQUEST, f"--rounds must be at least 1, not {options.rounds}")
    baseline = Installation.at(options.baseline) if options.baseline else None
    scene, motion = options.subject.open()
    from his_gpt_core.speed import camera, clouds, memory, scaling

    causes = {part: _lacking(part, options) for part in options.parts}
    lacking = {part: cause for part, cause in causes.items() if cause}
    parts = set(options.parts) - lacking.keys()
    rows = []
    if parts & {"plain", "llama-cpp"}:
        from his_gpt_core.speed.language import Models

        models = Models(scene)
        if "plain" in parts:
            rows += models.beside_plain(motion, options.rounds)
        if "llama-cpp" in parts:
            rows += models.beside_llama_cpp(options.llama_server, motion, options.rounds)
    if "clouds" in parts:
        rows += clouds.beside_open3d(options.recording, options.rounds)
    scaling_rounds = max(options.rounds // _ROUNDS_PER_SCALING_ROUND, 1)
    if "scaling" in parts:
        rows += scaling.tenfold(scene, motion, scaling_rounds)
    if parts & {"scaling", "objects"}:
        rows += scaling.tenfold_objects(scene, motion, scaling_rounds)
    if "camera" in parts:
        rows += camera.beside_bare_network(options.recording, scaling_rounds)
    notes = []
    if "memory" in parts:
        memory_rows, accuracy = memory.week_beside_minute(options.rounds)
        rows += memory_rows
        notes.append(accuracy)
    if "start" in parts:
        with plain_files(scene, motion) as files:
            start = partial(start_of_ask, *files)
            start_rows, start_notes = compare_starts("his-gpt ask", start, baseline, options.rounds)
        rows += start_rows
        notes += start_notes
    print(f"{hardware()}\n\n{table(rows)}", *notes, sep="\n")
    for part, cause in lacking.items():
        print(f"Not measured, {part}: {cause}")
