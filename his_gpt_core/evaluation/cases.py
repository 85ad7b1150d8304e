"""A benchmark's questions, from our own form or from HIS-Bench's."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from his_gpt_core.evaluation.recordings import Reading
from his_gpt_core.evaluation.tasks import task_named
from his_gpt_core.formats.datasets.captures import Capture, Recording
from his_gpt_core.formats.datasets.his_release import ReleasedItem, read_items
from his_gpt_core.formats.json_lines import read_records
from his_gpt_core.formats.question_file import Question, read_questions
from his_gpt_core.perception.scene_builder import build_scene
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

_GIMO_ID_FPS = 25  # the authors' scripts name GIMO's stretches in frames at this rate


@dataclass(frozen=True)
class Case:
    id: str
    task: str
    question: str
    reference: str
    recording: Callable[[], tuple[Scene, Motion]]
    released: ReleasedItem | None = None


def own_cases(path: Path, reading: Reading) -> list[Case]:
    """A question's `task` and `reference` stand on its own line, or under its id in a `key.jsonl` beside the file."""
    key_path, (scene_at, motion_at) = path.with_name("key.jsonl"), reading.remembering()
    key = dict(read_records(key_path, lambda row: (row["id"], row))) if key_path.is_file() else {}

    def recording(question: Question) -> tuple[Scene, Motion]:
        return scene_at(question.scene), motion_at(question.motion).between(
            question.start, question.end
        )

    cases = []
    for question in read_questions(path):
        row = key.get(question.id, {})
        reference = question.reference or row.get("reference")
        if not reference:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"{path}: question {question.id!r} has no `reference` to be graded against",
            )
        text = reference["answer"] if isinstance(reference, dict) else reference
        task = task_named(question.task or row.get("task", ""))
        cases.append(
            Case(str(question.id), task, question.question, text, partial(recording, question))
        )
    return cases


def released_cases(folder: Path, captures: list[Capture]) -> list[Case]:
    """HIS-Bench holds no poses: they come, with their rooms, from the `captures` of PROX and GIMO."""

    @lru_cache(maxsize=2)
    def room(capture: Capture) -> tuple[Scene, list[Recording]]:
        cloud, recordings = capture.read()
        return build_scene(cloud), recordings

    def recording(item: ReleasedItem) -> tuple[Scene, Motion]:
        source, *parts, stretch = item.motion_id.split("#")
        name = "-".join([source.lower(), *parts])
        for capture in captures:
            if name.startswith((f"{capture.name}_", f"{capture.name}-")):
                scene, recordings = room(capture)
                found = [each for each in recordings if f"{each.name}-".startswith(f"{name}-")]
                if len(found) == 1:
                    rate = 1 if "." in stretch else _GIMO_ID_FPS
                    start_s, end_s = (float(edge) / rate for edge in stretch.split("_"))
                    return scene, found[0].motion.between(start_s, end_s)
        raise HisError(
            ErrorCode.BAD_FILE,
            f"found no single recording for {item.motion_id}: give its dataset with --prox or --gimo, "
            "or answer from the released tokens with --systems released",
        )

    return [
        Case(
            f"{item.task}/{item.index}/{turn}",
            task_named(item.task),
            question,
            answer,
            partial(recording, item),
            item,
        )
        for item in sorted(read_items(folder / "qas_val"), key=lambda item: item.scene_id)
        for turn, (question, answer) in enumerate(item.qa)
    ]


def sampled(cases: list[Case], per_task: int) -> list[Case]:
    """The same few of each task on every run, in their own order."""
    by_task = defaultdict(list)
    for case in cases:
        by_task[case.task].append(case.id)
    kept = {
        key
        for ids in by_task.values()
        for key in random.Random(0).sample(ids, min(per_task, len(ids)))
    }
    return [case for case in cases if case.id in kept]
