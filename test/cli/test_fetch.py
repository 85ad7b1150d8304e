"""What a robot imports, in processes of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from his_fixtures import tiny_llama
from huggingface_hub import constants

from his_gpt_core.model.runtime.hub import model_folder
from his_gpt_core.model.text.encoder import TEXT_ENCODER

ROOM = Path(__file__).parents[1] / "compatibility/releases/0.1.0/stored/room"
TRAINING_LIBRARIES = {"torch", "transformers", "open3d"}
FETCH = """
from his_gpt_core.cli.main import main

assert main(["fetch", "--mode", "facts"]) == 0
"""
ANSWER = f"""
from his_gpt_core import Agent, AgentConfig, open_scene, read_motion
from his_gpt_core.model.text.encoder import name_feature

agent = Agent(AgentConfig(mode="facts"))
agent.observe_scene(open_scene({str(ROOM)!r}, ignore_labels=True))
agent.observe_motion(read_motion({str(ROOM / "motion.npz")!r}))
assert agent.scene.things
for question in ("What is she doing?", "Where is she going?"):
    assert agent.ask(question).understood
assert name_feature("harp").any()
"""


def modules_after(program, **environment):
    program += "import json, sys; print(json.dumps(list(sys.modules)))"
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return set(json.loads(result.stdout.splitlines()[-1]))


@pytest.mark.slow
def test_no_start_imports_pytorch_and_after_a_fetch_nothing_is_converted(tmp_path):
    model_folder(TEXT_ENCODER)
    empty_cache = {"XDG_CACHE_HOME": str(tmp_path), "HF_HOME": constants.HF_HOME}
    fetching = modules_after(FETCH, **empty_cache)
    assert "onnx" in fetching
    assert not fetching & TRAINING_LIBRARIES
    answering = modules_after(ANSWER, **empty_cache, HF_HUB_OFFLINE="1")
    assert not answering & {*TRAINING_LIBRARIES, "onnx"}


@pytest.mark.slow
def test_a_chat_model_is_converted_too(tmp_path):
    backend = tiny_llama(tmp_path / "chat", head_dim=16)
    (backend / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    fetch = FETCH.replace('"--mode", "facts"', f'"--backend", {str(backend)!r}')
    modules_after(fetch, XDG_CACHE_HOME=str(tmp_path), HF_HOME=constants.HF_HOME)
    assert list((tmp_path / "his-gpt/graphs").glob("llama*"))
