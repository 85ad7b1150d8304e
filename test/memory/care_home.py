"""An agent in the demo's room, motions to show it, and a memory file that holds a known past."""

import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
from homes import SEATED_S, held, ids, person, room

from his_gpt_core import Agent, AgentConfig, Motion, Scene
from his_gpt_core.corpus.motion.going_down import going_down
from his_gpt_core.memory.records import POSTURE, SEEN, Record
from his_gpt_core.memory.store import TIME_ZONE, Store, StoredPerson

HZ = 5
ZONE = "Europe/Paris"
FELL = 'ever(doing("fall"))'
SAT = 'ever(doing("sit"))'
SITTING_S = 'duration(doing("sit"), so_far())'
LANDS_S = 3.0  # into `falling`
_OPEN_FLOOR = (2.9, 3.2, 0)


def paris(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(ZONE)).timestamp()


NOON = paris("2025-06-10 12:00")


def watching(scene=None, **config):
    agent = Agent(AgentConfig(**{"mode": "facts", "time_zone": ZONE, **config}))
    agent.observe_scene(scene or room())
    return agent


def standing(seconds, start_s=0.0, shift=(0, 0, 0)):
    return held(0, seconds, start_s, shift, HZ)


def sitting(seconds, start_s=0.0):
    return held(SEATED_S, seconds, start_s, fps=HZ)


def demo(start_s=0.0, first_s=0.0, last_s=SEATED_S, backwards=False):
    joints = person().between(first_s, last_s).joints[:: 30 // HZ]
    return Motion.at_rate(joints[::-1] if backwards else joints, HZ, start_s)


@cache
def _going_down(name):
    return going_down(name).joints[:: 30 // HZ] + _OPEN_FLOOR


def falling(seconds, start_s=0.0, name="falls forwards"):
    """Stands for 2 s, goes down, and stays as they landed."""
    joints = _going_down(name)
    frames = np.arange(round(seconds * HZ)).clip(max=len(joints) - 1)
    return Motion.at_rate(joints[frames], HZ, start_s)


def play(agent, *bodies, every_s=1.0):
    """Shows pairs of a motion and an id, or a function from time to id. Returns the events."""
    poses = [
        (time_s, who(time_s) if callable(who) else who, joints)
        for motion, who in bodies
        for joints, time_s in zip(motion.joints, motion.times.tolist(), strict=True)
    ]
    events = []
    updated_s = -np.inf
    for time_s, who, joints in sorted(poses, key=lambda pose: pose[0]):
        agent.observe_pose(joints, time_s, who)
        if time_s - updated_s > every_s - 0.01:
            updated_s = time_s
            events += agent.update(time_s)[1]
    return events + agent.update(max(pose[0] for pose in poses))[1]


def kinds(events):
    return [event.kind for event in events if event.kind != "activity"]


def changed_room(**changes):
    """The demo's room, with a function applied to each object for each field that is named."""
    items = [
        replace(item, **{name: change(item) for name, change in changes.items()})
        for item in room().objects
    ]
    return Scene(tuple(items), floor_z=room().floor_z)


def store_sitting(path, key, name, start_s, end_s, person_id=None):
    """Writes into a memory file that someone sat still on the sofa."""
    sofa = (ids("sofa")[0], "sofa", 2.0, 0.44)
    store = Store(path)
    with closing(store.database):
        store.put_setting(TIME_ZONE, ZONE)
        store.put_person(StoredPerson(key, person_id or str(key), name, (), start_s, end_s))
        seen = Record(SEEN, "", start_s, end_s)
        store.add(key, [seen, Record(POSTURE, "sit", start_s, end_s, *sofa)])


def on_disk(path):
    """Every byte of a memory file and its log. Another process reads them, since to close a file
    gives up this one's locks on it."""
    files = sorted(path.parent.glob(f"{path.name}*"))
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout
