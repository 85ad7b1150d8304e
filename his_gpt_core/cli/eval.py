"""`his-gpt eval`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import tyro

from his_gpt_core.cli.options import FLAT
from his_gpt_core.evaluation.recordings import Reading, TrackerOptions
from his_gpt_core.evaluation.results import WEIGHTS, Answers, Journal
from his_gpt_core.evaluation.tables import Marks, SystemMarks, system_table, task_table
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.errors import ErrorCode, HisError

if TYPE_CHECKING:
    from his_gpt_core.evaluation.cases import Case
    from his_gpt_core.evaluation.marking.arrival import Course
    from his_gpt_core.evaluation.marking.grading import Grader
    from his_gpt_core.evaluation.marking.scorer import OutsideScorer

_JUDGE_TIMEOUT_S = 300
# The two passes over the questions, by what follows a system's name in their files.
_PLAIN = ""
_SWAPPED = ".swapped"

SystemName = Literal[
    "auto", "facts", "model", "released", "blind", "captions", "frames", "his-gpt-cues",
    "his-gpt-direct", "our-scene-llm", "our-scene-llm-frame", "our-captioners",
]  # fmt: skip


@dataclass(frozen=True)
class Evaluate:
    """Answer a benchmark with each system, and have a language model grade the answers. Repeat it
    to resume."""

    benchmark: tyro.conf.Positional[Path]
    """A questions.jsonl, or the HIS-Bench folder."""
    out: Path
    """The folder for answers, grades and table.md."""
    systems: tuple[SystemName, ...] = ("auto",)
    swap: bool = False
    """Also ask each question about another person in another room, and give the loss."""
    answers: tuple[Path, ...] = ()
    """Other models' answers to grade, as JSON lines of `id` and `answer`.
    With these, only the systems that --systems names are run."""
    judge: str = ""
    """A Hugging Face chat model or the URL of an OpenAI-compatible server.
    Without one or a --scorer, answers are written and only directions are scored."""
    judge_model: str = ""
    """The model to ask the judge's server for."""
    scorer: Path | None = None
    """In place of a judge, a Python file to run, whose `mark(answer)` gives 0 to 1."""
    protocol: Literal["auto", "paper", "brief"] = "auto"
    """How to grade. auto means paper for HIS-Bench or with --judge-prompt, and else brief."""
    judge_prompt: Path | None = None
    """Your copy of the authors' score_eval.py, or a text with {question}, {gt_ans} and {ans}."""
    runs: int = 3
    per_task: int | None = None
    """Take only this many questions of each task."""
    backend: str = ""
    """As for `his-gpt ask`. For the `our-` baselines, a checkpoint instead of his-gpt-direct."""
    server_model: str = ""
    chat_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    """For `blind`, `captions` and `our-captioners`; may be a URL."""
    vision_model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    """For `frames`."""
    prox: Path | None = None
    """The PROX dataset, for HIS-Bench's poses."""
    gimo: Path | None = None
    """The GIMO dataset; needs --body-model."""
    reading: Reading = field(default_factory=Reading)
    tracker: TrackerOptions = field(default_factory=TrackerOptions)

    @property
    def follows_the_paper(self) -> bool:
        if self.protocol == "auto":
            return self.benchmark.is_dir() or self.judge_prompt is not None
        return self.protocol == "paper"


def _cases(options: Evaluate) -> list[Case]:
    from his_gpt_core.evaluation.cases import own_cases, released_cases
    from his_gpt_core.formats.datasets.gimo import find_gimo
    from his_gpt_core.formats.datasets.prox import find_prox

    body_model = options.reading.body_model
    captures = find_prox(options.prox, body_model) if options.prox else []
    if options.gimo and body_model is None:
        raise HisError(
            ErrorCode.BAD_REQUEST, "GIMO stores meshes: give an SMPL-X file with --body-model"
        )
    if options.gimo and body_model:
        captures += find_gimo(options.gimo, body_model)
    path = options.benchmark
    if path.is_dir():
        return released_cases(path, captures, is_first_only=options.follows_the_paper)
    return own_cases(path, options.reading)


def _sample(cases: list[Case], options: Evaluate) -> list[Case]:
    from his_gpt_core.evaluation.cases import sampled

    return sampled(cases, options.per_task) if options.per_task else cases


def _courses(cases: list[Case], options: Evaluate) -> dict[str, Course]:
    """By id, for each case with a goal. A goal's id is the file's, whatever systems are shown."""
    from his_gpt_core.evaluation.cases import own_cases
    from his_gpt_core.evaluation.marking.arrival import Course

    ids = {case.id for case in cases if case.route_goal is not None}
    if ids and options.reading.ignore_labels:
        cases = own_cases(options.benchmark, replace(options.reading, ignore_labels=False))
    return {case.id: Course.of(case) for case in cases if case.id in ids}


