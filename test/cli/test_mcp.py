import json
import subprocess
import sys

import pytest
from homes import person, room
from mcp_client import called, error_of

from his_gpt_core import Agent, AgentConfig, Motion
from his_gpt_core.cli import mcp
from his_gpt_core.cli.main import main
from his_gpt_core.formats.motion.motion_file import write_motion
from his_gpt_core.formats.scenes.scene_file import write_scene

SITTING = 'now(doing("sit"))'


@pytest.fixture
def scene(tmp_path):
    write_scene(room(), tmp_path / "scene.ply")
    return tmp_path / "scene.ply"


@pytest.mark.slow
def test_a_client_queries_and_asks_about_a_recording(scene, tmp_path):
    write_motion(person(), tmp_path / "motion.npz")
    tools, (sitting, wrong, watch, unknown, empty, asked, asked_to_watch) = called(
        "his_gpt_core",
        ["--scene", scene, "--motion", tmp_path / "motion.npz", "--mode", "facts"],
        ("query", SITTING),
        ("query", "now(sit)"),
        ("query", 'watch(doing("fall"))'),
        ("dance", ""),
        ("ask", None),
        ("ask", "What is he doing?"),
        ("ask", "Tell me if he falls"),
    )
    assert list(tools) == ["query", "ask"]
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert sitting.structured_content["value"] is True
    assert json.loads(sitting.content[0].text) == sitting.structured_content
    assert "cannot read the query" in error_of(wrong)
    assert "read-only" in error_of(watch)
    assert "choose from query, ask" in error_of(unknown)
    assert "takes a question" in error_of(empty)
    assert asked.structured_content["answer"] == "He is sitting on the sofa."
    assert "read-only" in error_of(asked_to_watch)


@pytest.mark.slow
def test_a_client_queries_a_memory_file_and_leaves_it_as_it_was(scene, tmp_path):
    memory = tmp_path / "memory.db"
    with Agent(AgentConfig(mode="facts", memory_file=memory)) as agent:
        agent.observe_scene(room())
        agent.observe_motion(Motion(person().joints, person().times + 1.7e9))
    stored = memory.read_bytes()
    arguments = ["--scene", scene, "--memory", memory, "--mode", "facts"]
    _, (sat,) = called("his_gpt_core", arguments, ("query", 'ever(doing("sit", objects("sofa")))'))
    assert sat.structured_content["value"] is True
    assert memory.read_bytes() == stored


@pytest.mark.slow
def test_it_ends_with_its_input_and_prints_nothing_of_its_own(scene):
    command = [sys.executable, "-m", "his_gpt_core", "mcp", "--scene", scene]
    assert subprocess.run(command, input=b"", capture_output=True, check=True).stdout == b""


def test_a_missing_extra_is_refused_in_one_line(scene, monkeypatch, capsys):
    monkeypatch.setattr(mcp, "find_spec", lambda _: None)
    assert main(["mcp", "--scene", str(scene)]) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert ".[mcp]" in line
    assert printed.out == ""
