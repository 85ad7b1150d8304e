import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from his_fixtures import RELEASED_ID, SOFA, room, walk, write_release

from his_gpt_core.formats.datasets.his_release import Release, load_tensors, read_items
from his_gpt_core.world.errors import HisError


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def bench(files, tmp_path):
    return Release(shutil.copytree(files / "hisbench", tmp_path / "hisbench"))


def test_his_bench_is_read(bench):
    (item,) = bench.items()
    assert (item.task, item.data_id, item.scene_id) == ("activity", RELEASED_ID, "Booth")
    assert item.qa == (("What is he doing?", "He is sitting on the sofa."),)
    scene, motion = bench.scene("Booth"), bench.motion(item)
    assert scene.labels[SOFA] == bench.cloud("Booth").labels[SOFA] == "sofa"
    assert scene.centres[SOFA] == pytest.approx(room().by_id[SOFA].bounds.mean(axis=0), abs=1e-5)
    assert (
        scene.features[SOFA]
        == load_tensors(bench.folder / "hisbench_mask3d_uni3d_feats.pt")["Booth_02"].numpy()
    ).all()
    assert (motion.features[3] == bench.motion_table[120]).all()
    assert motion.trajectory[-1] == pytest.approx([*walk().joints[-1, 0, :2], 0])
    assert motion.joints is None


def test_training_annotations_are_read(files):
    humanise = Release(files / "annotations" / "humanise", "scannet")
    (item,) = humanise.items("qas_pt_v1")
    assert humanise.scene("scene0000_00").sizes[SOFA] == pytest.approx(
        np.ptp(room().by_id[SOFA].bounds, axis=0)
    )
    assert humanise.motion(item).joints[0] == pytest.approx(walk().joints[0])
    assert read_items(files / "annotations" / "motionx")[0].qa == (
        ("Describe.", "a man sits"),
        ("Describe.", "sit"),
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_questions_saved_on_windows_are_the_same(bench, encoding):
    path, clean = bench.folder / "qas_val" / "activity.json", bench.items()
    path.write_text(
        json.dumps(json.loads(path.read_text()), indent=1).replace("\n", "\r\n"), encoding
    )
    assert bench.items() == clean


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"a": Touch()}, tmp_path / "feats.pt")
    with pytest.raises(HisError, match="more than tensors"):
        load_tensors(tmp_path / "feats.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_cut_download_is_refused(bench, kept):
    path = bench.folder / "pcd_all" / "Booth.pth"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(HisError, match=r"Booth\.pth"):
        bench.cloud("Booth")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not JSON"), ("{}", "a list of records"), ('[{"qa": [{"question": "?"}]}]', "record 0")],
)
def test_bad_questions_name_the_cause(tmp_path, text, cause):
    (tmp_path / "task.json").write_text(text)
    with pytest.raises(HisError, match=cause):
        read_items(tmp_path)


def test_what_is_missing_or_out_of_range_is_named(bench):
    (item,) = bench.items()
    with pytest.raises(HisError, match=r"there is no other\.npy"):
        bench.motion(replace(item, motion_id="other"))
    with pytest.raises(HisError, match="'Lobby' has no object"):
        bench.scene("Lobby")
    np.save(bench.folder / "motion_tokens" / f"{RELEASED_ID}.npy", np.array([512]))
    with pytest.raises(HisError, match="from 0 to 511"):
        bench.motion(item)
    (bench.folder / "m3gpt_t2m_motion_embeds.pt").unlink()
    with pytest.raises(HisError, match="expected one m3gpt"):
        Release(bench.folder).motion(item)
