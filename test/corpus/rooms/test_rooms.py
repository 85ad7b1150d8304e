import numpy as np
import pytest
from scipy.spatial import KDTree

from his_gpt_core.corpus.furniture import catalogue as furniture_catalogue
from his_gpt_core.corpus.furniture.kinds import make_shape
from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.furnishing import ROOM_KINDS
from his_gpt_core.corpus.rooms.generator import generate_home, generate_room
from his_gpt_core.corpus.rooms.scans import STYLES
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.kinds import FORMS

needs_meshes = pytest.mark.skipif(
    not furniture_catalogue.is_installed(), reason="sweethome3d-furniture is missing"
)


@pytest.fixture(scope="module")
def office():
    pytest.importorskip("open3d")
    return generate_room(3, "office", catalogue=False)


def test_a_seed_gives_one_room():
    first, again, other = (generate_room(seed, catalogue=False) for seed in (5, 5, 6))
    np.testing.assert_array_equal(first.surfaces.mesh.vertices, again.surfaces.mesh.vertices)
    assert first.size.tolist() != other.size.tolist()
    with pytest.raises(HisError, match="living room"):
        generate_room(0, "garage")


@pytest.mark.parametrize("kind", ROOM_KINDS)
def test_furniture_is_inside_the_walls_and_leaves_floor_to_walk_on(kind):
    for seed in range(3):
        room = generate_room(seed, kind, catalogue=False)
        for piece in room.furniture:
            if piece.label not in ("door", "window"):
                assert (piece.placed.vertices[:, :2] > 0).all() and (
                    piece.placed.vertices[:, :2] < room.size
                ).all()
        assert (room.free_floor().cells == FREE).sum() > 40


def test_every_builder_makes_a_shape_that_stands_on_the_floor():
    for kind, spec in FORMS.items():
        shape = make_shape(kind, np.random.default_rng(1), catalogue=False)
        assert (shape is None) == (not spec.builder)
        if shape is not None:
            assert shape.vertices[:, 2].min() == 0 and len(shape.colours) == len(shape.faces), kind


def test_seats_and_beds_are_on_their_furniture():
    pytest.importorskip("open3d")
    home = generate_home(0, catalogue=False)
    places = [(piece, seat.position) for piece in home.furniture for seat in piece.seats]
    places += [(piece, piece.bed.centre) for piece in home.furniture if piece.bed]
    assert {"sofa", "bed"} <= {piece.label for piece, _ in places}
    for piece, place in places:
        alone = type(home.surfaces)({piece.id: (piece.label, piece.placed)})
        drop, _, _ = alone.cast(place + np.array([0, 0, 0.15]), np.array([[0, 0, -1.0]]))
        assert drop[0] == pytest.approx(0.15, abs=0.1), piece.label


@pytest.mark.parametrize("style", STYLES)
def test_a_scan_lies_on_the_objects_that_it_names(office, style):
    scene = office.scan(1, style, spacing_m=0.04)
    truth = office.surfaces.sample(0.02, np.random.default_rng(0))
    assert len(scene.things) >= 2
    for item in scene.things:
        assert item.label == office.by_id[item.id].label
        assert (
            np.median(KDTree(truth.points[truth.instances == item.id]).query(item.points)[0]) < 0.06
        )


def test_the_camera_measures_depth_and_a_person_hides_what_is_behind(office):
    empty = type(office)(office.kind, office.size, office.floor, office.walls, ())
    eye = np.array([*office.size / 2, 1.5])
    pose, camera = look_at(eye, eye - [0, 0, 1]), DepthCamera(40, 30, horizontal_fov_deg=30)
    assert np.linalg.det(pose) == pytest.approx(1)
    np.testing.assert_allclose(camera.capture(empty.surfaces, pose).points[:, 2], 1.5, atol=0.02)
    joints = eye - [0, 0, 1] + np.linspace(-0.3, 0.3, 22)[:, None] * [1, 0, 0]
    assert camera.capture(empty.surfaces, pose, [joints]).points[:, 2].min() < 1.0


@needs_meshes
def test_a_catalogue_chair_has_its_real_size_and_its_back_behind():
    chair = furniture_catalogue.load_model("scopia/silla_teca")  # the catalogue turns this one
    np.testing.assert_allclose(chair.size, [0.58, 0.67, 0.98], atol=0.01)
    assert chair.vertices[chair.vertices[:, 2] > 0.85, 1].mean() > 0.15
