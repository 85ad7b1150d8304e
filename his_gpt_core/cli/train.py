"""`his-gpt train`: one stage, or all the encoders in turn."""

import importlib
import json
import pkgutil
from collections.abc import Sequence
from dataclasses import asdict
from types import ModuleType

import tyro

from his_gpt_core import training
from his_gpt_core.world.errors import require_choice

ENCODERS = ("scene-encoder", "motion-vqvae", "activity")


def stage_names() -> list[str]:
    """A module `training/<name>_stage.py`, with `Options` and `run(options)`, is the stage `<name>`."""
    modules = [module.name for module in pkgutil.iter_modules(training.__path__)]
    return [name.removesuffix("_stage").replace("_", "-") for name in modules if name.endswith("_stage")]


def _module(stage: str) -> ModuleType:
    return importlib.import_module(f"{training.__name__}.{stage.replace('-', '_')}_stage")


def main(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(f"usage: his-gpt train STAGE [--help]\n\nstages: {', '.join(stage_names())}")
        print(f"`encoders` runs {', '.join(ENCODERS)} in turn. Repeat a command to resume it.")
        return
    name, *rest = arguments
    require_choice("stage", name, [*stage_names(), "encoders"])
    from his_gpt_core.training.stage import StageOptions
    from his_gpt_core.training.trainer import is_main_process

    kind = StageOptions if name == "encoders" else _module(name).Options
    summary = None if name == "encoders" else _module(name).__doc__
    options = tyro.cli(kind, args=rest, prog=f"his-gpt train {name}", description=summary)
    for stage in ENCODERS if name == "encoders" else [name]:
        module = _module(stage)
        figures = module.run(module.Options(**asdict(options)) if name == "encoders" else options)
        if is_main_process():
            print(json.dumps({"stage": stage, **(figures or {})}), flush=True)
