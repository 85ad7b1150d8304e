"""The three executables. `python -m his_gpt_ros.programs NAME [--ros-args ...]` runs one."""

import importlib
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

REFUSED = 2
SUPERVISOR = "HIS_ROS_SUPERVISOR"  # the id of the process that a node must not outlive
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def note_signals(*numbers: int) -> list[int]:
    """The list gains each of these signals as it comes, in place of its usual effect."""
    received: list[int] = []
    for number in numbers:
        signal.signal(number, lambda found, _: received.append(found))
    return received


def scene_node() -> NoReturn:
    _run("scene_node", "scene.node", "SceneNode")


def agent_node() -> NoReturn:
    _run("agent_node", "agent.node", "AgentNode")


def player() -> NoReturn:
    _run("player", "tools.player", "Player")


def _run(program: str, module: str, class_name: str) -> NoReturn:
    # Under launch, Ctrl-C comes twice, and at any moment. During the slow imports there is nothing to lose.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    # Idle OpenMP and BLAS threads spin, which takes a core from the rest of the robot.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(
        0.001
    )  # the executor takes the interpreter lock back several times for each message

    from his_gpt_core.world.errors import HisError

    status = 0
    try:
        _spin(module, class_name)
    except (HisError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        status = REFUSED
    except Exception:
        traceback.print_exc()
        status = 1
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(
        status
    )  # a worker may be deep in a model, and must neither delay the exit nor be torn down under it


def _spin(module: str, class_name: str) -> None:
    from his_gpt_core.world.errors import ErrorCode, HisError
    from his_gpt_ros.common.installation import require_ros

    require_ros()
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(importlib.import_module(f"his_gpt_ros.{module}"), class_name)
    stop_requests = note_signals(*STOP_SIGNALS)
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise HisError(ErrorCode.BAD_REQUEST, f"ROS refused the arguments: {error}") from error
    try:
        node, executor = node_class(), SingleThreadedExecutor()
        executor.add_node(node)
        node.start()
        try:
            while not stop_requests and os.environ.get(SUPERVISOR) in (None, str(os.getppid())):
                try:
                    executor.spin_once(timeout_sec=0.25)
                except (
                    Exception
                ):  # such as a reply to a client that has gone; the node keeps all that it knows
                    node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)
        finally:
            node.stop()
            executor.shutdown()
            node.destroy_node()
    finally:
        rclpy.shutdown()


if __name__ == "__main__":
    {"scene_node": scene_node, "agent_node": agent_node, "player": player}[sys.argv.pop(1)]()
