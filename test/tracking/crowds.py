"""Bodies, and a `People` that notes what it tells its owner."""

import numpy as np

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.tracking.people import People
from his_gpt_core.world.skeleton import Joint


def at(joints, x, y=0.0, size=1.0, degrees=0.0):
    """The body with its pelvis over (x, y), scaled and turned."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    centred = size * (joints - joints[Joint.PELVIS] * [1, 1, 0])
    return centred @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + [x, y, 0]


def _facing_x(joints):
    left = joints[Joint.LEFT_HIP] - joints[Joint.RIGHT_HIP]
    return at(joints, 0, degrees=90 - np.degrees(np.arctan2(left[1], left[0])))


_DEMO = demo_motion()
STANDING = _facing_x(_DEMO.joints[0])
SITTING = _facing_x(_DEMO.between(None, 14).joints[-1])
LYING = at(STANDING[:, [2, 1, 0]] * [-1, 1, 1] + [0, 0, 0.15], 0)


def ticks(start_s, end_s, hz=10):
    return [round(start_s + frame / hz, 6) for frame in range(round((end_s - start_s) * hz))]


class Watched(People):
    def __init__(self, most=16):
        super().__init__(60.0, most, self._store, self._restart)
        self.stored = []
        self.resets = 0

    def _store(self, person):
        self.stored.append((person.id, person.last_seen_s))

    def _restart(self):
        self.resets += 1
        self.clear()

    def show(self, joints, times, tracker_id="ann"):
        """`joints` is a pose, or a function from a time to one."""
        for time_s in times:
            self.observe(joints(time_s) if callable(joints) else joints, time_s, tracker_id)
        return self

    def ids(self):
        return sorted(person.id for person in self.everyone())

    def motion(self, person_id="ann"):
        return self.find(person_id).recent_motion()

    def times(self, person_id="ann"):
        return self.motion(person_id).times.tolist()
