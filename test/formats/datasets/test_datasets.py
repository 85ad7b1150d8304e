"""Each dataset, written to its documented layout, must give back the same walk in the same room."""

import json
import pickle

import numpy as np
import pytest
import trimesh
from motion_fixtures import body, body_model_arrays, smpl_parameters, write_small_library
from scipy.spatial.transform import Rotation

from his_gpt_core.cli import corpus as command
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.formats.datasets.gimo import find_gimo
from his_gpt_core.formats.datasets.humanise import find_humanise
from his_gpt_core.formats.datasets.motion_datasets import read_amass, read_humanml3d
from his_gpt_core.formats.datasets.prox import find_prox
from his_gpt_core.formats.datasets.trumans import find_trumans
from his_gpt_core.formats.motion.library import SPLITS, read_library
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.smpl import joints_from_smpl, rest_offsets

TRANSL, POSE = smpl_parameters(seconds=2)
WALK = joints_from_smpl(TRANSL, POSE, "smplx")
Y_UP = Rotation.from_euler("x", -90, degrees=True)
FLOOR = np.mgrid[-1:3:0.05, -2:2:0.05, 0:1].reshape(3, -1).T
WALL = np.mgrid[-1:3:0.05, 2:3, 0:2:0.05].reshape(3, -1).T
ROOM = np.concatenate([FLOOR, WALL])


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def write_cloud(path, points):
    write(path, trimesh.PointCloud(points).export(file_type="ply"))


def parameters_in(rotation, shift=0):
    """SMPL-X parameters whose joints are the walk's, turned and then shifted."""
    pelvis = rest_offsets("smplx")[0]
    orient = (rotation * Rotation.from_rotvec(POSE[:, :3])).as_rotvec()
    return rotation.apply(TRANSL + pelvis) + shift - pelvis, orient, POSE[:, 3:]


def write_humanise(folder):
    values = np.hstack([*parameters_in(Rotation.identity(), [-4, -3, 0.1]), np.zeros((60, 90))])
    write(folder / "motions/000007.pkl", pickle.dumps((values, np.zeros(10))))
    header = "motion_id,scene_id,scene_trans_x,scene_trans_y,scene_trans_z,object_id,action,text"
    write(
        folder / "annotation.csv",
        f'\ufeff{header}\r\n7,scene0000_00,-4,-3,0.1,1,walk,"walk, slowly"\r\n,,,,,,,\r\n',
    )
    scan = folder / "scans/scene0000_00"
    write_cloud(scan / "scene0000_00_vh_clean_2.ply", ROOM)
    write(
        scan / "scene0000_00_vh_clean_2.0.010000.segs.json",
        json.dumps({"segIndices": [0] * len(FLOOR) + [1] * len(WALL)}),
    )
    groups = [
        {"objectId": index, "label": label, "segments": [index]}
        for index, label in enumerate(["floor", "wall"])
    ]
    write(scan / "scene0000_00.aggregation.json", json.dumps({"segGroups": groups}))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_humanise(tmp_path, delimiter):
    write_humanise(tmp_path)
    table = tmp_path / "annotation.csv"
    write(
        table,
        table.read_bytes()
        .replace(b",", delimiter.encode())
        .replace(f"{delimiter} ".encode(), b", "),
    )
    cloud, [recording] = find_humanise(tmp_path, tmp_path / "scans")[0].read()
    np.testing.assert_allclose(recording.motion.joints, WALK, atol=1e-9)
    assert (recording.description, cloud.labels[1]) == ("walk, slowly", "wall")


def test_a_dataset_becomes_labelled_episodes_of_a_corpus(tmp_path):
    write_humanise(tmp_path)
    command.main(
        [
            "--humanise",
            str(tmp_path),
            "--scannet",
            str(tmp_path / "scans"),
            "--out",
            str(tmp_path / "corpus"),
        ]
    )
    [episode] = [
        episode for split in SPLITS for episode in Corpus(tmp_path / "corpus").episodes(split)
    ]
    np.testing.assert_allclose(episode.whole.joints, WALK, atol=1e-3)
    assert ([span.activity for span in episode.spans], episode.description) == (
        ["walk"],
        "walk, slowly",
    )


def test_prox_moves_joints_out_of_the_camera_s_frame_and_keeps_its_gaps(tmp_path):
    turn, shift = Rotation.from_euler("xz", [110, 30], degrees=True), np.array([0.3, 1, 2.5])
    T_camera_room = np.eye(4)
    T_camera_room[:3] = np.column_stack([turn.as_matrix(), shift])
    write(tmp_path / "cam2world/Den.json", json.dumps(np.linalg.inv(T_camera_room).tolist()))
    write_cloud(tmp_path / "scenes/Den.ply", ROOM)
    frames = [0, 1, 2, 40]
    for frame in frames:
        values = [part[[frame]] for part in parameters_in(turn, shift)]
        fit = dict(zip(["transl", "global_orient", "body_pose"], values, strict=True))
        write(
            tmp_path / f"PROXD/Den_00157_01/results/s001_frame_{frame + 1:05d}__00.00/000.pkl",
            pickle.dumps(fit, 2),
        )
    _, [recording] = find_prox(tmp_path)[0].read()
    np.testing.assert_allclose(recording.motion.joints, WALK[frames], atol=1e-9)
    np.testing.assert_allclose(recording.motion.times * 30, frames)


