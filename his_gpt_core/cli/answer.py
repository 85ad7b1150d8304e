"""`his-gpt answer`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tyro
from rich.console import Console
from rich.progress import track

from his_gpt_core.cli.options import FLAT, Answering
from his_gpt_core.evaluation.recordings import Reading, TrackerOptions
from his_gpt_core.formats.json_lines import write_records
from his_gpt_core.formats.question_file import read_questions
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class AnswerAll:
    """Answer a file of questions. One that is refused gets an `error`, the rest are answered, and the status is 2."""

    questions: tyro.conf.Positional[Path]
    out: Path
    answering: Answering = field(default_factory=Answering)
    reading: Reading = field(default_factory=Reading)
    tracker: TrackerOptions = field(default_factory=TrackerOptions)


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(
        AnswerAll,
        args=arguments,
        prog="his-gpt answer",
        config=FLAT,
    )
    questions = read_questions(options.questions)
    if options.out.is_dir() or options.out.resolve() == options.questions.resolve():
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"--out must name a file other than the questions, not {options.out}",
        )
    agent, (scene_at, motion_at) = options.answering.agent(), options.reading.remembering()
    console, records, shown = Console(stderr=True), [], None
    for item in track(
        questions, "answering", console=console, transient=True, disable=not console.is_terminal
    ):
        try:
            if shown != (moment := (item.scene, item.motion, item.start, item.end)):
                shown = None
                agent.forget_people()
                agent.observe_scene(scene_at(item.scene))
                agent.observe_motion(
                    options.tracker.observe(motion_at(item.motion).between(item.start, item.end))
                )
                shown = moment
            records.append(
                {
                    "id": item.id,
                    **agent.ask(item.question, conversation_id=item.conversation).to_json(),
                }
            )
        except (HisError, OSError) as error:
            records.append(
                {
                    "id": item.id,
                    "answer": "",
                    "source": "",
                    "object_ids": [],
                    "plan": [],
                    "route": [],
                    "error": str(error),
                }
            )
    write_records(options.out, records)
    if refused := [record for record in records if "error" in record]:
        first = refused[0]
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{len(refused)} of {len(records)} questions were refused; {first['id']}: {first['error']}",
        )
