"""Who is who, when ids keep changing: `python -m his_gpt_core.evaluation.identity LIBRARY`.

Two people share a small room for a minute. Each does one clip after another, and a simulated
tracker gives each a new id every 5 s.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tyro
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from his_gpt_core.formats.motion.library import FPS, Clip, read_library
from his_gpt_core.tracking.people import People
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.skeleton import Joint, facing

RATES_HZ = (5, 10, 15, 30)
_EPISODE_S = 60
_ID_LASTS_S = 5.0
_NOISE_M = 0.03
_LONGEST_DROP_S = 0.7  # Each new id comes after a gap of up to this.
_SIZE_SHARE = 0.03  # Each body is scaled by up to this much, either way.
_LONGEST_CLIP_S = 8.0
_WALKING_SHARE = 0.5  # Of the clips, so that paths cross often.
_BLEND_S = 0.7  # One clip's last pose fades into the next clip over this long.
_START_M = 1.0  # People start within this of the room's centre, along each axis.
_NEAREST_M = 0.3  # Pelvises come no nearer, since bodies are solid.
_CLOSE_M = 1.0
_MOST_TRIES = 1000
_MOST_PEOPLE = 16

Joints = Float[np.ndarray, "time 22 3"]


@dataclass(frozen=True, eq=False)
class _TrackedPose:
    time_s: float
    body: int
    tracker_id: str
    joints: Float[np.ndarray, "22 3"]


@dataclass(frozen=True)
class IdentityScore:
    """Shares of the observed time.

    Attributes:
        right: Given to the person that the body was first known as.
        wrong: Given to a person who began as the other body.
        split: Given to an extra person, or to nobody.
        close: With the two within a metre of each other.
    """

    right: float
    wrong: float
    split: float
    close: float


def identity_score(
    clips: Sequence[Clip], rate_hz: int, episodes: int, seed: int = 0
) -> IdentityScore:
    """In half of the episodes both ids change at the same moment."""
    rng = np.random.default_rng([seed, rate_hz])
    outcomes: Counter[str] = Counter()
    close_shares = []
    for episode in range(episodes):
        bodies = _two_people(clips, rng)
        close_shares.append(np.mean(_apart_m(*bodies) < _CLOSE_M))
        phases_s = (0.0, rng.uniform(0, _ID_LASTS_S - 2 * _LONGEST_DROP_S) * (episode % 2))
        poses = [
            pose
            for body, joints in enumerate(bodies)
            for pose in _tracked(joints, body, rate_hz, phases_s[body], rng)
        ]
        shuffled = [poses[index] for index in rng.permutation(len(poses))]
        outcomes += _outcomes(sorted(shuffled, key=lambda pose: pose.time_s))
    right, wrong, split = (outcomes[key] / outcomes.total() for key in ("right", "wrong", "split"))
    return IdentityScore(right, wrong, split, float(np.mean(close_shares)))


def _outcomes(poses: list[_TrackedPose]) -> Counter[str]:
    """Judged by the poses that each person holds in the end."""
    people = People(2 * _EPISODE_S, _MOST_PEOPLE, lambda person: None, lambda: None)
    for pose in poses:
        people.observe(pose.joints, pose.time_s, pose.tracker_id)
    # A pose is known by its noisy pelvis, which no flip changes.
    body_of = {pose.joints[Joint.PELVIS].tobytes(): pose.body for pose in poses}
    outcomes: Counter[str] = Counter()
    known_as: dict[int, Person] = {}
    for person in sorted(people.everyone(), key=lambda person: person.first_seen_s):
        pelvises = person.recent_motion().joints[:, Joint.PELVIS]
        bodies = [body_of[pelvis.tobytes()] for pelvis in pelvises]
        own_count = bodies.count(bodies[0])
        if known_as.setdefault(bodies[0], person) is person:
            outcomes["right"] += own_count
        outcomes["wrong"] += len(bodies) - own_count
    outcomes["split"] = len(poses) - outcomes.total()
    return outcomes


def _tracked(
    joints: Joints, body: int, rate_hz: int, phase_s: float, rng: np.random.Generator
) -> Iterator[_TrackedPose]:
    drops_s = rng.uniform(0, _LONGEST_DROP_S, size=int(_EPISODE_S / _ID_LASTS_S) + 2)
    for frame in range(0, len(joints), round(FPS / rate_hz)):
        time_s = frame / FPS
        change, since_s = divmod(time_s + phase_s, _ID_LASTS_S)
        if change == 0 or since_s >= drops_s[int(change)]:
            noisy = joints[frame] + rng.normal(0, _NOISE_M, joints[frame].shape)
            yield _TrackedPose(time_s, body, f"{body}.{change:.0f}", noisy)


def _two_people(clips: Sequence[Clip], rng: np.random.Generator) -> tuple[Joints, Joints]:
    """A minute of each, the second moved about until it never passes through the first."""
    while True:
        first = _minute(clips, rng)
        second = _minute(clips, rng)
        for _ in range(_MOST_TRIES):
            shift = np.append(rng.uniform(-_START_M, _START_M, 2), 0)
            pelvis = second[:, :1] + shift
            if _apart_m(first, pelvis).min() >= _NEAREST_M:
                return first, second + shift


def _minute(clips: Sequence[Clip], rng: np.random.Generator) -> Joints:
    """One actor's clips in a row, each turned so that it leads towards the room's centre."""
    walks = [clip for clip in clips if clip.spans_of("walk")] or clips
    actor = walks[int(rng.integers(len(walks)))].actor
    own = [clip for clip in clips if clip.actor == actor]
    own_walks = [clip for clip in walks if clip.actor == actor]
    joints = _excerpt(own, rng)
    joints = joints - joints[0, Joint.PELVIS] * [1, 1, 0]
    while len(joints) < _EPISODE_S * FPS:
        following = _excerpt(own_walks if rng.random() < _WALKING_SHARE else own, rng)
        joints = np.concatenate([joints, _continued(joints[-1], following)])
    return joints[: int(_EPISODE_S * FPS)] * (1 + rng.uniform(-_SIZE_SHARE, _SIZE_SHARE))


def _excerpt(clips: Sequence[Clip], rng: np.random.Generator) -> Joints:
    clip = clips[int(rng.integers(len(clips)))]
    start_s = rng.uniform(0, max(clip.seconds - _LONGEST_CLIP_S, 0))
    return clip.cut(start_s, start_s + _LONGEST_CLIP_S).joints.astype(float)


def _continued(last: Float[np.ndarray, "22 3"], joints: Joints) -> Joints:
    """A clip that starts from the pose `last`, and turns from its heading to the room's centre."""
    place = last[Joint.PELVIS] * [1, 1, 0]
    joints = joints - joints[0, Joint.PELVIS] * [1, 1, 0]
    path = joints[:, :1] * [1, 1, 0]
    start_rad = _bearing(facing(last)) - _bearing(facing(joints[0]))
    end_rad = _bearing(-place) - _bearing(path[-1, 0])
    turn_rad = (end_rad - start_rad + np.pi) % (2 * np.pi) - np.pi
    faded = np.minimum(np.arange(len(joints)) / (_BLEND_S * FPS), 1)
    turns = Rotation.from_rotvec(np.outer(start_rad + faded * turn_rad, [0, 0, 1])).as_matrix()
    steps = np.einsum("tij,tkj->tki", turns, np.diff(path, axis=0, prepend=path[:1]))
    postures = joints - path
    leftover = (last - place) @ turns[0] - postures[0]
    postures = postures + (1 - faded)[:, None, None] * leftover
    return place + steps.cumsum(axis=0) + np.einsum("tij,tkj->tki", turns, postures)


def _bearing(direction: np.ndarray) -> float:
    return float(np.arctan2(direction[1], direction[0]))


def _apart_m(first: np.ndarray, second: np.ndarray) -> Float[np.ndarray, " time"]:
    return np.linalg.norm(first[:, Joint.PELVIS, :2] - second[:, Joint.PELVIS, :2], axis=1)


def main(library: Path, /, split: str = "test", episodes: int = 40, seed: int = 0) -> None:
    """Print the shares of observed time that go to the right person, at each rate of poses.

    Args:
        library: A motion library's folder.
        split: Whose clips to use: train, validation or test.
        episodes: How many minutes to simulate at each rate.
        seed: Of the simulation.
    """
    clips = read_library(library, [split])
    for rate_hz in RATES_HZ:
        score = identity_score(clips, rate_hz, episodes, seed)
        print(
            f"{rate_hz:2} Hz: right {score.right:.1%}, wrong {score.wrong:.1%}, "
            f"split {score.split:.1%}; within a metre {score.close:.0%} of the time"
        )


if __name__ == "__main__":
    tyro.cli(main)
