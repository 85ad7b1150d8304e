import array

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from ros.robot import header
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.formats.scenes.scene_file import write_scene
from his_gpt_core.formats.stored.saved_map import decode_scene, load_scene
from his_gpt_core.world.grid import FREE
from his_gpt_ros import msg, srv
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import cloud_message

SCENE = demo_scene()
IDS = {item.label: item.id for item in SCENE.objects}


def names(objects):
    return {item.id: item.name or item.label for item in objects[-1].objects} if objects else {}


def test_a_map_latched_before_the_node_was_active_arrives_with_its_boxes(running):
    robot = running.reset(his_scene={"label_names": [item.label for item in SCENE.objects]})
    assert robot.transition("his_scene", "deactivate")
    cloud = cloud_message(SCENE.to_cloud(), header())
    robot.publisher(PointCloud2, "camera/points", qos.latched(), readers=0).publish(cloud)
    assert robot.transition("his_scene", "activate")
    robot.wait_for_scene()
    objects = robot.listen(msg.SceneObjects, "his/objects", qos.latched())
    robot.wait(lambda: names(objects) == {item.id: item.label for item in SCENE.objects})
    table = next(item for item in objects[-1].objects if item.label == "coffee table")
    found = [table.pose.position.x, table.pose.position.y, table.size.x, table.size.y, table.size.z]
    np.testing.assert_allclose(found, [1.7, 2.15, 1.1, 0.6, 0.42], atol=0.04)


def test_areas_are_proposed_named_drawn_and_saved(seated, tmp_path):
    def name_area(name, *points, **by_id):
        points = [Point(x=float(x), y=float(y)) for x, y in points]
        request = srv.NameArea.Request(points=points, name=name, **by_id)
        return seated.client.call(srv.NameArea, "his/name_area", request)

    def name_at(x, y):
        message = areas[-1]
        column = int((x - message.info.origin.position.x) / message.info.resolution)
        row = int((y - message.info.origin.position.y) / message.info.resolution)
        return message.areas[message.cells[row * message.info.width + column]].name

    areas = seated.listen(msg.Areas, "his/areas", qos.latched())
    snapshots = seated.listen(msg.SceneSnapshot, "his/_scene", qos.latched())
    seated.wait(lambda: areas)
    (lounge,) = (area for area in areas[-1].areas if area.label == "living room")
    anchor = (lounge.anchor.x, lounge.anchor.y)
    assert name_area("den", area_id=lounge.id).error_code == 0
    assert name_area("nook", (0, 1), (0.6, 1), (0.6, 3), (0, 3)).error_code == 0
    seated.wait(lambda: (name_at(*anchor), name_at(0.3, 2.5)) == ("den", "nook"))
    seated.wait(lambda: len(decode_scene(snapshots[-1].data.tobytes()).area_names) == 2)

    assert "999" in name_area("den", area_id=999).error_msg
    assert name_area("den").error_code == msg.Answer.BAD_REQUEST
    assert name_area("den", anchor, area_id=lounge.id).error_code == msg.Answer.BAD_REQUEST
    assert name_area("x" * 101, anchor).error_code == msg.Answer.OVER_LIMIT

    request = srv.MapFile.Request(path=str(tmp_path / "home.hismap"))
    assert seated.client.call(srv.MapFile, "his/save_map", request).error_code == 0
    assert [entry.name for entry in load_scene(request.path).area_names] == ["den", "nook"]
    assert name_area("", anchor).error_code == name_area("", (0.3, 2.5)).error_code == 0
    seated.wait(lambda: not any(area.name for area in areas[-1].areas))


def test_a_renamed_object_is_asked_for_by_name_and_saved_and_loaded(seated, tmp_path):
    call, path = seated.client.call, str(tmp_path / "maps/home.hismap")

    def rename(object_id, name):
        return call(
            srv.RenameObject,
            "his/rename_object",
            srv.RenameObject.Request(object_id=object_id, name=name),
        )

    objects = seated.listen(msg.SceneObjects, "his/objects", qos.latched())
    assert rename(IDS["armchair"], "Grandma's chair").error_code == 0
    seated.wait(
        lambda: (
            seated.ask("Where is Grandma's chair?").object_ids[:1].tolist() == [IDS["armchair"]]
        ),
        timeout_s=20,
    )
    assert "999" in rename(999, "nothing").error_msg

    assert call(srv.MapFile, "his/save_map", srv.MapFile.Request(path=path)).error_code == 0
    assert (
        ".hismap"
        in call(
            srv.MapFile, "his/save_map", srv.MapFile.Request(path=str(tmp_path / "notes"))
        ).error_msg
    )
    assert rename(IDS["armchair"], "").error_code == 0
    seated.wait(lambda: names(objects).get(IDS["armchair"]) == "armchair")
    (tmp_path / "damaged.hismap").write_bytes(b"PK")
    damaged = call(
        srv.MapFile, "his/load_map", srv.MapFile.Request(path=str(tmp_path / "damaged.hismap"))
    )
    assert damaged.error_code == msg.Answer.BAD_FILE
    assert call(srv.MapFile, "his/load_map", srv.MapFile.Request(path=path)).error_code == 0
    seated.wait(lambda: names(objects).get(IDS["armchair"]) == "Grandma's chair")


