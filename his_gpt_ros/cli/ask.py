"""`his-ros ask`: one question to the running agent."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tyro

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.common.installation import require_ros


@dataclass(frozen=True, kw_only=True)
class RequestOptions:
    """What `ask` and `query` both take."""

    person: str = ""
    """Whom it is about, by id or name. By default the only person, or the last one seen."""
    actor: str = "person"
    """Whom a plan or a route is for: person or robot."""
    timeout: float = 60.0
    """In seconds."""
    namespace: str = ""
    json: bool = False
    """Print the whole answer, with its value, as `his-gpt ask --json` does."""


@dataclass(frozen=True)
class RosAskOptions(RequestOptions):
    """Ask the running agent one question."""

    question: tyro.conf.Positional[str]
    conversation: str = ""
    """Questions with the same name here share their context."""
    mode: str = ""
    """auto, facts or model. By default the node's own."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(RosAskOptions, args=arguments, prog="his-ros ask")
    require_ros()
    from his_gpt_ros.client import HisClient

    with HisClient(options.namespace) as client:
        answer = client.ask(
            options.question,
            person_id=options.person,
            conversation_id=options.conversation,
            mode=options.mode,
            actor=options.actor,
            timeout_s=options.timeout,
        )
    print_answer(answer, options.json)


def print_answer(answer: Any, as_json: bool) -> None:
    """Print an `Answer` message, or raise `HisError` where it is a refusal."""
    from his_gpt_ros.common.conversions import answer_from_message

    if answer.error_code:
        cause = f"{answer.error_msg} (error {answer.error_code})"
        raise HisError(ErrorCode(answer.error_code), cause)
    if as_json:
        print(json.dumps(answer_from_message(answer).to_json()))
    else:
        print(describe(answer))


def describe(answer: Any) -> str:
    """An `Answer` message for a terminal: its text, its steps, and the size of its route."""
    if answer.error_code:
        return f"error {answer.error_code}: {answer.error_msg}"
    lines = [answer.text]
    lines += [f"  {number}. {step.text}" for number, step in enumerate(answer.plan, 1)]
    poses = answer.route.poses
    if poses:
        end = poses[-1].pose.position
        lines.append(f"  (a route of {len(poses)} poses, to x {end.x:.2f}, y {end.y:.2f})")
    return "\n".join(lines)
