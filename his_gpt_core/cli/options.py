"""Options that several commands share."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

import tyro

if TYPE_CHECKING:
    from his_gpt_core.agent import Agent

# Nested options become plain flags, such as --mode, and a switch has no --no- twin.
FLAT = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff)


@dataclass(frozen=True)
class Answering:
    mode: Literal["auto", "facts", "model"] = "auto"
    """auto measures what it can and leaves the rest to the model; facts loads no language model;
    model is HIS-GPT from its tokens alone."""
    backend: str = ""
    """Who writes open answers, if not the shipped HIS-GPT:
    a checkpoint folder, a Hugging Face chat model, or the URL of an OpenAI-compatible server."""
    server_model: str = ""
    """The model to ask that server for."""

    def agent(self) -> Agent:
        from his_gpt_core.agent import Agent, AgentConfig

        return Agent(AgentConfig(**asdict(self)))
