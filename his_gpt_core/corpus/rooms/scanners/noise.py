"""Smooth random fields, and uneven lighting made of them."""

import numpy as np
from jaxtyping import Float, UInt8
from numpy.random import Generator

WAVES = 8
WAVE_WEIGHTS = (-0.5, 0.5)  # Eight sines of this amplitude sum to unit variance.
WAVE_PHASE_RAD = (0, 7)

EXPOSURE_GAIN = (0.55, 1.1)
WHITE_BALANCE_GAIN = (0.92, 1.08)  # For each channel.
SHADING_GAIN_STD = 0.13
SHADING_RAD_PER_M = 1.5
COLOUR_NOISE_STD = 4  # Out of 255.


def ripples(
    points: Float[np.ndarray, "points 3"], rng: Generator, rad_per_m: float
) -> Float[np.ndarray, "points 3"]:
    """Three smooth random fields of unit variance. `rad_per_m` is their typical wavenumber."""
    wave_vectors = rng.normal(0, rad_per_m, (3, WAVES)).astype(np.float32)
    phases = rng.uniform(*WAVE_PHASE_RAD, WAVES).astype(np.float32)
    waves = np.sin(points.astype(np.float32) @ wave_vectors + phases)
    return waves @ rng.choice(WAVE_WEIGHTS, (WAVES, 3))


def unevenly_lit(
    points: Float[np.ndarray, "points 3"], colours: UInt8[np.ndarray, "points 3"], rng: Generator
) -> UInt8[np.ndarray, "points 3"]:
    """The colours as a camera would record them."""
    exposure = rng.uniform(*EXPOSURE_GAIN)
    white_balance = rng.uniform(*WHITE_BALANCE_GAIN, 3)
    shading = 1 + SHADING_GAIN_STD * ripples(points, rng, SHADING_RAD_PER_M)[:, :1]
    light = exposure * white_balance * shading
    noise = rng.normal(0, COLOUR_NOISE_STD, colours.shape)
    return (colours * light + noise).clip(0, 255).astype(np.uint8)
