"""The demo's room and person, and plain rooms of boxes."""

from functools import cache
from itertools import pairwise

import numpy as np

from his_gpt_core import Agent, AgentConfig, Cloud, Motion, Scene
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.situation.situation import Situation

room, person = cache(demo_scene), cache(demo_motion)
WALKING_S, AT_THE_FRIDGE_S, SEATED_S = 1.6, 4.0, 14.0


def ids(label, scene=None):
    return [item.id for item in (scene or room()).objects if item.label == label]


def situation_at(time_s):
    return Situation(room(), person().between(None, time_s), recogniser=None)


def agent_at(time_s, scene=None, **config):
    agent = Agent(AgentConfig(**{"mode": "facts", **config}))
    agent.observe_scene(scene or room())
    agent.observe_motion(person().between(None, time_s))
    return agent


def held(time_s, seconds, start_s=0.0, shift=(0, 0, 0), fps=10):
    """The person frozen as they are at `time_s`."""
    joints = person().between(None, time_s).joints[-1] + shift
    return Motion.at_rate(np.tile(joints, (round(seconds * fps), 1, 1)), fps, start_s)


def boxes(*rows):
    """Rows of (label, x0, x1, y0, y1, top), each a solid of points."""
    parts = [
        np.stack(
            np.meshgrid(
                *(np.arange(low, high + 0.01, 0.04) for low, high in ((x0, x1), (y0, y1))),
                np.arange(0, top + 0.01, 0.1),
            ),
            -1,
        ).reshape(-1, 3)
        for _, x0, x1, y0, y1, top in rows
    ]
    instances = np.repeat(np.arange(len(rows)), [len(part) for part in parts])
    return Scene.from_labelled(
        Cloud(np.concatenate(parts), None, instances, dict(enumerate(row[0] for row in rows)))
    )


def rigid(yaw_rad, shift):
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    return np.array(
        [[cos, -sin, 0, shift[0]], [sin, cos, 0, shift[1]], [0, 0, 1, shift[2]], [0, 0, 0, 1]]
    )


def clearance(scene, route):
    """The least distance from a route to anything at body height, by brute force."""
    points = scene.to_cloud().points
    solid = points[(points[:, 2] - scene.floor_z > 0.15) & (points[:, 2] - scene.floor_z < 1.2), :2]
    solid = np.unique(solid.round(2), axis=0)
    path = np.concatenate([np.linspace(a, b, 60) for a, b in pairwise(route)])
    return np.linalg.norm(path[:, None] - solid, axis=-1).min()
