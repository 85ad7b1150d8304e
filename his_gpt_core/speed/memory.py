"""A week's memory beside a minute's: the time of an answer, the file, and resident memory."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.memory.store import Store
from his_gpt_core.speed.rows import Row, shown, time_ms
from his_gpt_core.speed.week import NAMES, RESTART_DAYS, ZONE, Week
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene

_DAYS = 7
_POSE_MINUTES_EACH = 20
_SAMPLES_A_ROUND = 3
_MAX_TIME_RATIO = 2
_MAX_GROWTH_RATIO = 1.05
_LARGEST_FILE_MB = 50
_BYTES_PER_MB = 10**6
_PERIODS = {"in the last seven days": "last(604800)", "in the last minute": "last(60)"}
_QUESTIONS = {
    "Did she fall {}?": 'ever(doing("fall"), {})',
    "When did she last sit down {}?": 'when(doing("sit"), {})',
    "How long did she sit {}?": 'duration(doing("sit"), {})',
    "How many times did she drink {}?": 'times(doing("drink"), {})',
    "How long did she walk {}?": 'duration(doing("walk"), {})',
    "What did she do {}?": "summary({})",
}


def _agent_in(scene: Scene, path: Path) -> Agent:
    agent = Agent(AgentConfig(mode="facts", memory_file=path, time_zone=ZONE))
    agent.observe_scene(scene)
    return agent


def _resident_mb() -> float:
    return psutil.Process().memory_info().rss / _BYTES_PER_MB


def live_through(
    week: Week, path: Path, pose_minutes_each: int, names: Sequence[str] = NAMES
) -> Iterator[Agent]:
    """Yields the running agent after each day, and after each person's real poses on the last."""
    agent = _agent_in(week.scene, path)
    for day in range(_DAYS):
        if day in RESTART_DAYS:
            agent.close()
            agent = _agent_in(week.scene, path)
        store = Store(path)
        with closing(store.database):
            week.fill(store, day)
        yield agent
    for name in names:
        week.play(agent, demo_motion(), name, pose_minutes_each)
        yield agent


def week_beside_minute(rounds: int) -> tuple[list[Row], str]:
    """The rows, and a line on how many of the answers about each day were right."""
    week = Week(demo_scene())
    minute = Week(week.scene)
    with tempfile.TemporaryDirectory() as folder:
        young = _agent_in(week.scene, Path(folder, "minute.sqlite"))
        minute.fill(Store(), day=0)  # Poses go on from a day, which this agent never sees.
        minute.play(young, demo_motion(), NAMES[-1], rounds=1)
        young.ask("Did she fall?")  # Loads the models.

        resident_mb = []
        for agent in live_through(week, Path(folder, "week.sqlite"), _POSE_MINUTES_EACH):
            verdicts = dict(week.verdicts(agent))
            resident_mb.append(_resident_mb())
        file_mb = sum(each.stat().st_size for each in Path(folder).glob("week*")) / _BYTES_PER_MB
        with agent, young:
            rows = list(_timed_rows(agent, young, _SAMPLES_A_ROUND * rounds))
    first_mb = resident_mb[:1]
    rows += [
        Row(
            "The week's file and its log", [file_mb], "the limit", [_LARGEST_FILE_MB], 1, unit="MB"
        ),
        Row(
            "Resident memory", resident_mb[-1:], "on day 1", first_mb, _MAX_GROWTH_RATIO, unit="MB"
        ),
    ]
    wrong = [f"\nWrong: {query}" for query, is_right in verdicts.items() if not is_right]
    count = f"{sum(verdicts.values())} of {len(verdicts)}"
    return rows, f"Right about each person's days: {count}{''.join(wrong)}"


def _timed_rows(agent: Agent, young: Agent, samples: int) -> Iterator[Row]:
    for question, query in shown(list(_QUESTIONS.items()), "A week beside a minute"):
        asks = [partial(_ask, agent, question.format(words)) for words in _PERIODS]
        week_ms, minute_ms = _in_turn(asks, samples)
        yield Row(question.format("in a week"), week_ms, "a minute", minute_ms, _MAX_TIME_RATIO)
        queries = [partial(agent.query, query.format(period)) for period in _PERIODS.values()]
        week_ms, minute_ms = _in_turn(queries, samples)
        yield Row("  as a query", week_ms, "a minute", minute_ms)
    asks = [partial(_ask, each, "Did she fall?") for each in (agent, young)]
    week_ms, minute_ms = _in_turn(asks, samples)
    yield Row("Did she fall? After a week", week_ms, "after a minute", minute_ms, _MAX_TIME_RATIO)


def _ask(agent: Agent, question: str) -> None:
    answer = agent.ask(question)
    if not answer.query:
        message = f"{question!r} was not understood, so its time would mean nothing"
        raise HisError(ErrorCode.BAD_REQUEST, message)


def _in_turn(works: Sequence[Callable[[], object]], samples: int) -> list[list[float]]:
    """Each work's times in milliseconds. They take turns, so that a busy moment slows all."""
    turns = [[time_ms(work) for work in works] for _ in range(samples)]
    return [list(times_ms) for times_ms in zip(*turns, strict=True)]
