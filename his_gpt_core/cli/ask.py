"""`his-gpt ask`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tyro

from his_gpt_core.cli.options import FLAT, Answering
from his_gpt_core.evaluation.recordings import Reading
from his_gpt_core.sensors.bags import BagOptions
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class Ask:
    """Answer one question about a person in a room."""

    question: tyro.conf.Positional[str]
    scene: Path | None = None
    """A point cloud, a mesh or a saved map."""
    motion: Path | None = None
    """Joints or SMPL parameters."""
    bag: Path | None = None
    """A rosbag2 recording, MCAP or SQLite, in place of --scene and --motion."""
    start: float | None = None
    """Ignore the motion before this second."""
    end: float | None = None
    """Ask at this second; by default at the last."""
    json: bool = False
    """Print the whole answer, with its objects, plan and route."""
    answering: Answering = field(default_factory=Answering)
    reading: Reading = field(default_factory=Reading)
    in_bag: BagOptions = field(default_factory=BagOptions)


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(Ask, args=arguments, prog="his-gpt ask", config=FLAT)
    if (options.scene is None) == (options.bag is None) or (options.bag and options.motion):
        raise HisError(
            ErrorCode.BAD_REQUEST,
            "give either --scene, with --motion if there is a person, or --bag",
        )
    motion = None
    if options.motion:
        motion = options.reading.motion(options.motion).between(options.start, options.end)
    scene = options.reading.scene(options.scene) if options.scene else None
    agent = options.answering.agent()
    now_s = None
    if scene:
        agent.observe_scene(scene)
    if motion:
        agent.observe_motion(motion)
    if options.bag:
        from his_gpt_core.replay import replay_bag

        now_s = replay_bag(
            agent,
            options.bag,
            start_s=options.start,
            end_s=options.end,
            ignore_labels=options.reading.ignore_labels,
            options=options.in_bag,
        )
    answer = agent.ask(options.question, now_s=now_s)
    print(json.dumps({"id": "", **answer.to_json()}) if options.json else answer.text)
