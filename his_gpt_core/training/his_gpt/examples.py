"""Episodes, cut at telling moments, encoded and annotated once, and kept on disk a room to a file."""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool, Int
from rich.console import Console
from rich.progress import track as show_progress
from torch import Tensor

from his_gpt_core.answering.generation.his_encoders import Encoders
from his_gpt_core.answering.generation.his_features import (
    choose_objects,
    measured_inputs,
    motion_steps,
)
from his_gpt_core.corpus.motion.augmentation import TrackerFaults
from his_gpt_core.corpus.store import Corpus, Episode
from his_gpt_core.corpus.text.annotations import Annotation, annotate, moment_at, upcoming
from his_gpt_core.corpus.text.written_texts import WrittenTexts
from his_gpt_core.formats.stored.checkpoint_file import Checkpoint, load_checkpoint, save_checkpoint
from his_gpt_core.model.his_gpt.config import HisGptConfig
from his_gpt_core.model.his_gpt.inputs import HisInputs
from his_gpt_core.situation.contact import FLESH, PAPER, contacts
from his_gpt_core.situation.relations import relations
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

_FORMAT = 1
_OBJECT_LIMITS = (
    8,
    10,
    10,
    12,
    12,
    14,
    16,
    24,
    32,
)  # tokens are the cost of a step, so most examples are small
_TRACKED_SHARE = 0.4
_SHAPING = ("frame", "cues", "max_objects", "max_steps", "codes_per_step", "name_weight")


@dataclass(frozen=True, eq=False)
class EncodedExample:
    """`written` is the index of the record of WrittenTexts that it was cut for, if it was."""

    annotation: Annotation
    inputs: HisInputs
    relations: Int[Tensor, "objects steps"]
    contacts: Bool[Tensor, "objects steps 22"]
    written: int | None = None


def _cut_time(episode: Episode, rng: np.random.Generator) -> float:
    """Each thing done is about as likely, however long it lasts. Walks are cut where their goal begins to show."""
    whole = episode.whole
    spans = [span for span in episode.whole_spans if span.end_s > whole.start_s + 1.2]
    if not spans:
        return whole.end_s
    shares = {
        "stand": 0.25,
        "turn": 0.1,
        "other": 0.1,
        "sit down": 0.3,
        "lie down": 0.3,
        "stand up": 0.3,
        "get up": 0.3,
    }
    odds = np.array([shares.get(span.activity, 1.0) for span in spans])
    span = spans[rng.choice(len(spans), p=odds / odds.sum())]
    time_s = span.start_s + span.duration_s * rng.uniform(
        0.35, 0.95 if span.activity == "walk" else 1.0
    )
    return float(np.clip(time_s, whole.start_s + 1.0, whole.end_s))


@dataclass(frozen=True)
class ExampleEncoder:
    config: HisGptConfig
    encoders: Encoders

    def example(
        self,
        episode: Episode,
        features: Mapping[int, np.ndarray],
        motion: Motion,
        limit: int,
        written: int | None = None,
    ) -> EncodedExample:
        scene, spans, config = episode.scene, episode.whole_spans, self.config
        situation = Situation(scene, motion, recogniser=None)
        steps = motion_steps(motion, situation.track, self.encoders.motion, config)
        moments = [
            upcoming(spans, situation.now_s),
            *(moment_at(spans, time_s) for time_s in steps.times),
        ]
        used = {
            object_id
            for moment in moments
            if moment
            for object_id in (moment.object_id, moment.support_id)
        }
        items = choose_objects(scene, steps, config, limit, used)
        rows = np.array([features[item.id] for item in items]).reshape(
            -1, self.encoders.objects.signature.width
        )
        listed = Scene(tuple(items), floor_z=scene.floor_z)
        return EncodedExample(
            annotate(situation, items, spans, steps.times),
            measured_inputs(
                config, items, rows, steps, self.encoders.motion.signature.width, scene.floor_z
            ),
            torch.from_numpy(relations(listed, steps.joints).T.astype(np.int8)),
            torch.from_numpy(
                contacts(listed, steps.joints, FLESH if config.cues else PAPER)
            ).transpose(0, 1),
            written,
        )

    def of_room(
        self,
        episodes: Sequence[Episode],
        cuts: int,
        texts: Sequence[WrittenTexts],
        rng: np.random.Generator,
    ) -> Iterator[EncodedExample]:
        if not episodes:
            return
        scene, most = episodes[0].scene, self.config.max_objects
        features = dict(zip(scene.by_id, self.encoders.objects.encode(scene), strict=True))
        for episode in episodes:
            for _ in range(cuts):
                end_s = _cut_time(episode, rng)
                motion = episode.whole.between(end_s - rng.uniform(2.5, 13), end_s)
                if rng.random() < _TRACKED_SHARE:
                    tracked = TrackerFaults.random(rng).track(motion.joints, rng)
                    motion = Motion(tracked.joints, tracked.times + motion.start_s)
                limit = min(int(rng.choice(_OBJECT_LIMITS)), most) if self.config.cues else most
                try:
                    yield self.example(episode, features, motion, limit)
                except HisError as error:
                    if error.code != ErrorCode.NO_PERSON:  # the simulated tracker saw nobody
                        raise
            for index, text in enumerate(texts):
                if text.episode == episode.name:
                    end_s = episode.motion.end_s if text.end_s is None else text.end_s
                    yield self.example(
                        episode, features, episode.whole.between(None, end_s), most, index
                    )


