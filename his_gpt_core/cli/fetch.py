"""`his-gpt fetch`: the models that a robot needs before it goes offline."""

from collections.abc import Sequence
from dataclasses import dataclass

import tyro


@dataclass(frozen=True)
class FetchOptions:
    """Download every model that answering needs into the Hugging Face cache, which HF_HOME can
    move."""

    mode: str = "auto"
    """auto, facts or model. facts needs no language model."""
    backend: str = ""
    """Another language model that the agent will use."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(FetchOptions, args=arguments, prog="his-gpt fetch")
    from his_gpt_core.agent import AgentConfig, required_models
    from his_gpt_core.model.runtime.hub import model_folder

    for name in required_models(AgentConfig(mode=options.mode, backend=options.backend)):
        print(f"{name}: {model_folder(name)}", flush=True)
