"""One person's motion from a file of joints or SMPL parameters, and back to a file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from his_gpt_core.formats.motion import arrays, bvh
from his_gpt_core.formats.motion.checks import METRES_PER_UNIT, UP_AXES, MotionOptions
from his_gpt_core.world.errors import require_choice
from his_gpt_core.world.motion import SAME_TIME_S, Motion

# A reader returns metres with Z up. One that has the file's contents as arrays leaves the
# conversion and the checks to `arrays.checked_motion`. For a bad file it raises HisError.
MotionReader = Callable[[Path, MotionOptions], Motion]
READERS: dict[str, MotionReader] = {
    ".npz": arrays.read_numpy,
    ".npy": arrays.read_numpy,
    ".pkl": arrays.read_pickle,
    ".pickle": arrays.read_pickle,
    ".bvh": bvh.read_bvh,
}
_FPS_DECIMALS = 4


def read_motion(
    path: Path | str,
    fps: float | None = None,
    up: str = "z",
    unit: str = "m",
    body_model_path: Path | str | None = None,
) -> Motion:
    """The file's joints in metres with Z up, NaN where hidden.

    Args:
        path: A file with a suffix of `READERS`. Any other is tried as NumPy's.
        fps: Overrides the file's rate.
        up: The file's up axis, `z` or `y`.
        unit: The file's unit, `m`, `cm` or `mm`.
        body_model_path: An SMPL, SMPL-H or SMPL-X model, for exact joints from SMPL parameters.
    """
    path = Path(path)
    require_choice("up axis", up, UP_AXES)
    require_choice("unit", unit, METRES_PER_UNIT)
    read = READERS.get(path.suffix.lower(), arrays.read_numpy)
    return read(path, MotionOptions(fps, up, unit, body_model_path))


def write_motion(motion: Motion, path: Path | str) -> None:
    """Write an `.npz` for `read_motion`. Evenly spaced motion gets `fps` too, for other tools."""
    stored = {"joints": motion.joints, "times": motion.times}
    steps_s = np.diff(motion.times)
    if len(steps_s) and np.allclose(steps_s, steps_s[0], atol=SAME_TIME_S):
        stored["fps"] = np.round(1 / steps_s.mean(), _FPS_DECIMALS)
    with Path(path).open("wb") as stream:
        np.savez_compressed(stream, **stored)  # type: ignore[arg-type]
