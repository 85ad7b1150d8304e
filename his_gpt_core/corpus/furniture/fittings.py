"""Procedural screens, lamps, plants and small things. Each builder takes a width, a depth and a height in metres."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import dark, fabric, finish, leaf, pale, wood
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, lathed, padded, rod


def screen(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """`h` is ignored in favour of a screen's usual proportions."""
    colour, lift = dark(rng), rng.uniform(0.04, 0.1) if w > 0.8 else rng.uniform(0.08, 0.2)
    panel = box((w, rng.uniform(0.02, 0.07), w * rng.uniform(0.5, 0.66)), (0, 0, lift), colour)
    return joined(
        [
            panel,
            box((0.07, 0.03, lift + 0.1), (0, 0.03, 0), colour),
            box((0.4 * w, d, 0.015), (0, 0, 0), colour),
        ]
    )


def flat_screen(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return box((w, d, 0.57 * w), (0, 0, 0), dark(rng))


def laptop(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    lid = box((w, 0.01, h), (0, d / 2, 0), dark(rng)).leaning(0.3)
    return joined([box((w, d, 0.02), (0, 0, 0), finish(rng)), lid])


def lamp(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    shade, colour = min(0.45 * h, rng.uniform(0.15, 0.4)), finish(rng)
    parts = [
        lathed((w, w, shade), (0, 0, h - shade), pale(rng), (1, rng.uniform(0.4, 1)), closed=False)
    ]
    if h > 1 and rng.random() < 0.3:
        feet = [(w / 2 * np.cos(angle), w / 2 * np.sin(angle), 0) for angle in (0, 2.1, 4.2)]
        return joined([*parts, *(rod(foot, (0, 0, h - shade), 0.025, colour) for foot in feet)])
    stem = 0.03 if h > 1 else rng.uniform(0.03, 0.5 * w)
    return joined(
        [
            *parts,
            lathed((stem, stem, h - shade), (0, 0, 0), colour),
            lathed((0.6 * w, 0.6 * w, 0.03), (0, 0, 0), colour),
        ]
    )


def pendant(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    radii = ((1, 0.85, 0.2), (1, 1), (0.4, 1, 1, 0.4), (1, 0.1))[rng.integers(4)]
    shade = lathed((w, w, rng.uniform(0.15, 0.35)), (0, 0, 0), finish(rng), radii)
    return joined([shade, box((0.012, 0.012, h), (0, 0, 0), dark(rng))])


def plant(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    pot_h, pot_w, green = h * rng.uniform(0.18, 0.4), w * rng.uniform(0.35, 0.6), leaf(rng)
    parts = [lathed((pot_w, pot_w, pot_h), (0, 0, 0), finish(rng), (rng.uniform(0.6, 1), 1))]
    parts.append(box((0.025, 0.025, 0.7 * h), (0, 0, 0), wood(rng)))
    count = int(rng.integers(30, 250))
    direction = rng.normal(size=(count, 3))
    direction *= rng.random((count, 1)) ** 0.4 / np.linalg.norm(direction, axis=1, keepdims=True)
    crown = (h - pot_h) * rng.uniform(0.6, 1)
    centres = direction * [w / 2, d / 2, crown / 2] + [0, 0, h - crown / 2]
    vertices = (centres[:, None] + rng.normal(0, 0.75 * w / count**0.5, (count, 3, 3))).reshape(
        -1, 3
    )
    shades = (green * rng.uniform(0.6, 1.3, (count, 1))).astype(np.uint8)
    return joined(
        [*parts, ColouredMesh(vertices, np.arange(3 * count).reshape(-1, 3), shades)]
    ).fitted((w, d, h))


def bin_(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    if rng.random() < 0.3:
        return padded((w, d, h), (0, 0, 0), finish(rng), 0.2)
    return lathed(
        (w, w, h), (0, 0, 0), finish(rng), (rng.uniform(0.7, 1), 1), closed=rng.random() < 0.4
    )


def vase(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return lathed((w, w, h), (0, 0, 0), fabric(rng), (0.5, 1, *rng.uniform(0.3, 1, 3)))


def bottle(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return lathed((w, w, h), (0, 0, 0), fabric(rng), (1, 1, 1, 0.35, 0.35))


def ball(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return padded((w, w, w), (0, 0, 0), fabric(rng), 1.0)


def barbell(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = dark(rng)
    plates = [padded((0.12, h, h), (side * 0.38 * w, 0, 0), colour, 0.8) for side in (-1, 1)]
    return joined([*plates, box((w, 0.03, 0.03), (0, 0, h / 2), pale(rng))])


def soft(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return padded((w, d, h), (0, 0, 0), fabric(rng), rng.uniform(0.35, 0.8))


def cushion(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return soft(rng, w, d, h).leaning(rng.uniform(0.1, 0.6))


def block(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return box((w, d, h), (0, 0, 0), finish(rng))


def rug(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return (lathed if rng.random() < 0.2 else box)((w, d, h), (0, 0, 0), fabric(rng))


def picture(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    patches = [
        box((0.42 * w, 0.004, 0.42 * h), (x, -d / 2, z), fabric(rng))
        for x in (-0.21 * w, 0.21 * w)
        for z in (0.08 * h, 0.5 * h)
    ]
    return joined([box((w, d, h), (0, 0, 0), finish(rng)), *patches])


def mirror(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    glass = box((w - 0.08, 0.004, h - 0.08), (0, -d / 2, 0.04), pale(rng) * [0.85, 0.92, 1])
    return joined([box((w, d, h), (0, 0, 0), finish(rng)), glass])


def curtain(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    x = np.arange(-w / 2, w / 2 + 0.03, 0.03)
    y = d / 2 * np.sin(x * rng.uniform(25, 50))
    vertices = np.column_stack([np.repeat(x, 2), np.repeat(y, 2), np.tile([0, h], len(x))])
    faces = np.arange(len(vertices) - 2)[:, None] + np.arange(3)
    return ColouredMesh(vertices, faces, np.tile(fabric(rng).astype(np.uint8), (len(faces), 1)))


def door(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    handle = box((0.12, d + 0.1, 0.025), (w / 2 - 0.12, 0, 1.0), dark(rng))
    return joined([box((w, d, h), (0, 0, 0), rng.choice([pale(rng), wood(rng)])), handle])


def window(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour, bar = pale(rng), rng.uniform(0.04, 0.08)
    uprights = np.linspace(
        (bar - w) / 2, (w - bar) / 2, max(2, round(w / rng.uniform(0.4, 1.0)) + 1)
    )
    parts = [box((bar, d, h), (x, 0, 0), colour) for x in uprights]
    parts += [
        box((w, d, bar), (0, 0, z), colour) for z in np.linspace(0, h - bar, rng.integers(2, 5))
    ]
    if rng.random() < 0.55:  # a blind, or glass that the sensor happens to see
        parts.append(box((w, 0.01, h), (0, 0, 0), pale(rng) * [0.85, 0.95, 1]))
    return joined(parts)
