"""`his-gpt fetch`: the models that a robot needs before it goes offline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import tyro

if TYPE_CHECKING:
    from his_gpt_core.agent import AgentConfig


@dataclass(frozen=True)
class FetchOptions:
    """Download every model that answering, finding people and naming objects need,
    and convert the networks, so that even the first start is quick.

    They go under ~/.cache, which XDG_CACHE_HOME can move. HF_HOME moves the downloads alone.
    """

    mode: str = "auto"
    """auto, facts or model. facts needs no language model."""
    backend: str = ""
    """Another language model that the agent will use."""
    pose_models: Path | None = None
    """A folder with BlazePose's two files, to take them from in place of the download."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(FetchOptions, args=arguments, prog="his-gpt fetch")
    from his_gpt_core.agent import AgentConfig, required_models
    from his_gpt_core.model.image import siglip
    from his_gpt_core.model.runtime.graph_cache import cache_folder
    from his_gpt_core.model.runtime.hub import model_folder
    from his_gpt_core.vision.people.model_files import pose_model_folder, store_pose_models

    config = AgentConfig(mode=options.mode, backend=options.backend)
    folder = store_pose_models(options.pose_models) if options.pose_models else pose_model_folder()
    print(f"BlazePose: {folder}", flush=True)
    for name in required_models(config):
        print(f"{name}: {model_folder(name)}", flush=True)
    if not siglip.is_turned_off():
        print(f"{siglip.IMAGE_MODEL}: {siglip.prepare().folder}", flush=True)
    _convert_networks(config)
    print(f"ONNX graphs: {cache_folder()}")


def _convert_networks(config: AgentConfig) -> None:
    """Loading a network caches its graphs."""
    from his_gpt_core.agent import Agent
    from his_gpt_core.answering.generation.chat import is_server
    from his_gpt_core.model.text.encoder import shared_text_encoder
    from his_gpt_core.perception.networks import shipped_scene_encoder, shipped_segmenter

    shipped_segmenter()
    shipped_scene_encoder()
    shared_text_encoder()
    with Agent(replace(config, mode="facts") if is_server(config.backend) else config) as agent:
        agent.warm_up()
