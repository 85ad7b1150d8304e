"""The forecast path against constant velocity: `python -m his_gpt_core.evaluation.path_error FOLDER...`."""

import sys
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.evaluation.recordings import Reading
from his_gpt_core.situation.forecast import HORIZONS_S
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene


def path_errors(scene: Scene, motion: Motion) -> Float[np.ndarray, "moments 2 horizons"]:
    """The pelvis's error for the forecast and for constant velocity, every half second at which the person walks."""
    errors = []
    for now_s in np.arange(motion.start_s + 1, motion.end_s - HORIZONS_S[-1], 0.5):
        situation = Situation(scene, motion.between(None, now_s), recogniser=None)
        if situation.posture.activity == "walk":
            times = situation.now_s + HORIZONS_S
            truth = np.column_stack(
                [np.interp(times, motion.times, axis) for axis in motion.joints[:, 0, :2].T]
            )
            straight_on = situation.position + HORIZONS_S[:, None] * situation.track.velocity[-1]
            errors.append(
                np.linalg.norm(np.array([situation.forecast.path, straight_on]) - truth, axis=-1)
            )
    return np.array(errors).reshape(-1, 2, len(HORIZONS_S))


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        found = path_errors(
            Reading().scene(folder / "scene.ply"), Reading().motion(folder / "motion.npz")
        )
        ours, constant = found.mean(axis=(0, 2))
        print(
            f"{folder.name}: {len(found)} moments, forecast {ours:.2f} m, constant velocity {constant:.2f} m"
        )
