"""A living room and a person in it, made from numbers alone. They walk to the fridge, then sit down on the sofa."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import ANKLES, FEET, Joint
from his_gpt_core.world.smpl import joints_from_smpl

FPS = 30.0
_SPACING_M = 0.03
_STRIDE_M = 1.2

Box = tuple[float, float, float, float, float, float]  # from and to, along x, y and z
_WOOD, _PALE, _DARK, _STEEL = (150, 104, 62), (226, 222, 212), (40, 42, 48), (196, 202, 208)


def _on_legs(half_x: float, half_y: float, height: float) -> list[Box]:
    legs = [
        (x, x + 0.05, y, y + 0.05, 0.0, height)
        for x in (-half_x, half_x - 0.05)
        for y in (-half_y, half_y - 0.05)
    ]
    return [(-half_x, half_x, -half_y, half_y, height - 0.04, height), *legs]


def _upholstered(half_x: float) -> list[Box]:
    arms = [(x, x + 0.16, -0.45, 0.45, 0.05, 0.62) for x in (-half_x, half_x - 0.16)]
    return [
        (-half_x, half_x, -0.45, 0.45, 0.05, 0.45),
        (-half_x, half_x, -0.45, -0.22, 0.45, 0.88),
        *arms,
    ]


_CHAIR = [*_on_legs(0.22, 0.22, 0.46), (-0.22, 0.22, -0.22, -0.18, 0.46, 0.92)]
_SHELVES = [
    (-0.45, 0.45, -0.16, -0.14, 0.0, 1.8),
    *((x, x + 0.03, -0.16, 0.16, 0.0, 1.8) for x in (-0.45, 0.42)),
    *((-0.45, 0.45, -0.16, 0.16, z, z + 0.03) for z in (0.05, 0.5, 0.95, 1.4, 1.77)),
]
_WALLS = [(0, 0, 0, 5, 0, 2.3), (6, 6, 0, 5, 0, 2.3), (0, 6, 0, 0, 0, 2.3), (0, 6, 5, 5, 0, 2.3)]

# Label, colour, x, y, heading in degrees, and the boxes that make it. Each piece's front is its own +y.
FURNITURE: list[tuple[str, tuple[int, int, int], float, float, float, list]] = [
    ("floor", (200, 176, 140), 0, 0, 0, [(0, 6, 0, 5, 0, 0)]),
    ("wall", _PALE, 0, 0, 0, _WALLS),
    ("sofa", (62, 96, 150), 2.0, 0.52, 0, _upholstered(1.05)),
    ("coffee table", _WOOD, 1.7, 2.15, 0, _on_legs(0.55, 0.3, 0.42)),
    ("floor lamp", (240, 206, 120), 0.55, 0.45, 0,
     [(-0.14, 0.14, -0.14, 0.14, 0, 0.04), (-0.02, 0.02, -0.02, 0.02, 0, 1.3), (-0.17, 0.17, -0.17, 0.17, 1.3, 1.6)]),
    ("armchair", (176, 58, 52), 0.55, 3.1, -90, _upholstered(0.45)),
    ("tv stand", _WOOD, 2.0, 4.72, 180, [(-0.75, 0.75, -0.22, 0.22, 0, 0.5)]),
    ("television", _DARK, 2.0, 4.8, 180, [(-0.55, 0.55, -0.03, 0.03, 0.6, 1.25), (-0.1, 0.1, -0.08, 0.08, 0.51, 0.6)]),
    ("bookshelf", _WOOD, 3.75, 0.22, 0, _SHELVES),
    ("dining table", _WOOD, 5.3, 1.5, 0, _on_legs(0.42, 0.6, 0.75)),
    ("chair", (84, 130, 90), 5.3, 0.62, 0, _CHAIR),
    ("chair", (84, 130, 90), 5.3, 2.38, 180, _CHAIR),
    ("refrigerator", _STEEL, 5.62, 3.75, 90, [(-0.35, 0.35, -0.33, 0.33, 0, 1.8)]),
    ("kitchen counter", _PALE, 5.1, 4.66, 180, [(-0.85, 0.85, -0.3, 0.3, 0, 0.9)]),
    ("plant", (58, 132, 66), 0.45, 4.55, 0, [(-0.1, 0.1, -0.1, 0.1, 0, 0.4), (-0.25, 0.25, -0.25, 0.25, 0.4, 1.1)]),
    ("door", (120, 84, 54), 3.5, 4.95, 0, [(-0.45, 0.45, -0.02, 0.02, 0, 2.05)]),
    ("window", (170, 210, 236), 0.05, 1.8, 90, [(-0.6, 0.6, -0.01, 0.01, 0.9, 2.0)]),
]  # fmt: skip

# Seconds, x, y, heading in degrees, how far the right arm is raised, and how far the person has sat down.
_KEY_FRAMES = np.array([
    (0.0, 3.2, 3.9, -5, 0, 0), (0.6, 3.2, 3.9, -5, 0, 0), (2.4, 4.7, 3.75, 0, 0, 0), (3.2, 4.7, 3.75, 0, 1, 0),
    (4.2, 4.7, 3.75, 0, 1, 0), (4.8, 4.7, 3.75, 0, 0, 0), (5.7, 4.7, 3.75, -125, 0, 0), (8.2, 3.3, 1.65, -130, 0, 0),
    (8.8, 2.85, 1.3, -170, 0, 0), (9.6, 2.2, 1.15, -190, 0, 0), (10.4, 2.2, 1.15, -270, 0, 0),
    (11.8, 2.2, 1.15, -270, 0, 1), (14.0, 2.2, 1.15, -270, 0, 1),
])  # fmt: skip


def demo_scene() -> Scene:
    points, colours, instances = [], [], []
    for instance, (_, colour, x, y, heading_deg, boxes) in enumerate(FURNITURE):
        piece = _surface(boxes) @ turned(np.radians(heading_deg)).T + [x, y, 0]
        points.append(piece)
        colours.append(np.tile(np.array(colour, np.uint8), (len(piece), 1)))
        instances.append(np.full(len(piece), instance, np.int32))
    labels = {instance: row[0] for instance, row in enumerate(FURNITURE)}
    cloud = Cloud(
        np.concatenate(points).astype(np.float32),
        np.concatenate(colours),
        np.concatenate(instances),
        labels,
    )
    return Scene.from_labelled(cloud)


def demo_motion() -> Motion:
    times = np.arange(round(_KEY_FRAMES[-1, 0] * FPS) + 1) / FPS
    x, y, heading_deg, raised, seated = (
        _eased(np.interp(times, _KEY_FRAMES[:, 0], row)) for row in _KEY_FRAMES.T[1:]
    )
    steps = np.hypot(np.gradient(x), np.gradient(y))
    phase, stride = 2 * np.pi * np.cumsum(steps) / _STRIDE_M, np.minimum(steps * FPS / 0.8, 1)

    pose = np.zeros((len(times), 22, 3))
    pose[:, Joint.SPINE1, 0] = 0.55 * np.sin(np.pi * seated)
    for side, sign in (("LEFT", 1), ("RIGHT", -1)):
        swing, lift = sign * stride * np.sin(phase), stride * np.maximum(sign * np.cos(phase), 0)
        pose[:, Joint[f"{side}_HIP"], 0] = -0.42 * swing - 0.25 * lift - 1.5 * seated
        pose[:, Joint[f"{side}_KNEE"], 0] = 0.9 * lift + 1.45 * seated
        pose[:, Joint[f"{side}_COLLAR"], 0] = (
            0.3 * swing - 0.2 * seated - (1.3 * raised if side == "RIGHT" else 0)
        )
        pose[:, Joint[f"{side}_SHOULDER"], 2] = -1.35 * sign
        pose[:, Joint[f"{side}_ELBOW"], 1] = -sign * (0.25 + 0.7 * seated)

    joints = joints_from_smpl(np.zeros((len(times), 3)), pose.reshape(-1, 66))[
        ..., [2, 0, 1]
    ]  # ahead, left, up
    joints -= joints[:, [Joint.PELVIS]]
    joints[..., 0] -= (np.minimum(4 * seated, 1) * joints[:, ANKLES, 0].mean(axis=1))[
        :, None
    ]  # the feet stay put
    joints[..., 2] += 0.02 - joints[:, FEET, 2].min(axis=1, keepdims=True)
    joints = joints @ turned(np.radians(heading_deg)).swapaxes(-1, -2)
    joints[..., :2] += np.stack([x, y], axis=-1)[:, None]
    return Motion(joints, times)


def _surface(boxes: list[Box]) -> Float[np.ndarray, "points 3"]:
    """Points on the outside of the boxes."""
    spans = np.reshape(boxes, (-1, 3, 2))
    faces = []
    for span in spans:
        ticks = [
            np.linspace(low, high, int(np.ceil((high - low) / _SPACING_M)) + 1)
            for low, high in span
        ]
        for axis in range(3):
            faces.append(
                np.stack(np.meshgrid(*ticks[:axis], span[axis], *ticks[axis + 1 :]), -1).reshape(
                    -1, 3
                )
            )
    points = np.unique(np.concatenate(faces).round(4), axis=0)
    inside = (points[:, None] > spans[..., 0] + 1e-3) & (points[:, None] < spans[..., 1] - 1e-3)
    return points[~inside.all(axis=2).any(axis=1)]


def turned(yaw_rad: Float[np.ndarray, "*time"] | float) -> Float[np.ndarray, "*time 3 3"]:
    cos, sin, zero = np.cos(yaw_rad), np.sin(yaw_rad), np.zeros_like(yaw_rad)
    return np.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], axis=-1).reshape(
        *np.shape(yaw_rad), 3, 3
    )


def _eased(values: Float[np.ndarray, " time"]) -> Float[np.ndarray, " time"]:
    window = np.hanning(15)
    return np.convolve(np.pad(values, 7, mode="edge"), window / window.sum(), mode="valid")
