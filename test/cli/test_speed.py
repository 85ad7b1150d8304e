import shutil
import subprocess

import pytest
from homes import SEATED_S, person, room
from transformers import AutoModelForCausalLM, AutoTokenizer

from his_gpt_core.cli.main import main
from his_gpt_core.corpus.filming.demo_film import demo_frames
from his_gpt_core.formats.motion.motion_file import write_motion
from his_gpt_core.formats.scenes.scene_file import write_scene
from his_gpt_core.model.his_gpt.config import HisGptConfig
from his_gpt_core.model.runtime.hub import model_folder
from his_gpt_core.sensors.camera.folder import write_camera_folder
from his_gpt_core.speed.installation import Installation
from his_gpt_core.speed.llama_cpp import llama_server
from his_gpt_core.speed.peak_memory import PeakMemory
from his_gpt_core.speed.rows import Row
from his_gpt_core.speed.scaling import denser, tiled
from his_gpt_core.world.scene import Scene


@pytest.mark.parametrize(
    ("row", "ratio", "aim"),
    [
        (Row("", [10, 10, 10], "", [600], 1 / 50), "60.0x faster", "50x faster: met"),
        (
            Row("", [10] * 9 + [30] * 2, "", [600], 1 / 50, (95, 50)),
            "20.0x faster",
            "50x faster: MISSED",
        ),
        (Row("", [30], "", [10, 12, 90], 2), "2.50x", "at most 2x: MISSED"),
    ],
)
def test_a_row_is_judged_by_its_own_percentile(row, ratio, aim):
    assert row.cells()[-2:] == [ratio, aim]


def test_the_larger_scenes_are_ten_times_as_large():
    cloud = room().to_cloud()
    assert len(denser(cloud)) == 10 * len(cloud)
    assert len(Scene.from_labelled(tiled(cloud)).objects) == 10 * len(room().objects)


@pytest.mark.slow
def test_every_part_is_measured_or_named_as_left_out(capsys, monkeypatch, tmp_path):
    """On a corner of the room, a second of motion, two camera views and short answers."""
    monkeypatch.setattr("his_gpt_core.speed.clouds._VIEWS", 2)
    monkeypatch.setattr("his_gpt_core.speed.language.ANSWER_TOKENS", 3)
    cloud = room().to_cloud()
    corner = cloud.select((cloud.points < (3.2, 2.6, 1.0)).all(axis=1))
    write_scene(Scene.from_labelled(corner), tmp_path / "scene.ply")
    write_motion(person().between(SEATED_S - 1), tmp_path / "motion.npz")
    files = ["--scene", str(tmp_path / "scene.ply"), "--motion", str(tmp_path / "motion.npz")]
    assert not main(["speed", *files, "--rounds", "1", "--llama-server", "no-such-program"])
    out = capsys.readouterr().out
    assert [
        out.count(f"| {baseline} ") for baseline in ("plain", "voxel_down_sample", "the usual size")
    ] == [4, 2, 12]
    assert "Not measured, llama-cpp: there is no no-such-program" in out


def test_a_peak_that_has_passed_is_counted_and_so_is_a_childs():
    spike = "import sys; b'x' * (100 << 20); print(flush=True); sys.stdin.read()"
    child = f"subprocess.run([sys.executable, '-c', {spike!r}])"
    parent = f"import subprocess, sys; b'x' * (60 << 20); {child}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Installation().start(["-c", parent], **pipes) as process:
        process.stdout.readline()
        with PeakMemory([process.pid]) as peak:
            pass
    assert 160 < peak.megabytes[0] < 220


@pytest.mark.slow
def test_the_start_of_another_checkout_is_timed_beside_ours(capsys, tmp_path):
    commands = tmp_path / "his_gpt_core" / "cli"
    commands.mkdir(parents=True)
    (commands.parent / "__init__.py").touch()
    (commands / "main.py").write_text("def main(): print('The sofa.'); open('ran', 'a').write('+')")
    assert not main(["speed", "--parts", "start", "--rounds", "1", "--baseline", str(tmp_path)])
    assert (tmp_path / "ran").read_text() == "++"
    assert "3x faster: MISSED" in capsys.readouterr().out


@pytest.mark.slow
def test_the_camera_is_timed_only_on_one_person(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("his_gpt_core.speed.camera._FILM_S", 0.15)
    monkeypatch.setattr("his_gpt_core.speed.camera._FILM_SIZE", (320, 240))
    assert not main(["speed", "--parts", "camera", "--rounds", "1"])
    assert capsys.readouterr().out.count("| the pose network ") == 2
    write_camera_folder(demo_frames(end_s=0.05), tmp_path)
    assert main(["speed", "--parts", "camera", "--rounds", "1", "--recording", str(tmp_path)]) == 2
    assert "just one person" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rounds", "0"], "at least 1"),
        (["--scene", "a.ply"], "give both"),
        (["--baseline", "no-such-folder"], "neither a checkout"),
    ],
)
def test_bad_options_name_the_cause(capsys, flags, cause):
    assert main(["speed", *flags]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama.cpp is not installed")
@pytest.mark.slow
def test_llama_cpp_gets_a_backbone_that_still_knows_things():
    folder = model_folder(HisGptConfig().backbone)
    backbone, tokenizer = (
        AutoModelForCausalLM.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    with llama_server("llama-server", backbone, tokenizer) as server:
        assert "Paris" in server.reply(
            [{"role": "user", "content": "What is the capital of France?"}], 12
        )


@pytest.mark.slow
def test_fusion_is_timed_on_a_recordings_own_frames(capsys, tmp_path):
    write_camera_folder(demo_frames(end_s=0.05, size=(320, 240)), tmp_path)
    assert not main(["speed", "--parts", "clouds", "--rounds", "1", "--recording", str(tmp_path)])
    assert "| Fusing a 320x240 cloud " in capsys.readouterr().out