def _answers(name: str, passes: Mapping[str, list[Case]], options: Evaluate) -> dict[str, Answers]:
    """One system's answers in each pass."""
    from his_gpt_core.evaluation.systems.answering import answers_of
    from his_gpt_core.evaluation.systems.opening import Setup, open_system
    from his_gpt_core.evaluation.systems.weights import weights_digest

    setup = Setup(
        options.benchmark.resolve(),
        options.backend,
        options.server_model,
        options.chat_model,
        options.vision_model,
        options.tracker,
    )
    settings = asdict(setup) | asdict(options.reading) | {WEIGHTS: weights_digest(name, setup)}
    system = cache(partial(open_system, name, setup))
    answers = {}
    for tag, cases in passes.items():
        journal = Journal(options.out / f"{name}{tag}.answers.jsonl", settings)
        answers[tag] = answers_of(name + tag, system, cases, journal)
    return answers


def _grader(options: Evaluate) -> Grader | OutsideScorer | None:
    """Its files are read now, so that a fault is told before the answering. A judge loads later."""
    from his_gpt_core.answering.generation.backends import open_chat
    from his_gpt_core.evaluation.marking.grading import Grader
    from his_gpt_core.evaluation.marking.judge import judge
    from his_gpt_core.evaluation.marking.paper_judge import (
        PROMPT,
        judge_as_in_the_paper,
        read_prompt,
    )
    from his_gpt_core.evaluation.marking.scorer import OutsideScorer

    prompt = read_prompt(options.judge_prompt) if options.judge_prompt else PROMPT
    if not options.judge:
        return OutsideScorer(options.scorer) if options.scorer else None
    chat = cache(partial(open_chat, options.judge, options.judge_model, _JUDGE_TIMEOUT_S))
    settings = {"judge": options.judge, "judge_model": options.judge_model}
    grader = partial(Grader, runs=options.runs, folder=options.out)
    if options.follows_the_paper:
        return grader(
            lambda question, truth, answer: judge_as_in_the_paper(
                chat(), question, truth, answer, prompt
            ),
            unparsed_grade=0.0,
            suffix="paper-grades.jsonl",
            settings=settings | {"prompt": prompt},
        )
    return grader(
        lambda question, truth, answer: judge(chat(), question, truth, answer),
        unparsed_grade=None,
        suffix="grades.jsonl",
        settings=settings,
    )


def _marks(
    name: str,
    answers: Answers,
    cases: list[Case],
    courses: Mapping[str, Course],
    grader: Grader | OutsideScorer | None,
) -> Marks:
    return Marks(
        asked=len(cases),
        refused=sum("error" in answer for answer in answers.values()),
        grades=grader.grades(name, cases, answers) if grader else [],
        unparsed_grade=grader.unparsed_grade if grader else None,
        walks=[course.follow(answers[key]["answer"]) for key, course in courses.items()],
    )


def _check(options: Evaluate) -> None:
    if options.runs < 1 or (options.per_task is not None and options.per_task < 1):
        raise HisError(ErrorCode.BAD_REQUEST, "--runs and --per-task must be at least 1")
    if options.judge_prompt and not options.follows_the_paper:
        raise HisError(ErrorCode.BAD_REQUEST, "--judge-prompt is for --protocol paper")
    if options.judge and options.scorer:
        raise HisError(ErrorCode.BAD_REQUEST, "give a --judge or a --scorer, not both")
    names = [*dict.fromkeys(options.systems), *(path.stem for path in options.answers)]
    if options.swap:
        names += [name + _SWAPPED for name in set(options.systems)]
    if len(set(names)) < len(names):
        raise HisError(ErrorCode.BAD_REQUEST, f"each column needs a name of its own, not {names}")


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(Evaluate, args=arguments, prog="his-gpt eval", config=FLAT)
    if options.answers and not any(word.startswith("--systems") for word in arguments):
        options = replace(options, systems=())
    _check(options)
    from his_gpt_core.evaluation.cases import swapped
    from his_gpt_core.evaluation.systems.outside_answers import read_answers

    grader = _grader(options)
    all_cases = _cases(options)
    cases = _sample(all_cases, options)
    passes = {_PLAIN: cases}
    if options.swap:  # Before the sampling, so that --per-task changes no question's stand-in.
        passes[_SWAPPED] = _sample(swapped(all_cases), options)
    courses = _courses(cases, options)
    if options.answers and not (grader or courses):
        raise HisError(ErrorCode.BAD_REQUEST, "--answers needs a --judge or a --scorer")
    outside = {path.stem: {_PLAIN: read_answers(path, cases)} for path in options.answers}
    answers = {name: _answers(name, passes, options) for name in options.systems}

    systems = {}
    for name, by_pass in (answers | outside).items():
        marks = [_marks(name + tag, each, cases, courses, grader) for tag, each in by_pass.items()]
        systems[name] = SystemMarks(*marks)
    text = task_table(systems)
    if grader:
        basis = {"benchmark": options.benchmark.resolve(), **grader.settings}
        basis |= asdict(options.reading) | asdict(options.tracker)
        summary = system_table(options.out / "summary.jsonl", basis, systems)
        write_atomically(options.out / "summary.md", summary.encode())
        write_atomically(options.out / "table.md", text.encode())
        print(text, end="")
        return
    if courses:
        write_atomically(options.out / "directions.md", text.encode())
        print(text, end="")
    print(f"wrote {len(cases)} answers of each system to {options.out}; add --judge to grade them")