def test_a_scene_file_stands_in_for_the_topic(running, tmp_path):
    write_scene(SCENE, tmp_path / "scene.ply")
    robot = running.reset(his_scene={"scene_file": str(tmp_path / "scene.ply")})
    robot.wait_for_scene()
    robot.play(demo_motion())
    assert robot.ask("Which seat is he using?").object_ids[0] == IDS["sofa"]


def test_a_detectors_names_win_and_nav2s_map_is_used(robot):
    robot.show(SCENE)
    objects = robot.listen(msg.SceneObjects, "his/objects", qos.latched())
    snapshots = robot.listen(msg.SceneSnapshot, "his/_scene", qos.latched())
    shelf = robot.wait(
        lambda: (
            objects and next(item for item in objects[-1].objects if item.id == IDS["bookshelf"])
        )
    )
    found = Detection3D(results=[ObjectHypothesisWithPose()])
    found.bbox.center, found.bbox.size = shelf.pose, shelf.size
    found.results[0].hypothesis.class_id, found.results[0].hypothesis.score = "Wine_Rack", 0.9
    robot.publisher(Detection3DArray, "detections").publish(
        Detection3DArray(header=header(), detections=[found])
    )
    robot.wait(lambda: names(objects).get(IDS["bookshelf"]) == "wine rack", timeout_s=30)

    grid = OccupancyGrid(header=header(), data=array.array("b", bytes(400)))
    grid.info.width, grid.info.height, grid.info.resolution, grid.info.origin.position.x = (
        20,
        20,
        0.1,
        6.5,
    )
    robot.publisher(OccupancyGrid, "map", qos.latched(), readers=0).publish(grid)

    def is_free_next_door():
        floor = decode_scene(snapshots[-1].data.tobytes()).grid
        index = floor and floor.index_of(np.array([7.5, 1.0]))
        return floor and (index < floor.cells.shape).all() and floor.cells[tuple(index)] == FREE

    robot.wait(is_free_next_door, timeout_s=30)


def test_either_node_comes_back_from_a_kill_with_the_map_whole(running, tmp_path):
    path = tmp_path / "home.hismap"
    robot = running.reset(his_scene={"map_file": str(path)})
    robot.show(SCENE)
    request = srv.RenameObject.Request(object_id=IDS["sofa"], name="Old Blue")
    assert robot.client.call(srv.RenameObject, "his/rename_object", request).error_code == 0
    robot.drop_publishers()
    for process in robot.nodes.running.values():
        process.kill()
    robot.nodes.stop("scene_node")
    robot.nodes.start("scene_node", map_file=str(path), refresh_period_s=0.3)
    robot.nodes.restart("agent_node")
    robot.wait_for_restart()
    robot.wait_for_scene()
    robot.play(demo_motion())
    assert robot.ask("How far is he from Old Blue?").object_ids[0] == IDS["sofa"]
    assert [item.label for item in load_scene(path).objects] == [
        item.label for item in SCENE.objects
    ]


def test_the_lifecycle_guards_parameters_and_says_why_it_fails(seated, tmp_path):
    assert "unconfigured" in seated.set("his_agent", window_s=30.0).reason
    assert "auto, facts, model" in seated.set("his_agent", mode="guess").reason
    assert seated.transition("his_agent", "deactivate")
    assert "not active" in seated.ask("What is he doing?").error_msg
    assert seated.transition("his_agent", "activate")
    assert "sitting" in seated.ask("What is he doing?").text

    (damaged := tmp_path / "damaged.hismap").write_bytes(b"PK")
    assert seated.transition("his_scene", "deactivate") and seated.transition(
        "his_scene", "cleanup"
    )
    assert seated.set("his_scene", map_file=str(damaged)).successful
    assert not seated.transition("his_scene", "configure")
    seated.problem("his_scene: lifecycle", "damaged")
    assert damaged.read_bytes() == b"PK"
    assert seated.set("his_scene", map_file="").successful
    assert seated.transition("his_scene", "configure") and seated.transition(
        "his_scene", "activate"
    )
