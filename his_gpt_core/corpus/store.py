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

_MM_PER_M = 1000
_SHORTEST_REMAINDER_S = 0.02  # A span with no more than this left is over.
_UNDER_WAY_WITHIN_S = 0.05  # A span that starts this soon has as good as begun.


def _goal_id(future_spans: list[Span], now_s: float) -> int:
    """The first object of these spans that the person is not using already."""
    under_way = [span for span in future_spans if span.start_s <= now_s + _UNDER_WAY_WITHIN_S]
    in_use = {span.object_id for span in under_way if span.activity != "walk"}
    for span in future_spans:
        if span.object_id != NO_OBJECT and span.object_id not in in_use:
            return span.object_id
    return NO_OBJECT


@dataclass(frozen=True, eq=False)
class Episode:
    """One person in one room, from time 0, and what is truly so.

    Attributes:
        motion: What has been seen so far.
        spans: What is done in `motion`. A `walk` span's object is where the walk leads.
        goal_id: The next object that the person uses.
        future: What follows `motion`, on the same clock.
        future_spans: What is done in `future`. A span that is under way is here whole.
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
        """The episode that has been seen up to `now_s`, with the rest of `whole` as its future.

        Args:
            names: Any of `name`, `room` and `description`.
        """
        seen = whole.between(None, now_s)
        now_s = seen.end_s
        future = None
        if len(seen) < len(whole):
            future = Motion(whole.joints[len(seen) :], whole.times[len(seen) :])
        unfinished = [span for span in spans if span.end_s > now_s + _SHORTEST_REMAINDER_S]
        future_spans = sorted(unfinished, key=lambda span: span.start_s)
        return cls(
            scene=scene,
            motion=seen,
            spans=list(clipped(spans, 0, now_s)),
            goal_id=_goal_id(future_spans, now_s),
            future=future,
            future_spans=future_spans,
            **names,
        )

    @cached_property
    def whole(self) -> Motion:
        """`motion` and then `future`."""
        if self.future is None:
            return self.motion
        joints = np.concatenate([self.motion.joints, self.future.joints])
        times = np.concatenate([self.motion.times, self.future.times])
        return Motion(joints, times)

    @cached_property
    def whole_spans(self) -> list[Span]:
        """Everything that is done, each span uncut."""
        unfinished = {(span.activity, span.start_s) for span in self.future_spans}
        finished = [span for span in self.spans if (span.activity, span.start_s) not in unfinished]
        return finished + self.future_spans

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
    """A folder that `his-gpt corpus` built.

    `rooms/<split>/<room>.hismap` is a room, and the `.npz` beside it holds that room's episodes.
    """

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
        """Starts a corpus in `folder`, with a manifest of the settings that build it."""
        record = {"format_version": FORMAT_VERSION, **settings}
        write_atomically(folder / "corpus.json", json.dumps(record, indent=2).encode())
        return cls(folder)

    @property
    def library_folder(self) -> Path:
        return self.folder / "library"

    def clips(self, split: str, share_alike: bool = False) -> list[Clip]:
        """The library's clips of one split.

        Share-alike terms pass to whatever is trained on a clip. So outside `test`, such clips are
        left out unless `share_alike` asks for them.
        """
        clips = read_library(self.library_folder, [split])
        if share_alike or split == "test":
            return clips
        return [clip for clip in clips if not clip.is_share_alike]

    def rooms(self, split: str) -> list[str]:
        """The rooms that are finished."""
        require_choice("split", split, SPLITS)
        return sorted(path.stem for path in (self.folder / "rooms" / split).glob("*.npz"))

    def scene_path(self, split: str, room: str) -> Path:
        return self.folder / "rooms" / split / f"{room}.hismap"

    def _episodes_path(self, split: str, room: str) -> Path:
        return self.scene_path(split, room).with_suffix(".npz")

    def scene(self, split: str, room: str) -> Scene:
        """A room's scan. The last few are cached."""
        return self._scene(self.scene_path(split, room))

    def episodes(self, split: str) -> Iterator[Episode]:
        """Room by room. The episodes of one room share one `Scene` object."""
        for room in self.rooms(split):
            yield from self.episodes_in(split, room)

    def episodes_in(self, split: str, room: str) -> list[Episode]:
        """The episodes of one room."""
        scene = self.scene(split, room)
        arrays = read_arrays(self._episodes_path(split, room))
        episodes = []
        for index, row in enumerate(json.loads(arrays["episodes"].item())):
            joints = np.cumsum(arrays[f"steps_mm_{index}"], axis=0) / _MM_PER_M
            whole = Motion.at_rate(joints, FPS)
            spans = [parse_span(segment) for segment in row["segments"]]
            names = {"name": row["name"], "room": room, "description": row["description"]}
            episodes.append(Episode.split_at(scene, whole, spans, row["now"], **names))
        return episodes

    def add_room(
        self, split: str, room: str, scene: Scene, performances: list[Performance]
    ) -> None:
        """Writes a room, and its episodes last, so that a room which has them is whole.

        Joints are delta-encoded, in whole millimetres.
        """
        save_scene(scene, self.scene_path(split, room))
        arrays: dict[str, Any] = {}
        rows = []
        for index, performance in enumerate(performances):
            clip = performance.clip
            joints_mm = np.rint(clip.joints * _MM_PER_M)
            arrays[f"steps_mm_{index}"] = np.diff(joints_mm, axis=0, prepend=0).astype(np.int32)
            row = {
                "name": clip.name,
                "description": clip.description,
                "now": performance.now_s,
                "segments": [span_row(span) for span in clip.spans],
            }
            rows.append(row)
        stream = io.BytesIO()
        np.savez_compressed(stream, episodes=json.dumps(rows), **arrays)
        write_atomically(self._episodes_path(split, room), stream.getvalue())
