"""Procedural cupboards, shelves and appliances. Each builder takes a width, a depth and a height in metres."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour, dark, fabric, finish, pale, wood
from his_gpt_core.corpus.furniture.seating import legs
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, lathed, padded


def _fronted(
    rng: Generator, size: tuple[float, float, float], lift: float, rows: int, colour: Colour
) -> list[ColouredMesh]:
    """A carcass behind a grid of doors or drawers."""
    w, d, h = size
    columns = max(1, round(w / rng.uniform(0.4, 0.8)))
    each_w, each_h, handle = w / columns, (h - lift) / rows, dark(rng)
    front = colour if rng.random() < 0.7 else finish(rng)
    parts = [box((w, d - 0.02, h - lift), (0, 0.01, lift), colour)]
    for x in (np.arange(columns) + 0.5) * each_w - w / 2:
        for z in lift + np.arange(rows) * each_h:
            parts.append(box((each_w - 0.015, 0.02, each_h - 0.015), (x, 0.01 - d / 2, z), front))
            parts.append(box((0.1, 0.02, 0.02), (x, -d / 2 - 0.01, z + 0.6 * each_h), handle))
    return parts


def cabinet(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = finish(rng)
    lift = rng.uniform(0.05, min(0.22, 0.4 * h)) if h < 1.5 and rng.random() < 0.4 else 0.0
    rows = int(rng.choice([1, max(1, round(h / 0.25))])) if h < 1.4 else int(rng.integers(1, 3))
    return joined(
        [*_fronted(rng, (w, d, h), lift, rows, colour), *legs(rng, w, d, lift + 0.01, colour)]
    )


def tv_stand(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    if rng.random() < 0.6:
        return cabinet(rng, w, d, h)
    middle = bookcase(rng, w / 2, d, h)
    side = joined(_fronted(rng, (w / 4, d, h), 0, 1, middle.colours[0]))
    return joined([middle, side.moved((-3 * w / 8, 0, 0)), side.moved((3 * w / 8, 0, 0))])


def counter(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    parts = _fronted(rng, (w, d - 0.03, h - 0.04), 0.1, int(rng.choice([1, 1, 3])), finish(rng))
    return joined(
        [
            *parts,
            box((w, d - 0.12, 0.1), (0, 0.04, 0), dark(rng)),
            box((w, d, 0.04), (0, 0, h - 0.04), finish(rng)),
        ]
    )


def bookcase(rng: Generator, w: float, d: float, h: float, boxed: bool = True) -> ColouredMesh:
    colour = finish(rng)
    rows, columns = (
        max(1, round(h / rng.uniform(0.28, 0.45))),
        max(1, round(w / rng.uniform(0.38, 0.95))),
    )
    levels = np.linspace(0.03 if boxed else 0.1, h - 0.025, rows + 1)
    parts = [box((w, d, 0.025), (0, 0, z), colour) for z in levels]
    for x in np.linspace(0.012 - w / 2, w / 2 - 0.012, columns + 1):
        posts = (
            [((0.025, d, h), 0.0)]
            if boxed
            else [((0.03, 0.03, h), y) for y in (0.015 - d / 2, d / 2 - 0.015)]
        )
        parts += [box(size, (x, y, 0), colour) for size, y in posts]
    if boxed and rng.random() < 0.7:
        parts.append(box((w, 0.01, h), (0, d / 2, 0), colour))
    fullness = rng.choice([0, rng.uniform(0.2, 1), rng.uniform(0.5, 1)])
    for z in levels[:-1]:
        x = 0.03 - w / 2
        while (width := rng.uniform(0.06, 0.3)) + x < w / 2:
            if rng.random() < fullness:
                size = (width, d * rng.uniform(0.5, 0.9), h / rows * rng.uniform(0.3, 0.85))
                parts.append(box(size, (x + width / 2, 0, z + 0.025), fabric(rng)))
            x += width
    return joined(parts)


def open_shelf(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return bookcase(rng, w, d, h, boxed=rng.random() < 0.3)


def refrigerator(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour, split = pale(rng) * rng.choice([1, 1, 0.7, 0.25]), h * rng.choice([0.38, 0.7])
    parts = [box((w, d - 0.06, h), (0, 0.03, 0), colour)]
    for low, high in ((0.05, split - 0.01), (split + 0.01, h)):
        parts.append(padded((w, 0.08, high - low), (0, 0.04 - d / 2, low), colour, 0.06))
        parts.append(
            box(
                (0.03, 0.05, 0.5 * (high - low)), (0.38 * w, -d / 2 - 0.02, low + 0.1), colour * 0.6
            )
        )
    return joined(parts)


def stove(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour, black = pale(rng) * rng.choice([1, 0.6, 0.2]), dark(rng)
    parts = [
        box((w, d, h), (0, 0, 0), colour),
        box((0.8 * w, 0.02, 0.35), (0, -d / 2, 0.25), black),
    ]
    parts.append(box((0.8 * w, 0.05, 0.025), (0, -d / 2 - 0.03, 0.68), colour * 0.7))
    parts += [
        lathed((0.2, 0.2, 0.03), (i * w / 4, j * d / 4, h), black) for i in (-1, 1) for j in (-1, 1)
    ]
    return joined(parts)


def washing_machine(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    porthole = padded((0.42, 0.1, 0.42), (0, -d / 2, 0.22), dark(rng), 1.0)
    return joined([box((w, d, h), (0, 0, 0), pale(rng)), porthole])


def microwave(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    window = box((0.65 * w, 0.01, 0.7 * h), (-0.1 * w, -d / 2, 0.15 * h), dark(rng))
    return joined([box((w, d, h), (0, 0, 0), pale(rng) * rng.choice([1, 0.6, 0.2])), window])


def _basin(
    w: float, d: float, low: float, h: float, rim: float, colour: Colour
) -> list[ColouredMesh]:
    parts = [box((w, d, 0.04), (0, 0, low), colour)]
    parts += [box((rim, d, h - low), (side * (w - rim) / 2, 0, low), colour) for side in (-1, 1)]
    return parts + [
        box((w, rim, h - low), (0, side * (d - rim) / 2, low), colour) for side in (-1, 1)
    ]


def sink(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = pale(rng)
    tap = [box((0.03, 0.03, 0.22), (0, d / 2 - 0.05, h), colour * 0.7)]
    tap.append(box((0.03, 0.16, 0.03), (0, d / 2 - 0.12, h + 0.2), colour * 0.7))
    return joined([cabinet(rng, w, d, h - 0.17), *_basin(w, d, h - 0.17, h, 0.08, colour), *tap])


def bathtub(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return joined(_basin(w, d, 0.03, h, rng.uniform(0.05, 0.1), pale(rng)))


def toilet(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = pale(rng)
    bowl = lathed((w, 0.75 * d, 0.42), (0, -0.125 * d, 0), colour, (0.6, 0.55, 0.9, 1))
    return joined([bowl, padded((w, 0.28 * d, h - 0.35), (0, 0.36 * d, 0.35), colour, 0.2)])


def fireplace(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour, jamb, mouth = (
        rng.choice([pale(rng), wood(rng)]),
        w * rng.uniform(0.12, 0.25),
        h * rng.uniform(0.55, 0.8),
    )
    parts = [box((jamb, d, mouth), (side * (w - jamb) / 2, 0, 0), colour) for side in (-1, 1)]
    parts += [
        box((w, d, h - mouth), (0, 0, mouth), colour),
        box((w + 0.12, d + 0.06, 0.05), (0, -0.03, h), colour),
    ]
    parts += [
        box((w, 0.03, mouth), (0, d / 2 - 0.015, 0), dark(rng)),
        padded((0.4, d, 0.2), (0, 0, 0), dark(rng)),
    ]
    if rng.random() < 0.5:
        parts.append(box((w, d + 0.3, rng.uniform(0.02, 0.1)), (0, -0.15, 0), finish(rng)))
    return joined(parts)


def piano(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = rng.choice([dark(rng), wood(rng)])
    parts = [
        box((w, 0.55 * d, h), (0, 0.225 * d, 0), colour),
        box((w, d, 0.1), (0, 0, 0.62), colour),
    ]
    return joined(
        [
            *parts,
            box((w - 0.1, 0.15, 0.02), (0, 0.09 - d / 2, 0.72), pale(rng)),
            *legs(rng, w, d, 0.62, colour),
        ]
    )


def range_hood(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = pale(rng) * 0.75
    return joined(
        [box((w, d, 0.1), (0, 0, 0), colour), box((0.28, 0.26, h), (0, d / 2 - 0.13, 0), colour)]
    )


def radiator(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = pale(rng)
    return joined(box((0.045, d, h), (x, 0, 0), colour) for x in np.arange(-w / 2, w / 2, 0.06))
