"""The tf tree over time."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

import numpy as np

from his_gpt_core.sensors.messages import (
    Message,
    Transform,
    frame_name,
    pose_matrix,
    pose_values,
    stamp_s,
)
from his_gpt_core.world.errors import ErrorCode, HisError

HISTORY_S = 20.0
MAX_FRAMES = 4000
_MAX_SAMPLES = 20_000
_JUMP_BACK_S = 1.0
_SAME_TIME_S = 1e-5


@dataclass
class _Link:
    """Where a frame is in its parent, at increasing times."""

    parent: str
    is_static: bool
    times: list[float] = field(default_factory=list)
    poses: list[np.ndarray] = field(default_factory=list)

    def insert(self, time_s: float, pose: np.ndarray) -> None:
        start, end = bisect_left(self.times, time_s), bisect_right(self.times, time_s)
        self.times[start:end], self.poses[start:end] = [time_s], [pose]
        expired = max(
            bisect_left(self.times, self.times[-1] - HISTORY_S) - 1,
            len(self.times) - _MAX_SAMPLES,
            0,
        )
        del self.times[:expired], self.poses[:expired]

    def held_at(self, time_s: float) -> np.ndarray:
        return self.poses[max(bisect_right(self.times, time_s + _SAME_TIME_S) - 1, 0)]

    def interpolated_at(self, time_s: float) -> np.ndarray | None:
        after = bisect_left(self.times, time_s - _SAME_TIME_S)
        if after < len(self.times) and self.times[after] <= time_s + _SAME_TIME_S:
            return self.poses[after]
        if after in (0, len(self.times)):
            return None
        first, second = self.poses[after - 1], self.poses[after]
        share = (time_s - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        cosine = float(first[3:] @ second[3:])
        turn = np.arccos(min(abs(cosine), 1.0)) + 1e-9
        rotation = (
            np.sin((1 - share) * turn) * first[3:]
            + np.copysign(np.sin(share * turn), cosine) * second[3:]
        )
        return np.concatenate([first[:3] + share * (second[:3] - first[:3]), rotation])


class TransformBuffer:
    """Interpolates as tf2 does, and never extrapolates.

    The link above `odom_frame` is the exception. It is a localiser's correction, which changes in steps: it holds
    its last value, so that a loop closure is one jump and a slow localiser delays nothing.
    """

    def __init__(self, odom_frame: str = "odom") -> None:
        self.odom_frame = odom_frame
        self._links: dict[str, _Link] = {}

    def __contains__(self, frame: str) -> bool:
        return frame in self._links

    def add(self, message: Message, is_static: bool = False) -> None:
        """Store a `geometry_msgs/TransformStamped`."""
        parent, child = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
        if not parent or not child or parent == child:
            raise HisError(
                ErrorCode.NO_TRANSFORM,
                f"a transform needs two frames, not {parent!r:.80} and {child!r:.80}",
            )
        pose = pose_values(message.transform.translation, message.transform.rotation)
        time_s = 0.0 if is_static else stamp_s(message.header)
        link = self._links.get(child)
        if link and not (link.is_static or is_static) and time_s < link.times[-1] - _JUMP_BACK_S:
            self._keep_links_that_end(-np.inf, time_s + _JUMP_BACK_S)
            link = None
        if link is None or (link.parent, link.is_static) != (parent, is_static):
            if len(self._links) >= MAX_FRAMES:
                self._keep_links_that_end(time_s - HISTORY_S, np.inf)
            if len(self._links) >= MAX_FRAMES:
                raise HisError(
                    ErrorCode.OVER_LIMIT, f"tf has more frames than the limit of {MAX_FRAMES}"
                )
            link = self._links[child] = _Link(parent, is_static)
        link.insert(time_s, pose)

    def lookup(self, target: str, source: str, time_s: float | None = None) -> Transform:
        """`T_target_source` at `time_s`, or from each link's latest value."""
        from_target, from_source = self.path(target, source)
        T_root_source = self._compose(from_source, time_s)
        return (
            np.linalg.solve(self._compose(from_target, time_s), T_root_source)
            if from_target
            else T_root_source
        )

    def path(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from each end up to, but without, their common ancestor."""
        from_target, from_source = self._ancestors(target), self._ancestors(source)
        common = next((frame for frame in from_source if frame in from_target), None)
        if common is None:
            raise HisError(
                ErrorCode.NO_TRANSFORM,
                f"no transform from {source!r:.80} to {target!r}: tf has "
                + (
                    f"no parent of {source!r:.80}"
                    if len(from_source) == 1
                    else f"it under {from_source[-1]!r}"
                )
                + "; publish the transform, or set fixed_frame",
            )
        return from_target[: from_target.index(common)], from_source[: from_source.index(common)]

    def _ancestors(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _compose(self, frames: list[str], time_s: float | None) -> Transform:
        T_root_frame = np.eye(4)
        for frame in frames:
            link = self._links[frame]
            if link.is_static or time_s is None:
                pose: np.ndarray | None = link.poses[-1]
            else:
                pose = (
                    link.held_at(time_s)
                    if frame == self.odom_frame
                    else link.interpolated_at(time_s)
                )
            if pose is None:
                raise HisError(
                    ErrorCode.NO_TRANSFORM,
                    f"no transform from {frame!r} to {link.parent!r} at {time_s:.2f} s: tf has it from "
                    f"{link.times[0]:.2f} to {link.times[-1]:.2f} s; do the clocks and use_sim_time agree?",
                )
            T_root_frame = pose_matrix(pose.tolist()) @ T_root_frame
        return T_root_frame

    def _keep_links_that_end(self, earliest_s: float, latest_s: float) -> None:
        self._links = {
            frame: link
            for frame, link in self._links.items()
            if link.is_static or earliest_s <= link.times[-1] <= latest_s
        }
