"""The forecast path against constant velocity.

Run as `python -m his_gpt_core.evaluation.path_error FOLDER...`.
"""

import sys
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.evaluation.recordings import Reading
from his_gpt_core.situation.forecast import HORIZONS_S
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import Joint

_MIN_HISTORY_S = 1  # The motion that is seen before the first forecast.
_FORECAST_PERIOD_S = 0.5


def path_errors(scene: Scene, motion: Motion) -> Float[np.ndarray, "moments 2 horizons"]:
    """The pelvis's error in metres, for the forecast and then for constant velocity.

    There is a row for every half second at which the person walks.
    """
    pelvis_xy = motion.joints[:, Joint.PELVIS, :2]
    first_s = motion.start_s + _MIN_HISTORY_S
    last_s = motion.end_s - HORIZONS_S[-1]
    errors = []
    for now_s in np.arange(first_s, last_s, _FORECAST_PERIOD_S):
        situation = Situation(scene, motion.between(None, now_s), recogniser=None)
        if situation.posture.activity != "walk":
            continue
        times = situation.now_s + HORIZONS_S
        truth = np.column_stack([np.interp(times, motion.times, axis) for axis in pelvis_xy.T])
        straight_on = situation.position + HORIZONS_S[:, None] * situation.track.velocity[-1]
        predictions = np.array([situation.forecast.path, straight_on])
        errors.append(np.linalg.norm(predictions - truth, axis=-1))
    return np.array(errors).reshape(-1, 2, len(HORIZONS_S))


def _report(folder: Path) -> None:
    scene = Reading().scene(folder / "scene.ply")
    motion = Reading().motion(folder / "motion.npz")
    errors = path_errors(scene, motion)
    forecast_m, constant_m = errors.mean(axis=(0, 2))
    print(
        f"{folder.name}: {len(errors)} moments, "
        f"forecast {forecast_m:.2f} m, constant velocity {constant_m:.2f} m"
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        _report(Path(argument))
