import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from his_gpt_core.cli.main import main as his_gpt
from his_gpt_ros.cli.main import main as his_ros
from his_gpt_ros.client import HisClient

HIS_ROS = [sys.executable, "-m", "his_gpt_ros"]
NOTHING_KEPT = "nothing about people is being kept"

pytestmark = pytest.mark.slow


def start(*command):
    return psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    )


def wait_for_children(process, count):
    deadline_s = time.monotonic() + 60
    while len(process.children()) < count:
        assert time.monotonic() < deadline_s and process.poll() is None
        time.sleep(0.05)
    return process.children()


def press_ctrl_c(process):
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 0 and "Traceback" not in output and "died" not in output, output
    assert not [child for child in children if child.is_running()]
    return output


def answers_from_the_demo(process, namespace):
    try:
        with HisClient(namespace, 240) as client:
            deadline_s = time.monotonic() + 240
            while "sitting on the sofa" not in client.ask("What is he doing?").text:
                assert time.monotonic() < deadline_s
                time.sleep(0.25)
            assert client.ask("Tell me a joke.").source == "facts", (
                "the command line must win over the parameter file"
            )
    finally:
        output = press_ctrl_c(process)
    return output


def test_up_plays_the_demo_and_keeps_it_at_home_on_ctrl_c(tmp_path, capsys):
    config = Path(__file__).parents[3] / "config/agent.yaml"
    options = "--demo", "--namespace", "up", "--params-file", str(config), "--param", "mode:=facts"
    output = answers_from_the_demo(start(*HIS_ROS, "up", *options, "--home", tmp_path), "up")
    assert NOTHING_KEPT not in output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["map.hismap", "memory.sqlite"]
    files = "--scene", str(tmp_path / "map.hismap"), "--memory", str(tmp_path / "memory.sqlite")
    assert his_gpt(["ask", *files, "--query", 'ever(doing("sit"))']) == 0
    assert capsys.readouterr().out.startswith("Yes")


@pytest.mark.skipif(
    not (find_spec("launch_ros") and find_spec("ros2launch")), reason="launch_ros is not installed"
)
def test_ros2_launch_plays_the_demo_and_ends_cleanly():
    arguments = "demo:=true", "namespace:=launched", "mode:=facts"
    output = answers_from_the_demo(
        start("ros2", "launch", "his_gpt_ros", "agent.launch.py", *arguments), "launched"
    )
    assert output.count(NOTHING_KEPT) == 1


@pytest.mark.parametrize("delay_s", [0, 0.3, 1.0])
def test_ctrl_c_while_starting_ends_cleanly(delay_s):
    process = start(*HIS_ROS, "up", "--namespace", "interrupted")
    wait_for_children(process, 2)
    time.sleep(delay_s)
    press_ctrl_c(process)


def test_up_starts_a_killed_node_again_and_no_node_outlives_it():
    process = start(*HIS_ROS, "up", "--namespace", "killed")
    first = wait_for_children(process, 2)
    first[0].kill()
    assert "starts again" in next(line for line in process.stdout if "his-ros" in line)
    children = wait_for_children(process, 2)
    process.kill()
    process.communicate(timeout=60)  # ends only once every child has closed the pipe
    assert first[0] not in children


def test_nodes_leave_the_terminals_group_and_keep_its_session_where_niceness_counts():
    process = start(*HIS_ROS, "up", "--namespace", "grouped")
    children = wait_for_children(process, 2)
    deadline_s = time.monotonic() + 60
    while any(os.getpgid(child.pid) != child.pid for child in children):
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    sessions = {os.getsid(child.pid) for child in children}
    press_ctrl_c(process)
    assert sessions == {process.pid}


def test_a_bad_parameter_stops_everything_with_its_cause():
    result = subprocess.run(
        [*HIS_ROS, "up", "--namespace", "bad", "--param", "window_s:=1"],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2 and "window_s must be from 10 to 600" in result.stderr


@pytest.mark.own_ros_domain
def test_a_short_soak_passes():
    command = [*HIS_ROS, "soak", "--minutes", "0.15", "--views", "3", "--mode", "facts"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout.count("ok  ") == 6, (
        result.stdout + result.stderr
    )


@pytest.mark.parametrize("minutes", ["inf", "nan", "1e308", "0"])
def test_a_soak_of_no_real_length_is_refused(minutes, capsys):
    assert his_ros(["soak", "--minutes", minutes]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "--minutes" in line


@pytest.mark.own_ros_domain
def test_speed_reports_each_row():
    command = [*HIS_ROS, "speed", "--seconds", "1", "--starts", "1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for words in (
        "| A factual answer, 95th",
        "| A route of",
        "| A factual answer under load",
        "Peak of scene + agent: ",
        "Peak of scene + agent + camera",
        "the first factual answer, the nodes",
        "CPU cores",
    ):
        assert words in result.stdout


def test_a_parameter_file_that_is_not_one_stops_everything(tmp_path):
    (tmp_path / "bad.yaml").write_text("mode: facts\n")
    command = [*HIS_ROS, "up", "--namespace", "bad", "--params-file", str(tmp_path / "bad.yaml")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (
        result.returncode == 2 and "bad.yaml" in result.stderr and "Traceback" not in result.stderr
    )
