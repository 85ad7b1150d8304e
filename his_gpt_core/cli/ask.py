"""`his-gpt ask`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tyro

from his_gpt_core.cli.options import Answering
from his_gpt_core.evaluation.recordings import Reading
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class Ask:
    """Answer one question about a person in a room."""

    question: tyro.conf.Positional[str]
    scene: Path | None = None
    """A point cloud, a mesh or a saved map."""
    motion: Path | None = None
    """Joints or SMPL parameters."""
    start: float | None = None
    """Ignore the motion before this second."""
    end: float | None = None
    """Ask at this second; by default at the last."""
    json: bool = False
    """Print the whole answer, with its objects, plan and route."""
    answering: Answering = field(default_factory=Answering)
    reading: Reading = field(default_factory=Reading)


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(
        Ask, args=arguments, prog="his-gpt ask", config=(tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff)
    )
    if options.scene is None:
        raise HisError(ErrorCode.NO_SCENE, "give a room with --scene")
    motion = options.motion and options.reading.motion(options.motion).between(options.start, options.end)
    scene = options.reading.scene(options.scene)
    agent = options.answering.agent()
    agent.observe_scene(scene)
    if motion:
        agent.observe_motion(motion)
    answer = agent.ask(options.question)
    print(json.dumps({"id": "", **answer.to_json()}) if options.json else answer.text)
