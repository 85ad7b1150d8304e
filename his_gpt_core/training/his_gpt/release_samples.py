"""Lessons from the authors' released annotations, features and tokens. None of our encoders runs."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from his_gpt_core.answering.generation.his_features import released_inputs, released_rows
from his_gpt_core.corpus.text.questions import Exchange
from his_gpt_core.corpus.text.wordings.vocabulary import VERBS
from his_gpt_core.formats.datasets.his_release import (
    Release,
    ReleasedItem,
    ReleasedMotion,
    ReleasedScene,
    read_items,
)
from his_gpt_core.model.his_gpt.classes import HisGptClasses
from his_gpt_core.model.his_gpt.config import HisGptConfig
from his_gpt_core.situation.contact import PAPER
from his_gpt_core.situation.relations import relations
from his_gpt_core.training.his_gpt.samples import InteractionLabels, Lesson, interaction_labels
from his_gpt_core.world.activities import ACTIVITIES
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import JOINT_COUNT, Joint

# folder: how the name of its scenes' features starts, and where each kind of text is
_DATASETS = {
    "humanise": ("scannet", {"joint": "qas_pt_v1", "questions": "qas_train_v1"}),
    "trumans": ("trumans", {"joint": "qas_pt_v1", "questions": "qas_train_v1"}),
    "sceneverse": ("scannet", {"scene": "."}),
    "motionx": ("scannet", {"motion": "."}),
}
_HELD_OUT_EVERY = 100
_BOX = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 7)] * 2, [-0.5, 0.5]), axis=-1).reshape(-1, 3)
_VERB_PATTERNS = {
    activity: re.compile(rf"\b({'|'.join(verbs[0].split()[0].split('/'))})s?\b")
    for activity, verbs in VERBS.items()
    if activity in ACTIVITIES and activity != "other"
}


def activity_named_in(caption: str) -> str:
    """The last activity that a caption names, which is usually what the walking leads up to."""
    text = caption.lower()
    if re.search(r"\b(stands?|standing|stood|gets?) up\b", text):
        return "stand up"
    found = [
        (match.start(), name)
        for name, pattern in _VERB_PATTERNS.items()
        for match in pattern.finditer(text)
    ]
    return max(found, key=lambda hit: hit[0], default=(0, "other"))[1]


def _stand_in_joints(trajectory: np.ndarray) -> np.ndarray:
    """A pelvis and two hips that face the way of travel."""
    steps = np.gradient(trajectory, axis=0) if len(trajectory) > 1 else np.zeros_like(trajectory)
    angles = np.arctan2(steps[:, 1], steps[:, 0])
    leftward = 0.1 * np.column_stack([-np.sin(angles), np.cos(angles), np.zeros(len(angles))])
    joints = np.full((len(trajectory), JOINT_COUNT, 3), np.nan)
    joints[:, Joint.PELVIS], joints[:, Joint.HEAD] = trajectory, trajectory + np.array([0, 0, 1.0])
    joints[:, Joint.LEFT_HIP], joints[:, Joint.RIGHT_HIP] = (
        trajectory + leftward,
        trajectory - leftward,
    )
    return joints


def box_labels(
    scene: ReleasedScene,
    motion: ReleasedMotion,
    rows: np.ndarray,
    caption: str,
    classes: HisGptClasses,
    rng: random.Random,
) -> InteractionLabels:
    """AInt's labels from the objects' boxes. Contacts count only where the trajectory's file holds all the joints."""
    joints = (_stand_in_joints(motion.trajectory) if motion.joints is None else motion.joints)[rows]
    boxes = zip(scene.labels, scene.centres, scene.sizes, strict=True)
    room = Scene(
        tuple(
            SceneObject(i, label, centre + _BOX * size)
            for i, (label, centre, size) in enumerate(boxes)
        )
    )
    outside = np.abs(joints - scene.centres[:, None, None]) - scene.sizes[:, None, None] / 2
    touching = torch.from_numpy(
        np.linalg.norm(outside.clip(min=0), axis=-1) < np.array(PAPER.radii_m)
    )
    related = torch.from_numpy(relations(room, joints).T)
    contacts = None if motion.joints is None else touching
    return interaction_labels(
        activity_named_in(caption), related, contacts, scene.labels, classes, rng
    )


@dataclass(frozen=True)
class ReleaseLessons:
    config: HisGptConfig
    classes: HisGptClasses
    records: Mapping[str, Sequence[tuple[Release, ReleasedItem]]]
    widths: tuple[int, int]

    @classmethod
    def open(
        cls, folder: Path, config: HisGptConfig, classes: HisGptClasses, kinds: Sequence[str]
    ) -> tuple[ReleaseLessons, ReleaseLessons]:
        """For training, and every hundredth record for validation."""
        if config.cues:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                "the release has no points for the cue reader: use `his-gpt train his-gpt-paper`",
            )
        records: dict[str, list[tuple[Release, ReleasedItem]]] = defaultdict(list)
        for name, (scenes, places) in _DATASETS.items():
            release = Release(folder / name, scenes)
            for kind, place in places.items():
                if kind in kinds and (release.folder / place).is_dir():
                    records[kind] += [
                        (release, item) for item in read_items(release.folder / place)
                    ]
        for kind in kinds:
            if not records[kind]:
                places_sought = [
                    str(Path(name, at[kind])) for name, (_, at) in _DATASETS.items() if kind in at
                ]
                raise HisError(
                    ErrorCode.BAD_FILE,
                    f"{folder} has no {kind} texts in {' or '.join(places_sought)}",
                )
        first = records[kinds[0]][0][0]
        widths = first.feature_width, first.motion_table.shape[1]
        last = _HELD_OUT_EVERY - 1
        kept = {
            kind: [r for i, r in enumerate(rows) if i % _HELD_OUT_EVERY != last]
            for kind, rows in records.items()
        }
        held = {kind: rows[last::_HELD_OUT_EVERY] or rows for kind, rows in records.items()}
        return cls(config, classes, kept, widths), cls(config, classes, held, widths)

    def draw(self, kind: str, count: int, rng: random.Random) -> Lesson:
        release, item = rng.choice(self.records[kind])
        scene = None if kind == "motion" else release.scene(item.scene_id)
        motion = (
            None
            if kind == "scene"
            else release.motion(replace(item, scene_id=item.scene_id if scene else ""))
        )
        if scene:
            order = list(range(len(scene.labels)))[: self.config.max_objects]
            if self.config.shuffle_objects:
                rng.shuffle(order)
            labels = tuple(scene.labels[index] for index in order)
            scene = ReleasedScene(
                scene.features[order], scene.centres[order], scene.sizes[order], labels
            )
        exchanges = [
            Exchange(item.task, *pair) for pair in rng.sample(item.qa, min(count, len(item.qa)))
        ]
        lesson = Lesson(
            released_inputs(self.config, scene, motion, self.widths), exchanges=exchanges
        )
        if kind != "joint" or not (scene and motion):
            return lesson
        rows = released_rows(motion, self.config)
        return replace(
            lesson, interactions=box_labels(scene, motion, rows, item.qa[0][1], self.classes, rng)
        )
