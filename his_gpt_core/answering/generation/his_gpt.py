"""HIS-GPT as a language backend: encode a scene and a motion once, then answer about them."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from his_gpt_core.answering.generation.checkpoints import SHIPPED_HIS_GPT
from his_gpt_core.answering.generation.his_encoders import Encoders
from his_gpt_core.answering.generation.his_features import (
    choose_objects,
    measured_inputs,
    motion_steps,
    released_inputs,
)
from his_gpt_core.formats.datasets.his_release import Release, ReleasedItem
from his_gpt_core.model.his_gpt.config import EncoderSignature
from his_gpt_core.model.his_gpt.inference.model import Prefix, TrainedHisGpt
from his_gpt_core.model.his_gpt.inputs import InputArrays
from his_gpt_core.model.his_gpt.prompt import with_facts, without_subject
from his_gpt_core.model.his_gpt.stored.checkpoint import StoredHisGpt
from his_gpt_core.model.text.encoder import shared_text_encoder
from his_gpt_core.situation.track import steady
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

# The tokens of someone who keeps still are kept.
_STILL_M = 0.12  # No joint strays further.
_SETTLED_S = 1.5  # They had been still for so long when the tokens were made.
_STILL_FOR_S = 10.0  # After this, the tokens are made anew anyway.


def _tells_the_same(seen: Motion | None, motion: Motion | None) -> bool:
    """Whether `motion` is `seen` again, or briefly goes on from it with the person still."""
    if seen is None or motion is None:
        return seen is motion
    if np.array_equal(seen.times, motion.times):
        return np.array_equal(seen.joints, motion.joints, equal_nan=True)
    last = motion.joints[motion.times == seen.end_s]
    if not (
        0 < motion.end_s - seen.end_s <= _STILL_FOR_S
        and np.array_equal(last, seen.joints[-1:], equal_nan=True)
    ):
        return False
    strays_m = np.linalg.norm(motion.between(seen.end_s - _SETTLED_S).joints - last, axis=-1)
    return seen.end_s - seen.start_s >= _SETTLED_S and not (strays_m > _STILL_M).any()


@dataclass(frozen=True, eq=False)
class _Seen:
    """`scene` is weak, so that a map that has been replaced is let go."""

    scene: weakref.ref[Scene] | None
    features: dict[int, np.ndarray]
    motion: Motion | None
    prefix: Prefix


class HisGptBackend:
    """`checkpoint` is a folder that `his-gpt train his-gpt` wrote; by default the shipped one."""

    def __init__(
        self,
        checkpoint: Path | None = None,
        encoders: Encoders | None = None,
        backbone: str | None = None,
    ) -> None:
        folder = checkpoint or SHIPPED_HIS_GPT
        stored = StoredHisGpt.read(folder)
        self.encoders = encoders or Encoders.beside(folder)
        stored.require_encoders(self.encoders.objects.signature, self.encoders.motion.signature)
        if stored.config.name_weight:
            shared_text_encoder()  # Loading it takes memory for a moment, so before the backbone.
        self.model = TrainedHisGpt(stored, backbone)
        self._seen: _Seen | None = None
        self._lock = threading.Lock()

    def generate(
        self,
        scene: Scene | None,
        motion: Motion | None,
        question: str,
        facts: str | None = None,
        history: Sequence[tuple[str, str]] = (),
        max_tokens: int = 64,
    ) -> Iterator[str]:
        """The answer, piece by piece. Without `facts` it comes from the tokens alone."""
        prompt = self.model.prompt(self.prefix(scene, motion), with_facts(question, facts), history)
        yield from without_subject(self.model.generator.text(prompt, max_tokens))

    def prefix(self, scene: Scene | None, motion: Motion | None) -> Prefix:
        """Encode the scene and the motion, unless nothing has happened since the last call."""
        with self._lock:
            seen = self._seen
            reference = None if scene is None else weakref.ref(scene)
            if seen is not None and seen.scene == reference:
                if _tells_the_same(seen.motion, motion):
                    return seen.prefix
                features = seen.features
            elif scene is not None and scene.objects:
                features = dict(zip(scene.by_id, self.encoders.objects.encode(scene), strict=True))
            else:
                features = {}
            prefix = self.model.prefix(self._inputs(scene or Scene(()), features, motion))
            self._seen = _Seen(reference, features, motion, prefix)
            return prefix

    def _inputs(
        self, scene: Scene, features: dict[int, np.ndarray], motion: Motion | None
    ) -> InputArrays:
        config = self.model.config
        encoders = self.encoders
        steps = None
        if motion is not None:
            steps = motion_steps(motion, steady(motion), encoders.motion, config)
        items = choose_objects(scene, steps, config, config.max_objects)
        if config.shuffle_objects:
            items = [items[index] for index in np.random.default_rng(0).permutation(len(items))]
        rows = np.array([features[item.id] for item in items])
        rows = rows.reshape(len(items), encoders.objects.signature.width)
        motion_width = encoders.motion.signature.width
        return measured_inputs(config, items, rows, steps, motion_width, scene.floor_z)


def released_signatures(
    scene_width: int, motion_width: int
) -> tuple[EncoderSignature, EncoderSignature]:
    scene = EncoderSignature("Uni3D, as released", scene_width)
    motion = EncoderSignature("M3GPT, as released", motion_width)
    return scene, motion


class ReleaseBackend:
    """Answers from the authors' released features and tokens, with weights trained on such."""

    def __init__(self, checkpoint: Path, release: Release, backbone: str | None = None) -> None:
        stored = StoredHisGpt.read(checkpoint)
        self.release = release
        self._widths = release.feature_width, release.motion_table.shape[1]
        stored.require_encoders(*released_signatures(*self._widths))
        self.model = TrainedHisGpt(stored, backbone)

    def answer(self, item: ReleasedItem, question: str, max_tokens: int = 128) -> str:
        scene = self.release.scene(item.scene_id) if item.scene_id else None
        motion = self.release.motion(item) if item.motion_id else None
        model = self.model
        prefix = model.prefix(released_inputs(model.config, scene, motion, self._widths))
        return "".join(model.generator.text(model.prompt(prefix, question), max_tokens))
