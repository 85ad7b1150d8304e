import numpy as np
import pytest

from his_gpt_core.cli import objects
from his_gpt_core.formats.scenes.scene_file import write_scene
from his_gpt_core.formats.stored.saved_map import load_scene
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.scene import Scene, SceneObject


@pytest.fixture
def scene_file(tmp_path):
    write_scene(Scene((SceneObject(4, "piano", np.eye(3)),)), tmp_path / "scene.ply")
    return tmp_path / "scene.ply"


def test_objects_are_listed_and_saved(scene_file, tmp_path, capsys):
    objects.main([str(scene_file), "--out", str(tmp_path / "maps" / "home.hismap")])
    assert capsys.readouterr().out.splitlines()[1].split() == [
        "4",
        "piano",
        "100%",
        "0.33",
        "0.33",
        "0.33",
        "3",
    ]
    assert load_scene(tmp_path / "maps" / "home.hismap").by_id[4].label == "piano"


@pytest.mark.parametrize(
    ("name", "cause"), [("scene.ply", "overwrite"), ("scene.txt", "choose from .ply")]
)
def test_a_bad_output_is_refused_and_the_input_kept(scene_file, name, cause):
    before = scene_file.read_bytes()
    with pytest.raises(HisError, match=cause):
        objects.main([str(scene_file), "--ignore-labels", "--out", str(scene_file.with_name(name))])
    assert scene_file.read_bytes() == before
