"""`his-ros speed`: answers through /his_qa beside their baselines, in one run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import tyro

from his_gpt_core.cli.options import FLAT
from his_gpt_core.speed.rows import Row, hardware, shown, table
from his_gpt_core.speed.subject import OPEN_QUESTIONS, Workload, moments_of
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_ros.common.installation import require_ros
from his_gpt_ros.tools.processes import use_private_graph

_MAX_SECONDS = 3600
_SECONDS_PER_PLAIN_ANSWER = 6  # The baseline writes one more answer for each so many of --seconds.
# The aims. Each but the first is the greatest ratio of our time to the baseline's.
_MAX_RESIDENT_MB = 2500
_FACTUAL_AIM = 1 / 50
_ROUTE_AIM = 1 / 20
_UNDER_LOAD_AIM = 3


@dataclass(frozen=True)
class RosSpeedOptions:
    """Run both nodes in a private ROS domain, and time answers through /his_qa: while one
    person moves through a known room, and under the load of `his-ros soak`. Run it on an otherwise
    idle computer."""

    subject: Workload = field(default_factory=Workload)
    seconds: float = 60.0
    """How long each of the three series of questions lasts."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosSpeedOptions, args=arguments, prog="his-ros speed", config=FLAT)
    if not 1 <= options.seconds <= _MAX_SECONDS:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"--seconds must be from 1 to {_MAX_SECONDS}, not {options.seconds}",
        )
    require_ros()
    use_private_graph()
    scene, motion = options.subject.open()
    from his_gpt_ros.tools.timing import in_a_known_room, under_load

    known = in_a_known_room(options.subject, scene, motion, options.seconds)
    loaded = under_load(options.seconds)
    plain_ms = _plain_answers_ms(
        scene, motion, 1 + int(options.seconds / _SECONDS_PER_PLAIN_ANSWER)
    )
    factual = "A factual answer, 95th percentile"
    route = f"A route of {known.route_m:.0f} m"
    busy = "A factual answer under load, 95th percentile"
    rows = [
        Row(factual, known.factual_ms, "plain", plain_ms, _FACTUAL_AIM, percentiles=(95, 50)),
        Row(route, known.route_ms, "plain", plain_ms, _ROUTE_AIM),
        Row(busy, loaded.busy_ms, "idle", loaded.idle_ms, _UNDER_LOAD_AIM, percentiles=(95, 95)),
    ]
    resident_mb = max(known.resident_mb, loaded.resident_mb)
    print(f"{hardware()}\n\n{table(rows)}\n")
    print(f"Both nodes: {resident_mb:.0f} MB resident at most, of {_MAX_RESIDENT_MB} MB allowed")
    print(
        f"CPU cores: {known.idle_cores:.2f} with no input, "
        f"{known.following_cores:.2f} following one person, {loaded.cores:.2f} under load"
    )


def _plain_answers_ms(scene: Scene, motion: Motion, count: int) -> list[float]:
    """The times of so many answers by plain `transformers.generate`, after one to warm up."""
    from his_gpt_core.speed.language import Models

    models = Models(scene)
    moments = shown(moments_of(motion, count + 1), "Plain")
    times_ms = [models.plain(moment, OPEN_QUESTIONS[0]).whole_ms for moment in moments]
    return times_ms[1:]
