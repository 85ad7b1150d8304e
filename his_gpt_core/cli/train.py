"""`his-gpt train`: finds the stage, and runs it."""

import importlib
import json
import pkgutil
from collections.abc import Sequence

import tyro

from his_gpt_core import training
from his_gpt_core.world.errors import require_choice


def stage_names() -> list[str]:
    """A module `training/<name>_stage.py`, with `Options` and `run(options)`, is the stage `<name>`."""
    modules = [module.name for module in pkgutil.iter_modules(training.__path__)]
    return [name.removesuffix("_stage").replace("_", "-") for name in modules if name.endswith("_stage")]


def main(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(f"usage: his-gpt train STAGE [--help]\n\nstages: {', '.join(stage_names())}")
        print("Repeat a command to resume it.")
        return
    name, *rest = arguments
    require_choice("stage", name, stage_names())
    from his_gpt_core.training.trainer import is_main_process

    stage = importlib.import_module(f"{training.__name__}.{name.replace('-', '_')}_stage")
    figures = stage.run(tyro.cli(stage.Options, args=rest, prog=f"his-gpt train {name}", description=stage.__doc__))
    if is_main_process():
        print(json.dumps({"stage": name, **(figures or {})}))
