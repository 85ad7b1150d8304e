"""How a question's scene and motion files are read, and how a robot's tracker is imitated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from his_gpt_core.formats.motion.motion_file import read_motion
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

_CACHED_SCENES = 16
_CACHED_MOTIONS = 64
_TICK_TOLERANCE = 1e-6  # So that rounding never moves a pose that is on a tick off it.


@dataclass(frozen=True)
class Reading:
    ignore_labels: bool = False
    """Drop the scene's own instances and names, so that perception does the work."""
    up: Literal["z", "y"] = "z"
    """The axis that points up in the files."""
    unit: Literal["m", "cm", "mm"] = "m"
    fps: float | None = None
    """The frame rate of a motion file that has none."""
    body_model: Path | None = None
    """Your own SMPL model file, for exact joints."""

    def scene(self, path: Path) -> Scene:
        from his_gpt_core.perception.scene_builder import open_scene

        return open_scene(path, self.ignore_labels, self.up, self.unit)

    def motion(self, path: Path) -> Motion:
        return read_motion(path, self.fps, self.up, self.unit, self.body_model)

    def cached_readers(self) -> tuple[Callable[[Path], Scene], Callable[[Path], Motion]]:
        """`scene` and `motion`, for many questions about the same few files."""
        return lru_cache(_CACHED_SCENES)(self.scene), lru_cache(_CACHED_MOTIONS)(self.motion)


@dataclass(frozen=True)
class TrackerOptions:
    pose_rate_hz: float | None = None
    """Thin the poses to this rate, as a robot's tracker would give them."""
    pose_noise_m: float = 0.0
    """Add seeded Gaussian noise of this deviation to each coordinate of each joint."""

    def observe(self, motion: Motion) -> Motion:
        """The motion as such a tracker would give it. The last pose is always kept."""
        if self.pose_rate_hz:
            ages_s = motion.end_s - motion.times
            ticks = np.floor(ages_s * self.pose_rate_hz + _TICK_TOLERANCE)
            kept = np.r_[np.diff(ticks) != 0, True]
            motion = Motion(motion.joints[kept], motion.times[kept])
        noise = np.random.default_rng(len(motion)).normal(size=motion.joints.shape)
        return Motion(motion.joints + self.pose_noise_m * noise, motion.times)