def _save(examples: Sequence[EncodedExample], path: Path) -> None:
    tensors = {}
    for index, example in enumerate(examples):
        parts = vars(example.inputs) | {
            "relations": example.relations,
            "contacts": example.contacts,
        }
        for name, tensor in parts.items():
            tensors[f"{index}/{name}"] = (
                tensor.half() if tensor.is_floating_point() else tensor
            ).contiguous()
    rows = [
        {"annotation": asdict(example.annotation), "written": example.written}
        for example in examples
    ]
    save_checkpoint(Checkpoint(tensors, {"examples": rows}), path)


def _load(path: Path) -> Iterator[EncodedExample]:
    stored = load_checkpoint(path)
    for index, row in enumerate(stored.record["examples"]):
        inputs = HisInputs(
            **{field.name: stored.tensors[f"{index}/{field.name}"] for field in fields(HisInputs)}
        )
        related, touching = (
            stored.tensors[f"{index}/{name}"] for name in ("relations", "contacts")
        )
        yield EncodedExample(
            Annotation.from_json(row["annotation"]), inputs, related, touching, row["written"]
        )


def prepare_examples(
    corpus: Corpus,
    split: str,
    maker: ExampleEncoder,
    cache: Path,
    cuts: int,
    texts: Sequence[WrittenTexts] = (),
    most_rooms: int | None = None,
) -> list[EncodedExample]:
    """A room that is already in `cache`, from the same data, settings and encoders, is not encoded again."""
    rooms = corpus.rooms(split)[:most_rooms]
    encoders = (maker.encoders.objects.signature, maker.encoders.motion.signature)
    recipe = repr((_FORMAT, [getattr(maker.config, name) for name in _SHAPING], encoders, cuts))
    recipe += json.dumps([(text.episode, text.end_s) for text in texts])
    paths = {}
    for room in rooms:
        episodes_file = corpus.scene_path(split, room).with_suffix(".npz")
        digest = hashlib.sha256(recipe.encode() + episodes_file.read_bytes()).hexdigest()[:16]
        paths[room] = cache / split / f"{room}-{digest}.safetensors"
    # Each process starts at another room, and skips what the others have finished.
    first = len(rooms) * int(os.environ.get("RANK", "0")) // int(os.environ.get("WORLD_SIZE", "1"))
    for room in show_progress(
        rooms[first:] + rooms[:first], f"encoding {split}", console=Console(stderr=True)
    ):
        if not paths[room].exists():
            rng = np.random.default_rng(zlib.crc32(f"{split}/{room}".encode()))
            _save(
                list(maker.of_room(corpus.episodes_in(split, room), cuts, texts, rng)), paths[room]
            )
    examples = [example for room in rooms for example in _load(paths[room])]
    if not examples:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{corpus.folder} has no {split} episodes: build it with `his-gpt corpus`",
        )
    return examples