def test_trumans_cuts_at_new_segments_and_bad_frames(tmp_path):
    arrays = dict(
        zip(["human_transl", "human_orient", "human_pose"], parameters_in(Y_UP), strict=True)
    )
    arrays |= {"frame_id": np.r_[:40, :20], "scene_flag": np.zeros(60, int), "bad_frames": [10]}
    arrays |= {
        "scene_list": np.array(["den"], object),
        "action_label": np.outer(np.arange(60) >= 45, np.eye(10)[5]),
    }
    occupied = np.zeros((30, 10, 40), bool)
    occupied[20, :4, 10] = True  # a post at x = 1.1, z = -1.9
    (tmp_path / "Scene").mkdir()
    for name, values in (arrays | {"Scene/den": occupied}).items():
        np.save(tmp_path / f"{name}.npy", values)
    cloud, recordings = find_trumans(tmp_path)[0].read()
    assert [len(recording.motion) for recording in recordings] == [10, 29, 20]
    np.testing.assert_allclose(recordings[2].motion.joints, WALK[40:], atol=1e-9)
    assert [(span.activity, round(span.start_s * 30)) for span in recordings[2].spans] == [
        ("phone", 5)
    ]
    np.testing.assert_allclose(cloud.points[cloud.points[:, 2].argmax()], [1.1, 1.9, 0.7])


def test_gimo_takes_joints_from_meshes(tmp_path):
    pytest.importorskip("smplx")
    np.savez(tmp_path / "model.npz", **body_model_arrays("smplx"))
    level, placement, turn = np.eye(4), np.eye(4), Rotation.from_euler("y", 70, degrees=True)
    level[:3, 3], placement[:3] = [0.2, 1.4, 0.5], np.column_stack([turn.as_matrix(), [1, -1.3, 3]])
    write_cloud(tmp_path / "den/scene_obj/scene_downsampled.ply", Y_UP.apply(ROOM) - level[:3, 3])
    np.savetxt(tmp_path / "den/scene_obj/transform_norm.txt", level)
    write(
        tmp_path / "den/take/info.json",
        json.dumps({"scale": 1.03, "transformation": placement.tolist()}),
    )
    write(
        tmp_path / "dataset.csv",
        "sequence_path,start_frame,end_frame,scene,transformation\ntake,300,302,den,info.json",
    )
    for frame in range(3):
        joints = turn.inv().apply(Y_UP.apply(WALK[frame]) - level[:3, 3] - placement[:3, 3]) / 1.03
        vertices = np.tile(np.pad(joints, ((0, 33), (0, 0))), (2, 1))
        write(
            tmp_path / f"den/take/smplx_local/{300 + frame}.obj",
            "".join(f"v {x} {y} {z}\n" for x, y, z in vertices),
        )
    cloud, [recording] = find_gimo(tmp_path, tmp_path / "model.npz")[0].read()
    np.testing.assert_allclose(recording.motion.joints, WALK[:3], atol=1e-9)
    np.testing.assert_allclose(cloud.points, ROOM, atol=1e-5)


def test_amass_skips_shape_files_and_is_resampled(tmp_path):
    (tmp_path / "Lab/s1").mkdir(parents=True)
    np.savez(tmp_path / "Lab/s1/shape.npz", betas=np.zeros(16))
    np.savez(
        tmp_path / "Lab/s1/a walk_poses.npz",
        trans=TRANSL,
        poses=np.pad(POSE, ((0, 0), (0, 90))),
        mocap_framerate=60.0,
    )
    [clip] = read_amass(tmp_path)
    np.testing.assert_allclose(clip.joints, body(seconds=2)[1::2], atol=1e-6)
    assert clip.actor == "Lab/s1"


def test_humanml3d_keeps_its_splits_and_whole_clip_captions(tmp_path):
    write(
        tmp_path / "texts/000001.txt",
        "a person walks.#a/DET#0.0#0.0\nthey slow down#they/PRON#1.0#2.0\n",
    )
    write(tmp_path / "val.txt", "000001\nM000001\n")
    (tmp_path / "new_joints").mkdir()
    for name, scale in (("000001", 1), ("M000001", 1), ("000002", np.nan)):
        np.save(tmp_path / f"new_joints/{name}.npy", body(seconds=2) @ Y_UP.as_matrix().T * scale)
    [clip] = read_humanml3d(tmp_path)
    np.testing.assert_allclose(clip.joints[-1], body(seconds=2)[-1], atol=1e-6)
    assert (clip.split, clip.description, round(clip.seconds, 1)) == (
        "validation",
        "a person walks.",
        3.0,
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"actor": "ann"}, "line 1: the field 'clip' is missing"),
        ({"clip": "../ann_walk"}, "no folder"),
        ({"clip": "ann_walk", "split": "dev"}, "unknown split 'dev'"),
        (
            {"clip": "ann_walk", "segments": [{"activity": "fly", "start": 0, "end": 1}]},
            "unknown activity 'fly'",
        ),
        (
            {"clip": "ann_walk", "segments": [{"activity": "Sit_Down", "start": 2, "end": 1}]},
            "before it starts",
        ),
    ],
)
def test_a_library_s_bad_line_is_named(tmp_path, row, cause):
    (write_small_library(tmp_path) / "index.jsonl").write_text(json.dumps(row))
    with pytest.raises(HisError, match=cause):
        read_library(tmp_path)
