"""`python -m his_gpt_core.evaluation.everyday`"""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from pathlib import Path

import tyro

from his_gpt_core.evaluation.everyday import scoring
from his_gpt_core.evaluation.everyday.scenarios import scenario_named, scripts
from his_gpt_core.evaluation.everyday.sheets import PREAMBLE, fact_sheet
from his_gpt_core.world.errors import ErrorCode, HisError

_REFUSED_STATUS = 2


def main(
    questions: Path | None = None,
    /,
    sheets: bool = False,
    failures: bool = False,
    out: Path | None = None,
) -> None:
    """Score the agent on everyday questions about five made-up scenarios.

    Args:
        questions: JSON lines with id, scenario, question, conditions, kind, truth, expect, forbid
            and refuse.
        sheets: Print the scenarios' fact sheets instead.
        failures: Also print each answer that is not right.
        out: Write every answer and its mark here, as JSON lines.
    """
    if sheets:
        print(PREAMBLE, *(fact_sheet(scenario_named(name)) for name in scripts()), sep="\n\n\n")
        return
    if questions is None:
        raise HisError(ErrorCode.BAD_REQUEST, "give a file of questions, or --sheets")
    marked = list(scoring.score(scoring.read_questions(questions)))
    if failures:
        _print_failures(marked)
    _print_tallies(marked)
    if out:
        rows = [
            {**asdict(each.question), "mark": each.mark, **each.answer.to_json()} for each in marked
        ]
        out.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _print_failures(marked: list[scoring.MarkedAnswer]) -> None:
    for each in marked:
        if each.mark != scoring.RIGHT:
            question = each.question
            print(f"{each.mark}: {question.id} ({question.scenario}) {question.question}")
            print(f"  truth:  {question.truth}")
            print(f"  answer: {each.answer.text}")
            print(f"  query:  {each.answer.query}\n")


def _print_tallies(marked: list[scoring.MarkedAnswer]) -> None:
    print(f"{'':28}{'asked':>6}", *(f"{mark:>13}" for mark in scoring.MARKS))
    for title, counts in scoring.tallies(marked).items():
        cells = (f"{counts[mark]:6} {counts[mark] / counts.total():6.1%}" for mark in scoring.MARKS)
        print(f"{title:28}{counts.total():6}", *cells)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except (HisError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(_REFUSED_STATUS)
