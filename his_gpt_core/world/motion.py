"""One person's joints over time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import JOINT_COUNT

LONGEST_BRIDGED_GAP_S = 0.6


@dataclass(frozen=True, eq=False)
class Motion:
    """Joints in the scene's frame, NaN where hidden, at increasing times that need not be evenly spaced."""

    joints: Float[np.ndarray, "time 22 3"]
    times: Float[np.ndarray, " time"]

    def __post_init__(self) -> None:
        if self.joints.ndim != 3 or self.joints.shape[1:] != (JOINT_COUNT, 3):
            raise HisError(
                ErrorCode.BAD_POSE,
                f"joints must have shape (frames, 22, 3), not {self.joints.shape}",
            )
        if len(self.joints) == 0:
            raise HisError(ErrorCode.BAD_POSE, "the motion has no frames")
        if self.times.shape != (len(self.joints),):
            raise HisError(
                ErrorCode.BAD_POSE,
                f"{len(self.joints)} frames need as many times, not {self.times.shape}",
            )
        if not np.isfinite(self.times).all() or (np.diff(self.times) <= 0).any():
            raise HisError(ErrorCode.BAD_POSE, "the frames' times must be finite and increase")

    @classmethod
    def at_rate(
        cls, joints: Float[np.ndarray, "time 22 3"], fps: float, start_s: float = 0.0
    ) -> Motion:
        if not (np.isfinite(fps) and fps > 0):
            raise HisError(ErrorCode.BAD_POSE, f"the frame rate must be positive, not {fps}")
        return cls(np.asarray(joints), start_s + np.arange(len(joints)) / fps)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def start_s(self) -> float:
        return float(self.times[0])

    @property
    def end_s(self) -> float:
        return float(self.times[-1])

    def between(self, start_s: float | None = None, end_s: float | None = None) -> Motion:
        """The frames from `start_s` to `end_s`, both included."""
        first = -np.inf if start_s is None else start_s
        last = np.inf if end_s is None else end_s
        kept = (self.times >= first - 1e-6) & (self.times <= last + 1e-6)
        if not kept.any():
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"no frames from {first:g} to {last:g} s: the motion runs from {self.start_s:g} to {self.end_s:g} s",
            )
        return Motion(self.joints[kept], self.times[kept])

    def resampled(self, fps: float) -> Motion:
        """Evenly spaced frames that end on the last one. A joint stays NaN where it was hidden for long."""
        steps = int((self.end_s - self.start_s) * fps + 1e-6)
        known, wanted = self.times - self.end_s, np.arange(-steps, 1) / fps
        joints = np.full((len(wanted), JOINT_COUNT, 3), np.nan)
        alike: dict[
            bytes, list[int]
        ] = {}  # joints that are seen in the same frames, as usually all are
        for joint, seen in enumerate(np.isfinite(self.joints).all(axis=2).T):
            if seen.any():
                alike.setdefault(seen.tobytes(), []).append(joint)
        for frames, members in alike.items():
            seen, group = np.frombuffer(frames, bool), np.array(members)
            times, tracks = known[seen], self.joints[np.ix_(seen, group)].astype(float)
            after = np.searchsorted(times, wanted - 1e-6).clip(max=len(times) - 1)
            before = (np.searchsorted(times, wanted + 1e-6) - 1).clip(min=0)
            bridged = (
                np.abs(times[after] - wanted) + np.abs(wanted - times[before])
                <= LONGEST_BRIDGED_GAP_S
            )
            shares = ((wanted - times[before]) / (times[after] - times[before]).clip(1e-6)).clip(
                0, 1
            )[:, None, None]
            joints[np.ix_(bridged, group)] = (
                tracks[before] + shares * (tracks[after] - tracks[before])
            )[bridged]
        return Motion(joints, wanted + self.end_s)

    def transformed(self, T_new_old: Float[np.ndarray, "4 4"]) -> Motion:
        return Motion(self.joints @ T_new_old[:3, :3].T + T_new_old[:3, 3], self.times)
