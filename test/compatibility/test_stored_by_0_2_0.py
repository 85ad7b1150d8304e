"""What release 0.2.0 wrote in its new formats still opens whole."""

import shutil

import numpy as np
import pytest
from compatibility.snapshots import RELEASES

from his_gpt_core import Agent, AgentConfig, Watch, areas_of, open_scene

STORED = RELEASES / "0.2.0/stored"
START_S = 1_790_000_000  # 16:13 in Paris.


def test_a_map_keeps_its_guesses_looks_and_area_names():
    scene = open_scene(STORED / "home.hismap")
    found = [(item.id, item.label, len(item.points)) for item in scene.objects]
    assert found == [(0, "floor", 299), (2, "sofa", 296), (12, "refrigerator", 298)]
    fridge = scene.by_id[12]
    assert fridge.confidence == 0.75
    assert [(guess.label, guess.confidence) for guess in fridge.guesses] == [("wardrobe", 0.125)]
    assert [(guess.label, guess.confidence) for guess in fridge.by_shape] == [("wardrobe", 0.5)]
    np.testing.assert_allclose(fridge.look, np.linspace(0, 1, 768), atol=1e-6)
    areas = areas_of(scene)
    assert areas.title_of(int(areas.at(np.array([1.0, 1.0])))) == "Küche"


def test_a_memory_keeps_its_past_names_watches_and_time_zone(tmp_path):
    memory_file = shutil.copy(STORED / "memory.sqlite", tmp_path)
    with Agent(AgentConfig(mode="facts", memory_file=memory_file)) as agent:
        agent.observe_scene(open_scene(STORED / "home.hismap"))
        sat = agent.query('when(doing("sit"))', person_id="Zoë", now_s=START_S + 3 * 3600)
        watches = agent.watches()
    assert sat.value == pytest.approx(START_S + 11.2)
    assert "sofa" in sat.text and "16:13" in sat.text
    assert watches == [Watch("on the floor", 'lasting(on(objects("floor")), 60)', "Zoë")]
