"""Random colours of the materials that homes are made of."""

import colorsys
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

Colour = Float[np.ndarray, " 3"]  # Red, green and blue, from 0 to 255.


@dataclass(frozen=True)
class _HsvRange:
    hue: tuple[float, float]
    saturation: tuple[float, float]
    value: tuple[float, float]

    def draw(self, rng: np.random.Generator) -> Colour:
        hue = rng.uniform(*self.hue)
        saturation = rng.uniform(*self.saturation)
        value = rng.uniform(*self.value)
        return _to_rgb(hue, saturation, value)


_ANY_HUE = (0, 1)
_WOOD = _HsvRange(hue=(0.04, 0.11), saturation=(0.25, 0.7), value=(0.2, 0.85))
_PALE = _HsvRange(hue=_ANY_HUE, saturation=(0, 0.12), value=(0.72, 0.98))
_DARK = _HsvRange(hue=_ANY_HUE, saturation=(0, 0.2), value=(0.03, 0.22))
_LEAF = _HsvRange(hue=(0.2, 0.38), saturation=(0.4, 0.8), value=(0.2, 0.6))
_FABRIC_MAX_SATURATION = 0.8
_FABRIC_VALUE = (0.15, 0.9)


def wood(rng: np.random.Generator) -> Colour:
    return _WOOD.draw(rng)


def pale(rng: np.random.Generator) -> Colour:
    return _PALE.draw(rng)


def dark(rng: np.random.Generator) -> Colour:
    return _DARK.draw(rng)


def leaf(rng: np.random.Generator) -> Colour:
    return _LEAF.draw(rng)


def fabric(rng: np.random.Generator) -> Colour:
    """Any hue, more often muted than vivid."""
    hue = rng.random()
    saturation = _FABRIC_MAX_SATURATION * rng.random() ** 2
    return _to_rgb(hue, saturation, rng.uniform(*_FABRIC_VALUE))


def finish(rng: np.random.Generator) -> Colour:
    """Wood, white lacquer, black or paint."""
    materials = (wood, wood, wood, pale, pale, dark, fabric)
    material = materials[rng.integers(len(materials))]
    return material(rng)


def _to_rgb(hue: float, saturation: float, value: float) -> Colour:
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, value))
