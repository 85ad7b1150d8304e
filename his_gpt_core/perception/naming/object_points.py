"""An object as the scene encoder takes it: a few hundred points in the object's own frame."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.perception.geometry import LocalShape

SAMPLES = 384
_TURNS = np.exp(-1j * np.radians(np.arange(0, 90, 2.5)))


def sample_object(
    points: Float[np.ndarray, "points 3"], colours: np.ndarray | None, floor_z: float
) -> Float[np.ndarray, "samples 9"]:
    """Its tightest box lies along x and y, and its top leans towards +y, as a chair's back then does."""
    chosen = np.random.default_rng(0).choice(len(points), min(SAMPLES, len(points)), replace=False)
    places = points[chosen].astype(float)
    heights = places[:, 2] - floor_z
    plan = (places[:, :2] - places[:, :2].mean(axis=0)) @ [1, 1j]
    # Starting from the principal axis makes the search the same however the room is turned.
    turned = np.outer(_TURNS * np.exp(-0.5j * np.angle(np.sum(plan**2))), plan)
    plan = turned[np.argmin(np.ptp(turned.real, axis=1) + np.ptp(turned.imag, axis=1))]
    lean = np.mean(plan * (heights - heights.mean())) / (heights.std() + 0.01)
    if abs(lean) > 0.015:
        plan = plan * 1j ** (1 - round(np.angle(lean) / (np.pi / 2)))
    elif np.ptp(plan.imag) > np.ptp(plan.real):
        plan = plan * 1j
    places = np.column_stack([plan.real, plan.imag, heights])
    tints = np.full(places.shape, -1.0)
    if (
        colours is not None
        and (colours[chosen] != 128).any()
        and np.ptp(colours[chosen], axis=1).any()
    ):
        tints = colours[chosen] / 255
    rows = np.hstack([places, LocalShape.of(places, 8).normals ** 2, tints])
    return np.resize(rows, (SAMPLES, rows.shape[1])).astype(np.float32)
