"""A corpus on disk: its motion library, its rooms, and the episodes played in them."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from his_gpt_core.formats.array_file import read_arrays
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.motion.library import (
    FPS,
    SPLITS,
    Clip,
    clipped,
    parse_span,
    read_library,
    span_row,
)
from his_gpt_core.formats.stored.saved_map import load_scene, save_scene
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import NO_OBJECT, Scene

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Episode:
    """One person in one room, from time 0, and what is truly so.

    `future` is what follows `motion`, on the same clock, and `future_spans` is what is done in it. `goal_id` is the
    next object that the person uses. A `walk` span's object is where the walk leads.
    """

    scene: Scene
    motion: Motion
    spans: list[Span]
    goal_id: int
    future: Motion | None
    future_spans: list[Span]
    name: str = ""
    room: str = ""
    description: str = ""

    @classmethod
    def split_at(
        cls, scene: Scene, whole: Motion, spans: list[Span], now_s: float, **names: str
    ) -> Episode:
        seen = whole.between(None, now_s)
        now_s = seen.end_s
        future = (
            Motion(whole.joints[len(seen) :], whole.times[len(seen) :])
            if len(seen) < len(whole)
            else None
        )
        ahead = sorted(
            (span for span in spans if span.end_s > now_s + 0.02), key=lambda span: span.start_s
        )
        in_use = {
            span.object_id
            for span in ahead
            if span.start_s <= now_s + 0.05 and span.activity != "walk"
        }
        goals = [span.object_id for span in ahead if span.object_id not in {NO_OBJECT, *in_use}]
        return cls(
            scene,
            seen,
            list(clipped(spans, 0, now_s)),
            goals[0] if goals else NO_OBJECT,
            future,
            ahead,
            **names,
        )

    @cached_property
    def whole(self) -> Motion:
        if self.future is None:
            return self.motion
        parts = (self.motion, self.future)
        return Motion(
            np.concatenate([part.joints for part in parts]),
            np.concatenate([part.times for part in parts]),
        )

    @cached_property
    def whole_spans(self) -> list[Span]:
        """Everything that is done, each span uncut."""
        unfinished = {(span.activity, span.start_s) for span in self.future_spans}
        return [
            span for span in self.spans if (span.activity, span.start_s) not in unfinished
        ] + self.future_spans

    def at(self, now_s: float) -> Episode:
        """The same episode, seen up to another moment."""
        names = {"name": self.name, "room": self.room, "description": self.description}
        return Episode.split_at(self.scene, self.whole, self.whole_spans, now_s, **names)


@dataclass(frozen=True, eq=False)
class Performance:
    """An episode as it is stored: a clip in a room's frame, seen up to `now_s`."""

    clip: Clip
    now_s: float


class Corpus:
    """`rooms/<split>/<room>.hismap` is a room, and the `.npz` beside it holds that room's episodes."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        manifest = self.folder / "corpus.json"
        if not manifest.is_file():
            raise HisError(
                ErrorCode.BAD_FILE,
                f"there is no corpus in {folder}: build one with `his-gpt corpus`",
            )
        try:
            self.settings: dict[str, Any] = json.loads(manifest.read_bytes())
            version = int(self.settings.pop("format_version"))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise HisError(ErrorCode.BAD_FILE, f"{manifest} is damaged: {error!r}") from error
        if version > FORMAT_VERSION:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"{folder} has format {version}, and this release reads up to {FORMAT_VERSION}",
            )
        self._scene = lru_cache(maxsize=4)(load_scene)

    @classmethod
    def create(cls, folder: Path, settings: dict[str, Any]) -> Corpus:
        record = {"format_version": FORMAT_VERSION, **settings}
        write_atomically(folder / "corpus.json", json.dumps(record, indent=2).encode())
        return cls(folder)

    @property
    def library_folder(self) -> Path:
        return self.folder / "library"

    def clips(self, split: str, share_alike: bool = False) -> list[Clip]:
        """Share-alike terms pass to whatever is trained on a clip, so such clips are left out unless asked for."""
        clips = read_library(self.library_folder, [split])
        return [clip for clip in clips if share_alike or split == "test" or not clip.is_share_alike]

    def rooms(self, split: str) -> list[str]:
        """The rooms that are finished."""
        require_choice("split", split, SPLITS)
        return sorted(path.stem for path in (self.folder / "rooms" / split).glob("*.npz"))

    def scene_path(self, split: str, room: str) -> Path:
        return self.folder / "rooms" / split / f"{room}.hismap"

    def scene(self, split: str, room: str) -> Scene:
        return self._scene(self.scene_path(split, room))

    def episodes(self, split: str) -> Iterator[Episode]:
        """Room by room. The episodes of one room share one `Scene` object."""
        for room in self.rooms(split):
            yield from self.episodes_in(split, room)

    def episodes_in(self, split: str, room: str) -> list[Episode]:
        scene, arrays = (
            self.scene(split, room),
            read_arrays(self.scene_path(split, room).with_suffix(".npz")),
        )
        episodes = []
        for index, row in enumerate(json.loads(arrays["episodes"].item())):
            joints = np.cumsum(arrays[f"steps_mm_{index}"], axis=0) / 1000
            spans = [parse_span(segment) for segment in row["segments"]]
            names = {"name": row["name"], "room": room, "description": row["description"]}
            episodes.append(
                Episode.split_at(scene, Motion.at_rate(joints, FPS), spans, row["now"], **names)
            )
        return episodes

    def add_room(
        self, split: str, room: str, scene: Scene, performances: list[Performance]
    ) -> None:
        """The episodes are written last, so a room that has them is whole."""
        save_scene(scene, self.scene_path(split, room))
        arrays: dict[str, Any] = {}
        rows = []
        for index, performance in enumerate(performances):
            clip = performance.clip
            arrays[f"steps_mm_{index}"] = np.diff(
                np.rint(clip.joints * 1000), axis=0, prepend=0
            ).astype(np.int32)
            rows.append(
                {"name": clip.name, "description": clip.description, "now": performance.now_s}
                | {"segments": [span_row(span) for span in clip.spans]}
            )
        stream = io.BytesIO()
        np.savez_compressed(stream, episodes=json.dumps(rows), **arrays)
        write_atomically(self.scene_path(split, room).with_suffix(".npz"), stream.getvalue())
