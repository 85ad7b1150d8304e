"""Shows an agent a recording, as the two nodes would have seen it."""

from pathlib import Path

from his_gpt_core.agent import Agent
from his_gpt_core.formats.stored.saved_map import decode_scene
from his_gpt_core.perception.object_cache import ObjectCache, ObjectCacheConfig
from his_gpt_core.sensors import bags
from his_gpt_core.sensors.bags import BagOptions
from his_gpt_core.sensors.cloud_feed import CloudFeed
from his_gpt_core.sensors.frames import FrameJump
from his_gpt_core.sensors.pose_feed import TRANSFORM_WAIT_S, Pose, PoseFeed, TimeJump
from his_gpt_core.world.errors import ErrorCode, HisError

_STEP_S = 0.1
_UPDATE_EVERY_S = 20.0


def tell_agent(agent: Agent, observation: Pose | FrameJump | TimeJump) -> None:
    if isinstance(observation, Pose):
        agent.observe_pose(observation.joints, observation.time_s, observation.person_id)
    elif isinstance(observation, FrameJump):
        agent.correct_frame(observation.T_new_old)
    else:
        agent.forget_people()


def replay_bag(
    agent: Agent,
    path: Path | str,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
    ignore_labels: bool = False,
    options: BagOptions | None = None,
) -> float:
    """Returns the `now_s` to ask with. Times count from the bag's start; `start_s` cuts only the motion."""
    from rich.console import Console

    options = options or BagOptions()
    replay = _Replay(agent, options, ignore_labels)
    now_s = stepped_s = updated_s = 0.0
    with Console(stderr=True).status("Reading the bag") as progress:
        for record in bags.read_bag(path, options, end_s):
            now_s = record.time_s
            replay.add(record, is_in_range=record.elapsed_s >= (start_s or 0.0))
            if record.elapsed_s > stepped_s + _STEP_S:
                stepped_s = record.elapsed_s
                replay.release(now_s)
            if record.elapsed_s > updated_s + _UPDATE_EVERY_S:
                updated_s = record.elapsed_s
                progress.update(f"Reading the bag: {updated_s:.0f} s")
                replay.update(now_s)
        replay.release(now_s + 2 * TRANSFORM_WAIT_S)
        replay.update(now_s)
    for what, health in (("cloud", replay.clouds.health), ("pose", replay.poses.health)):
        if health.last_refusal and not health.used:
            raise HisError(
                health.last_refusal.code,
                f"no {what} in {path} could be used: {health.last_refusal}",
            )
    if warning := replay.poses.upright.warning():
        raise HisError(ErrorCode.BAD_POSE, f"in {path}, {warning}")
    return replay.poses.clock.now_s(now_s) or now_s


class _Replay:
    def __init__(self, agent: Agent, options: BagOptions, ignore_labels: bool) -> None:
        self.poses = PoseFeed(options)
        self.clouds = CloudFeed(options, self.poses.transforms)
        self._agent, self._options = agent, options
        self._cache = ObjectCache(ObjectCacheConfig(ignore_labels=ignore_labels))
        self._label_names = dict(enumerate(options.label_names))
        self._snapshot: bytes | None = None
        self._is_in_range = False

    def add(self, record: bags.Record, is_in_range: bool) -> None:
        message, self._is_in_range = record.message, is_in_range
        if record.type_name == bags.TRANSFORMS:
            self.poses.add_transforms(message, record.topic.endswith("_static"), record.time_s)
        elif record.type_name == bags.POSE:
            self.poses.add_pose(message, record.time_s)
        elif record.type_name == bags.CLOUD:
            self.clouds.add_cloud(message, record.time_s)
        elif record.type_name == bags.LABEL_NAMES:
            self._label_names = dict(zip(message.values.tolist(), message.names, strict=False))
        else:
            self._snapshot = message.data.tobytes()

    def release(self, now_s: float) -> None:
        for observation in self.poses.release(now_s):
            self.clouds.note(observation)
            if self._is_in_range:
                with self.poses.health.counting_refusals():
                    tell_agent(self._agent, observation)
        for placed in self.clouds.release(now_s):
            if isinstance(placed, FrameJump):
                self._cache.shift(placed.T_new_old)
                continue
            with self.clouds.health.counting_refusals():
                cloud = placed.decode(self._options, self._label_names)
                self._cache.integrate(cloud, placed.time_s, placed.T_fixed_sensor, placed.people)
                self.clouds.health.used += 1

    def update(self, now_s: float) -> None:
        """Keeps the agent's log of events going, which outlives its window of motion."""
        snapshot, self._snapshot = self._snapshot, None
        if scene := decode_scene(snapshot) if snapshot else self._cache.refresh():
            self._agent.observe_scene(scene)
        self._agent.update(self.poses.clock.now_s(now_s) or now_s)
