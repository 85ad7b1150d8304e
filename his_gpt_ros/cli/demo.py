"""`his-ros demo`: the whole path, with no hardware and no data."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import tyro

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.cli.ask import describe
from his_gpt_ros.common.installation import require_ros
from his_gpt_ros.tools.processes import FIRST_START_S, NodeProcesses, use_private_graph

QUESTIONS = (
    "What is he doing?",
    "Which seat is he using?",
    "What did he do before he sat down?",
    "What does he have to his left?",
    "How far is he from the television?",
    "Is there a piano?",
    "How does he get to the fridge?",
    "He is thirsty. What should he do?",
    "Why might someone enjoy an evening here?",
)
_SIT_DOWN_TIMEOUT_S = 120
_SETTLE_S = 2  # Between their sitting down and the first question.
_ANSWER_TIMEOUT_S = 120


@dataclass(frozen=True)
class DemoOptions:
    """Start the nodes in a private ROS domain, play a generated room and person, ask about them,
    and stop."""

    mode: str = "auto"
    """auto, facts or model."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(DemoOptions, args=arguments, prog="his-ros demo")
    require_ros()
    use_private_graph()
    from rich.console import Console

    from his_gpt_ros import msg
    from his_gpt_ros.client import HisClient
    from his_gpt_ros.common import qos

    console = Console(markup=False, highlight=False, soft_wrap=True)
    with NodeProcesses(["--log-level", "error"]) as nodes, HisClient() as client:
        people: list[msg.People] = []
        client.node.create_subscription(msg.People, "his/people", people.append, qos.reliable(5))
        client.node.create_subscription(
            msg.Event,
            "his/events",
            lambda event: console.print(f"  event: {event.text}", style="dim"),
            qos.reliable(50),
        )

        nodes.start("scene_node")
        nodes.start("agent_node", mode=options.mode)
        with console.status("Starting the nodes. The first run downloads the language models."):
            nodes.wait_until(lambda: people, "the models to load", FIRST_START_S)
        console.print("Someone walks to the fridge, and then to the sofa.")
        nodes.start("player")
        nodes.wait_until(
            lambda: any(person.posture == "sit" for person in people[-1].people),
            "them to sit down",
            _SIT_DOWN_TIMEOUT_S,
        )
        time.sleep(_SETTLE_S)
        for question in QUESTIONS:
            console.print(f"\n> {question}", style="bold")
            answer = client.ask(question, timeout_s=_ANSWER_TIMEOUT_S)
            console.print(describe(answer))
            if answer.error_code:
                raise HisError(ErrorCode(answer.error_code), answer.error_msg)
