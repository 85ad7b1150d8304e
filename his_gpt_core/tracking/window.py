"""One person's most recent poses."""

from collections import deque

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import HIPS, JOINT_COUNT, SHOULDERS, Joint

FASTEST_HZ = 125
TIME_JUMP_S = 1.0  # a pose older than the last by more than this means that the clock was set back
_LARGEST_BODY_M = 3.5


def checked_pose(joints: np.ndarray, time_s: float) -> Float[np.ndarray, "22 3"]:
    """A copy in which every unusable joint is NaN."""
    joints = np.array(joints, dtype=float)
    if joints.shape != (JOINT_COUNT, 3):
        raise HisError(
            ErrorCode.BAD_POSE,
            f"a pose is 22 joints of x, y and z, not an array of shape {joints.shape}",
        )
    if not np.isfinite(time_s):
        raise HisError(ErrorCode.BAD_POSE, f"a pose's time must be finite, not {time_s}")
    seen = np.isfinite(joints).all(axis=1)
    joints[~seen] = np.nan
    if seen.any() and (span_m := np.ptp(joints[seen], axis=0).max()) > _LARGEST_BODY_M:
        cause = (
            "is it in millimetres or centimetres?"
            if span_m > 30
            else "a joint is far from the rest"
        )
        raise HisError(ErrorCode.BAD_POSE, f"the body spans {span_m:.0f} m: {cause}")
    return joints


def shows_trunk(joints: Float[np.ndarray, "22 3"]) -> bool:
    return any(np.isfinite(joints[group]).all() for group in ([Joint.PELVIS], HIPS, SHOULDERS))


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
        frames, at = self._frames, len(self._frames)
        while at and frames[at - 1][0] > time_s:
            at -= 1
        if at and int(frames[at - 1][0] * FASTEST_HZ) == int(time_s * FASTEST_HZ):
            frames[at - 1] = (time_s, joints)
        else:
            frames.insert(at, (time_s, joints))

    def drop_before(self, time_s: float) -> None:
        while len(self._frames) > 1 and self._frames[0][0] < time_s:
            self._frames.popleft()

    def transform(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        moved = self.motion().transformed(T_new_old)
        self._frames = deque(zip(moved.times.tolist(), moved.joints, strict=True))

    def motion(self) -> Motion:
        times, joints = zip(*self._frames, strict=True)
        return Motion(np.array(joints), np.array(times))
