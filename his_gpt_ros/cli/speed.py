"""`his-ros speed`: answers through /his_qa beside their baselines, in one run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import tyro

from his_gpt_core.cli.options import FLAT
from his_gpt_core.speed.rows import Row, hardware, shown, table
from his_gpt_core.speed.subject import OPEN_QUESTIONS, Workload, moments_of
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.common.installation import require_ros
from his_gpt_ros.tools.processes import use_private_graph

_MOST_RESIDENT_MB = 2500


@dataclass(frozen=True)
class RosSpeedOptions:
    """Run both nodes in a private ROS domain, and time answers through /his_qa: while one person moves through a
    known room, and under the load of `his-ros soak`. Run it on an otherwise idle computer."""

    subject: Workload = field(default_factory=Workload)
    seconds: float = 60.0
    """How long each of the three series of questions lasts."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosSpeedOptions, args=arguments, prog="his-ros speed", config=FLAT)
    if not 1 <= options.seconds <= 3600:
        raise HisError(
            ErrorCode.BAD_REQUEST, f"--seconds must be from 1 to 3600, not {options.seconds}"
        )
    require_ros()
    use_private_graph()
    scene, motion = options.subject.open()
    from his_gpt_core.speed.language import Models
    from his_gpt_ros.tools.timing import in_a_known_room, under_load

    known, loaded = (
        in_a_known_room(options.subject, scene, motion, options.seconds),
        under_load(options.seconds),
    )
    models, moments = Models(scene), moments_of(motion, 2 + int(options.seconds / 6))
    _, *plain_ms = (
        models.plain(moment, OPEN_QUESTIONS[0]).whole_ms for moment in shown(moments, "Plain")
    )
    rows = [
        Row(
            "A factual answer, 95th percentile",
            known.factual_ms,
            "plain",
            plain_ms,
            1 / 50,
            (95, 50),
        ),
        Row(f"A route of {known.route_m:.0f} m", known.route_ms, "plain", plain_ms, 1 / 20),
        Row(
            "A factual answer under load, 95th percentile",
            loaded.busy_ms,
            "idle",
            loaded.idle_ms,
            3,
            (95, 95),
        ),
    ]
    resident_mb = max(known.resident_mb, loaded.resident_mb)
    print(f"{hardware()}\n\n{table(rows)}\n")
    print(f"Both nodes: {resident_mb:.0f} MB resident at most, of {_MOST_RESIDENT_MB} MB allowed")
    print(
        f"CPU cores: {known.idle_cores:.2f} with no input, {known.following_cores:.2f} following one person, "
        f"{loaded.cores:.2f} under load"
    )
