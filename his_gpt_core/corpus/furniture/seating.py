"""Procedural seats, beds and tables. Each builder takes a width, a depth and a height in metres."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour, dark, fabric, finish, pale
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, lathed, padded, rod


def legs(rng: Generator, w: float, d: float, h: float, colour: Colour) -> list[ColouredMesh]:
    thickness = rng.uniform(0.02, 0.07)
    inset = rng.choice([0, 0, rng.uniform(0.02, 0.15)]) * min(w, d)
    splay = inset * rng.integers(2)
    x, y = (w - thickness) / 2 - inset, (d - thickness) / 2 - inset
    return [
        rod((i * (x + splay), j * (y + splay), 0), (i * x, j * y, h), thickness, colour)
        for i in (-1, 1)
        for j in (-1, 1)
    ]


def _pedestal(rng: Generator, width: float, h: float, colour: Colour) -> list[ColouredMesh]:
    thickness = rng.uniform(0.04, 0.12)
    return [
        lathed((width, width, 0.03), (0, 0, 0), colour),
        lathed((thickness, thickness, h), (0, 0, 0), colour),
    ]


def chair(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    frame, cloth, seat, thick = (
        finish(rng),
        fabric(rng),
        rng.uniform(0.42, 0.49),
        rng.uniform(0.03, 0.1),
    )
    parts = [
        *legs(rng, w, d, seat - thick, frame),
        padded((w, d, thick), (0, 0, seat - thick), cloth, 0.25),
    ]
    gap = rng.choice([0, rng.uniform(0.1, 0.7)]) * (h - seat)
    back = [box((w, thick * 0.7, h - seat - gap), (0, d / 2 - 0.03, seat + gap), cloth)]
    back += [
        box((0.03, 0.03, h - seat), (x, d / 2 - 0.03, seat), frame)
        for x in (0.02 - w / 2, w / 2 - 0.02)
    ]
    if rng.random() < 0.25:
        parts += _armrests(w, d, seat, frame)
    return joined([*parts, joined(back).leaning(rng.uniform(0, 0.2))])


def _armrests(w: float, d: float, seat: float, colour: Colour) -> list[ColouredMesh]:
    rests = [box((0.05, 0.7 * d, 0.03), (x, 0.1 * d, seat + 0.2), colour) for x in (-w / 2, w / 2)]
    return rests + [box((0.03, 0.03, 0.2), (x, -0.1 * d, seat), colour) for x in (-w / 2, w / 2)]


def office_chair(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    frame, cloth, seat = dark(rng), rng.choice([dark(rng), fabric(rng)]), rng.uniform(0.44, 0.54)
    spokes = np.arange(5) * 2 * np.pi / 5
    parts = [
        rod((0, 0, 0.12), (w / 2 * np.cos(a), w / 2 * np.sin(a), 0.04), 0.04, frame) for a in spokes
    ]
    parts += [
        lathed((0.06, 0.06, seat - 0.15), (0, 0, 0.1), frame),
        box((0.08, 0.03, 0.3), (0, 0.4 * d, 0.4), frame),
    ]
    parts.append(padded((0.82 * w, 0.8 * d, 0.09), (0, 0, seat - 0.09), cloth, 0.45))
    gap = rng.uniform(0, 0.15)
    back = padded(
        (0.76 * w, 0.08, h - seat - gap), (0, 0.38 * d, seat + gap), cloth, rng.uniform(0.3, 0.6)
    )
    if rng.random() < 0.7:
        parts += _armrests(0.9 * w, 0.7 * d, seat, frame)
    return joined([*parts, back.leaning(rng.uniform(0.05, 0.25))])


def stool(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    cloth, style = fabric(rng), rng.random()
    if style < 0.3 and h < 0.55:
        return padded((w, d, h), (0, 0, 0), cloth, rng.uniform(0.1, 0.6))
    top = (lathed if rng.random() < 0.6 else box)((w, d, 0.06), (0, 0, h - 0.06), cloth)
    base = (
        _pedestal(rng, w, h - 0.05, dark(rng))
        if style > 0.7
        else legs(rng, 0.8 * w, 0.8 * d, h - 0.05, finish(rng))
    )
    return joined([top, *base])


def bench(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    thick = rng.uniform(0.04, 0.12)
    return joined(
        [
            padded((w, d, thick), (0, 0, h - thick), finish(rng), 0.1),
            *legs(rng, w, d, h - thick, dark(rng)),
        ]
    )


def sofa(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """Also an armchair, when it is narrow."""
    cloth, soft = fabric(rng), rng.uniform(0.05, 0.45)
    lift, seat, back = (
        rng.choice([0.02, rng.uniform(0.05, 0.22)]),
        rng.uniform(0.38, 0.48),
        rng.uniform(0.12, 0.26),
    )
    arm = 0.0 if rng.random() < 0.15 else rng.uniform(0.06, min(0.28, 0.2 * w))
    parts = [
        *legs(rng, w, d, lift, dark(rng)),
        box((w - 0.04, d - 0.06, seat - lift - 0.1), (0, 0, lift), cloth),
    ]
    frame_h = h * rng.uniform(0.8, 1)
    parts.append(padded((w, back, frame_h - lift), (0, (d - back) / 2, lift), cloth, soft / 2))
    arm_h = min(frame_h, seat + rng.uniform(0.08, 0.35))
    if arm:
        parts += [
            padded((arm, d, arm_h - lift), (side * (w - arm) / 2, 0, lift), cloth, soft)
            for side in (-1, 1)
        ]
    places = max(1, round((w - 2 * arm) / rng.uniform(0.6, 1.1)))
    each, slope = (w - 2 * arm) / places, rng.uniform(0.05, 0.35)
    for x in (np.arange(places) - (places - 1) / 2) * each:
        parts.append(
            padded((each * 1.03, d - back, 0.16), (x, -back / 2, seat - 0.16), cloth, soft)
        )
        parts.append(
            padded((each, 0.16, h - seat), (x, d / 2 - back - 0.07, seat), cloth, soft).leaning(
                slope
            )
        )
    return joined(parts)


def corner_sofa(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    depth, side = rng.uniform(0.85, 1.0), rng.choice([-1, 1])
    main = sofa(rng, w, depth, h).moved((0, (d - depth) / 2, 0))
    cloth, x = main.colours[-1], side * (w - depth) / 2
    parts = [main, padded((depth, d - depth + 0.1, 0.4), (x, 0.05 - depth / 2, 0.04), cloth, 0.15)]
    if rng.random() < 0.5:
        parts.append(padded((0.25, d, h - 0.05), (side * (w - 0.25) / 2, 0, 0.04), cloth, 0.15))
    return joined(parts)


def bed(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    frame, sheet, cover = finish(rng), pale(rng), fabric(rng)
    top, lift = rng.uniform(0.4, 0.65), rng.choice([0.0, rng.uniform(0.08, 0.2)])
    parts = [
        *legs(rng, w, d, lift + 0.01, frame),
        box((w, d, top - 0.18 - lift), (0, 0, lift), frame),
    ]
    parts.append(padded((w - 0.04, d - 0.08, 0.22), (0, 0, top - 0.22), sheet, 0.12))
    drop, length = rng.uniform(0.12, 0.38), d * rng.uniform(0.55, 0.8)
    parts.append(
        padded((w + 0.06, length, drop), (0, (length - d) / 2, top + 0.04 - drop), cover, 0.2)
    )
    if rng.random() < 0.85:
        parts.append(box((w, rng.uniform(0.04, 0.12), max(h, top + 0.1)), (0, d / 2, 0), frame))
    if rng.random() < 0.2:
        parts.append(box((w, 0.04, top + rng.uniform(0, 0.2)), (0, -d / 2, 0), frame))
    for x in (0.0,) if w < 1.25 else (-w / 4, w / 4):
        pillow = padded((0.62, 0.4, rng.uniform(0.12, 0.3)), (0, 0, 0), sheet, 0.6)
        parts.append(pillow.moved((x, d / 2 - 0.3, top - 0.03), rng.normal(0, 0.1)))
    return joined(parts)


def table(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    top, thick, style = finish(rng), rng.uniform(0.02, 0.07), rng.random()
    frame = top if rng.random() < 0.6 else finish(rng)
    is_round = rng.random() < (0.5 if w < 1.3 * d else 0.12)
    parts = [(lathed if is_round else box)((w, d, thick), (0, 0, h - thick), top)]
    inner_w, inner_d = (0.72 * w, 0.72 * d) if is_round else (w, d)
    if style < (0.45 if is_round else 0.08):
        return joined([*parts, *_pedestal(rng, 0.55 * d, h - thick, frame)])
    if style > 0.85:
        parts += [
            box((0.04, inner_d, h - thick), (side * (inner_w / 2 - 0.03), 0, 0), frame)
            for side in (-1, 1)
        ]
    else:
        parts += legs(rng, inner_w, inner_d, h - thick, frame)
    if rng.random() < 0.35:
        parts.append(box((inner_w - 0.08, inner_d - 0.08, 0.08), (0, 0, h - thick - 0.08), frame))
    if h < 0.65 and rng.random() < 0.3:
        parts.append(box((inner_w - 0.05, inner_d - 0.05, 0.02), (0, 0, 0.3 * h), top))
    return joined(parts)


def desk(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    top, frame, style = finish(rng), finish(rng), rng.random()
    parts = [box((w, d, 0.03), (0, 0, h - 0.03), top)]
    if style < 0.4:
        parts += legs(rng, w, d, h - 0.03, frame)
    else:
        thickness = (0.03, d) if style < 0.75 else (0.06, 0.08)
        for x in (0.04 - w / 2, w / 2 - 0.04):
            parts += [
                box((*thickness, h - 0.03), (x, 0, 0), frame),
                box((0.05, d, 0.04), (x, 0, 0), frame),
            ]
    if rng.random() < 0.3:
        parts.append(box((w - 0.1, 0.02, 0.35), (0, d / 2 - 0.05, h - 0.38), frame))
    if rng.random() < 0.35:
        drop = rng.choice([0.15, h - 0.08])
        parts.append(
            box(
                (0.4, d - 0.04, drop),
                (rng.choice([-1, 1]) * (w / 2 - 0.22), 0, h - 0.03 - drop),
                top,
            )
        )
    if rng.random() < 0.15:
        parts += [
            table(rng, 0.55, 0.8, h).moved((rng.choice([-1, 1]) * (w - 0.55) / 2, -d / 2 - 0.4, 0))
        ]
    return joined(parts)


def exercise_bench(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    frame = dark(rng)
    parts = [
        padded((0.3, d, 0.08), (0, 0, 0.38), fabric(rng), 0.2),
        *legs(rng, 0.3, 0.85 * d, 0.4, frame),
    ]
    if h > 0.8:
        parts += [box((0.05, 0.05, h), (x, 0.4 * d, 0), frame) for x in (-w / 2, w / 2)]
        parts.append(box((w, 0.05, 0.05), (0, 0.4 * d, 0.3), frame))
    return joined(parts)
