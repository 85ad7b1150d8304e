"""Asks a file of questions, and marks each answer right, declined or wrong."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from his_gpt_core.agent import Agent
from his_gpt_core.evaluation.everyday.scenarios import agent_after, scenario_named, scripts
from his_gpt_core.query.results import NO_SUCH_OBJECT
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice

RIGHT, DECLINED, WRONG = MARKS = ("right", "declined", "wrong")
_CANNOT_TELL = re.compile(r"I (can't (tell|answer|help)|don't know:)")
_NOT_SEEN = re.compile(r"I (didn't see|haven't seen) ")  # It corrects a false premise.


@dataclass(frozen=True)
class EverydayQuestion:
    """One line of a file of questions.

    Attributes:
        conditions: How many conditions the question has.
        truth: The right answer in words, for whoever reads the failures.
        expect: Regular expressions that a right answer all matches, in either case.
        forbid: Those of which it matches none.
        refuse: It is unknowable, unobserved or off topic. `expect` is then not used.
    """

    id: str | int
    scenario: str
    question: str
    conditions: int
    kind: str
    truth: str
    expect: list[str] = field(default_factory=list)
    forbid: list[str] = field(default_factory=list)
    refuse: bool = False

    def __post_init__(self) -> None:
        require_choice("scenario", self.scenario, tuple(scripts()))
        if not (isinstance(self.expect, list) and isinstance(self.forbid, list)):
            raise ValueError("expect and forbid are lists")
        if not isinstance(self.conditions, int):
            raise ValueError("conditions is a whole number")
        if not (self.expect or self.refuse):
            raise ValueError("with no expect, any answer would be right")
        for pattern in self.expect + self.forbid:
            re.compile(pattern)


@dataclass(frozen=True)
class MarkedAnswer:
    question: EverydayQuestion
    answer: Answer
    mark: str


def read_questions(path: Path) -> list[EverydayQuestion]:
    """From JSON lines."""
    questions = []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            if line.strip():
                questions.append(EverydayQuestion(**json.loads(line)))
        except (HisError, TypeError, ValueError, re.error) as error:
            raise HisError(ErrorCode.BAD_REQUEST, f"{path}, line {number}: {error}") from error
    if not questions:
        raise HisError(ErrorCode.BAD_REQUEST, f"{path} holds no questions")
    return questions


def declines(answer: Answer) -> bool:
    """Whether it did not understand, asked back, or said that it can't tell.

    "I can't see a sofa here" does not decline: where there is one, that is wrong.
    """
    is_unknown = answer.reason not in ("", NO_SUCH_OBJECT) or _CANNOT_TELL.match(answer.text)
    return bool(is_unknown or answer.needs_clarification or not answer.understood)


def mark_of(question: EverydayQuestion, answer: Answer) -> str:
    """One of MARKS."""

    def matches(pattern: str) -> bool:
        return re.search(pattern, answer.text, re.IGNORECASE) is not None

    if any(map(matches, question.forbid)):
        return WRONG
    if question.refuse:
        claims_nothing = answer.reason or not answer.query or _NOT_SEEN.match(answer.text)
        return RIGHT if declines(answer) or claims_nothing else WRONG
    # What was not understood may quote the question, and so match by chance.
    if answer.understood and all(map(matches, question.expect)):
        return RIGHT
    return DECLINED if declines(answer) else WRONG


def ask_afresh(agent: Agent, question: str, now_s: float) -> Answer:
    """Ask outside any conversation, and take back any watch that the question sets."""
    try:
        return agent.ask(question, mode="facts", now_s=now_s)
    except HisError as refusal:
        return Answer(str(refusal), reason="refused")
    finally:
        for watch in agent.watches():
            agent.remove_watch(watch.name)


def score(questions: Sequence[EverydayQuestion]) -> Iterator[MarkedAnswer]:
    """Ask each at its scenario's present, one scenario after another."""
    for name in dict.fromkeys(question.scenario for question in questions):
        scenario = scenario_named(name)
        with agent_after(scenario) as agent:
            for question in questions:
                if question.scenario == name:
                    answer = ask_afresh(agent, question.question, scenario.now_s)
                    yield MarkedAnswer(question, answer, mark_of(question, answer))


def tallies(marked: Sequence[MarkedAnswer]) -> dict[str, Counter[str]]:
    """The count of each mark: overall, for two or more conditions, and by kind."""
    groups = {
        "overall": marked,
        "2+ conditions": [each for each in marked if each.question.conditions >= 2],
    }
    for kind in sorted({each.question.kind for each in marked}):
        groups[f"kind: {kind}"] = [each for each in marked if each.question.kind == kind]
    return {title: Counter(each.mark for each in group) for title, group in groups.items() if group}
