"""One person's most recent poses."""

import math
from collections import deque
from itertools import takewhile

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import HIPS, JOINT_COUNT, MIRRORED, SHOULDERS, Joint

ABSENT_AFTER_S = 2.0  # Someone unseen for longer is away, and a window never spans that.
FASTEST_HZ = 125
_LARGEST_BODY_M = 3.5
_WRONG_UNIT_M = 30.0  # A body that spans more was not given in metres.
_TRUNK_PARTS = ([Joint.PELVIS], HIPS, SHOULDERS)


def checked_pose(joints: np.ndarray, time_s: float) -> Float[np.ndarray, "22 3"]:
    """A copy in which every unusable joint is NaN."""
    joints = np.array(joints, dtype=float)
    if joints.shape != (JOINT_COUNT, 3):
        raise HisError(
            ErrorCode.BAD_POSE,
            f"a pose is 22 joints of x, y and z, not an array of shape {joints.shape}",
        )
    if not math.isfinite(time_s):
        raise HisError(ErrorCode.BAD_POSE, f"a pose's time must be finite, not {time_s}")
    is_finite = np.isfinite(joints)
    if not is_finite.all():
        joints[~is_finite.all(axis=1)] = np.nan
    spans_m = np.fmax.reduce(joints) - np.fmin.reduce(joints)
    span_m = max(spans_m.tolist())
    if span_m > _LARGEST_BODY_M:
        cause = "a joint is far from the rest"
        if span_m > _WRONG_UNIT_M:
            cause = "is it in millimetres or centimetres?"
        raise HisError(ErrorCode.BAD_POSE, f"the body spans {span_m:.0f} m: {cause}")
    return joints


def shows_trunk(joints: Float[np.ndarray, "22 3"]) -> bool:
    """Whether a checked pose has its pelvis, both hips or both shoulders."""
    return any(all(math.isfinite(joints[joint, 0]) for joint in part) for part in _TRUNK_PARTS)


def mirrored(joints: Float[np.ndarray, "22 3"]) -> Float[np.ndarray, "22 3"]:
    """The same points, with left and right exchanged."""
    return joints[list(MIRRORED)]


class MotionWindow:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, np.ndarray]] = deque()

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def start_s(self) -> float:
        return self._frames[0][0]

    @property
    def end_s(self) -> float:
        return self._frames[-1][0]

    @property
    def joints(self) -> Float[np.ndarray, "22 3"]:
        return self._frames[-1][1]

    def add(self, joints: Float[np.ndarray, "22 3"], time_s: float) -> None:
        """A late pose is put in its place. Past FASTEST_HZ, a pose replaces its neighbour."""
        frames = self._frames
        at = len(frames)
        while at and frames[at - 1][0] > time_s:
            at -= 1
        if at and int(frames[at - 1][0] * FASTEST_HZ) == int(time_s * FASTEST_HZ):
            frames[at - 1] = (time_s, joints)
        else:
            frames.insert(at, (time_s, joints))

    def joints_at(self, time_s: float) -> Float[np.ndarray, "22 3"]:
        """The last pose up to this time, or else the first of all."""
        earlier = (joints for frame_s, joints in reversed(self._frames) if frame_s <= time_s)
        return next(earlier, self._frames[0][1])

    def mirror_since(self, time_s: float) -> None:
        for back, (frame_s, joints) in enumerate(self._newest(time_s), start=1):
            self._frames[-back] = (frame_s, mirrored(joints))

    def drop_before(self, time_s: float) -> None:
        while len(self._frames) > 1 and self._frames[0][0] < time_s:
            self._frames.popleft()

    def transform(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        if not self._frames:
            return
        moved = self.motion().transformed(T_new_old)
        self._frames = deque(zip(moved.times.tolist(), moved.joints, strict=True))

    def motion(self, since_s: float | None = None) -> Motion:
        frames = self._frames if since_s is None else self._newest(since_s)[::-1]
        times, joints = zip(*frames, strict=True)
        return Motion(np.concatenate(joints).reshape(-1, *joints[0].shape), np.array(times))

    def _newest(self, since_s: float) -> list[tuple[float, np.ndarray]]:
        """The newest first."""
        return list(takewhile(lambda frame: frame[0] >= since_s, reversed(self._frames)))
