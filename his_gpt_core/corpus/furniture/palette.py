"""Random colours of the materials that homes are made of."""

import colorsys

import numpy as np
from jaxtyping import Float

Colour = Float[np.ndarray, " 3"]


def _hsv(hue: float, saturation: float, value: float) -> Colour:
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, value))


def wood(rng: np.random.Generator) -> Colour:
    return _hsv(rng.uniform(0.04, 0.11), rng.uniform(0.25, 0.7), rng.uniform(0.2, 0.85))


def pale(rng: np.random.Generator) -> Colour:
    return _hsv(rng.random(), rng.uniform(0, 0.12), rng.uniform(0.72, 0.98))


def dark(rng: np.random.Generator) -> Colour:
    return _hsv(rng.random(), rng.uniform(0, 0.2), rng.uniform(0.03, 0.22))


def fabric(rng: np.random.Generator) -> Colour:
    return _hsv(rng.random(), 0.8 * rng.random() ** 2, rng.uniform(0.15, 0.9))


def leaf(rng: np.random.Generator) -> Colour:
    return _hsv(rng.uniform(0.2, 0.38), rng.uniform(0.4, 0.8), rng.uniform(0.2, 0.6))


def finish(rng: np.random.Generator) -> Colour:
    """Wood, white lacquer, black or paint."""
    return (wood, wood, wood, pale, pale, dark, fabric)[rng.integers(7)](rng)
