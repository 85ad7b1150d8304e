"""The scene node: turns clouds into the live map of named objects."""

import time
from functools import partial

from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3DArray

from his_gpt_core.formats.stored.saved_map import encode_scene
from his_gpt_core.sensors.cloud_feed import CloudFeed, PlacedCloud
from his_gpt_core.sensors.frames import Conventions, FrameJump
from his_gpt_core.sensors.health import InputHealth
from his_gpt_core.sensors.messages import Transform
from his_gpt_core.sensors.occupancy import decode_grid
from his_gpt_core.sensors.pose_feed import Pose, TimeJump
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene
from his_gpt_ros import msg, srv
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import byte_array, crop_from_message, objects_message
from his_gpt_ros.common.diagnostics import InputMonitor
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import SceneSettings
from his_gpt_ros.scene.area_messages import areas_message, place_of
from his_gpt_ros.scene.map_keeper import MapKeeper
from his_gpt_ros.scene.side_inputs import SideInput, detections_of

_NAMES_WAIT_S = 2.0  # The longest that clouds are held back for label_names.
_CLOUD_QUEUE_DEPTH = 4
_CROP_QUEUE_DEPTH = 64


class SceneNode(ManagedNode[SceneSettings]):
    """`his_scene`: fuses clouds, publishes the map, and serves names, saves and loads."""

    settings_class = SceneSettings

    def __init__(self) -> None:
        super().__init__("his_scene")
        self.add_service(
            srv.RenameObject,
            "his/rename_object",
            lambda request: self.keeper.rename(request.object_id, request.name),
        )
        self.add_service(
            srv.NameArea,
            "his/name_area",
            lambda request: self.keeper.name_area(place_of(request), request.name),
        )
        self.add_service(
            srv.MapFile, "his/save_map", lambda request: self.keeper.save(request.path)
        )
        self.add_service(
            srv.MapFile, "his/load_map", lambda request: self.keeper.load(request.path)
        )

    def configure(self) -> None:
        self._clouds = CloudFeed(
            self.conventions, self.poses.transforms, self.settings.max_cloud_rate_hz
        )
        self._label_names = dict(enumerate(self.settings.label_names))
        self._last_map_cloud: PlacedCloud | None = None
        self._camera_frame: str | None = None
        self._crop_health = InputHealth()
        self.keeper = MapKeeper(self, self._publish_scene)
        self._snapshots = self.create_publisher(msg.SceneSnapshot, "his/_scene", qos.latched())
        self._objects = self.create_publisher(msg.SceneObjects, "his/objects", qos.latched())
        self._areas = self.create_publisher(msg.Areas, "his/areas", qos.latched())

    def activate(self) -> None:
        self._names_input = self.add_input(
            msg.LabelNames, "label_names", self._on_label_names, depth=1, latched=True
        )
        self._names_due_s: float | None = None
        self._side_inputs = self._add_side_inputs()
        if not self.settings.scene_file:
            self._add_cloud_inputs()
        crops = self.add_input(msg.ObjectCrop, "his/_crops", self._on_crop, _CROP_QUEUE_DEPTH)
        self._crop_monitor = InputMonitor("crops", crops, self._crop_health)
        self.keeper.republish()

    def clean_up(self) -> None:
        # Otherwise the forgotten map would stay latched.
        self.destroy_publisher(self._snapshots)
        self.destroy_publisher(self._objects)
        self.destroy_publisher(self._areas)
        self.keeper.close()

    def observe(self, observation: Pose | FrameJump | TimeJump) -> None:
        self._clouds.note(observation)

    def tick(self) -> None:
        self.poses.footing.scene = self.keeper.scene
        self.catch_up()
        for side_input in self._side_inputs:
            side_input.release()
        if self._has_camera():
            self.keeper.warm_up()
        if self._is_waiting_for_names():
            return
        for placed in self._clouds.release(self.now_s()):
            if isinstance(placed, FrameJump):
                self.keeper.fuse(partial(self.keeper.cache.note_jump, placed.T_new_old))
            else:
                self._fuse(placed)

    def statuses(self) -> list[DiagnosticStatus]:
        monitors = [side.monitor for side in self._side_inputs]
        if not self.settings.scene_file:
            monitors.insert(0, self._camera_monitor if self._has_camera() else self._cloud_monitor)
        if self._crop_health.received:
            monitors.append(self._crop_monitor)
        return [*(monitor.report() for monitor in monitors), self.keeper.report()]

    def _publish_scene(self, scene: Scene) -> None:
        if not self.is_active:
            return
        header = self.header()
        data = byte_array(encode_scene(scene))
        self._snapshots.publish(msg.SceneSnapshot(header=header, data=data))
        self._objects.publish(objects_message(scene, header))
        self._areas.publish(areas_message(scene, header))

    def _add_cloud_inputs(self) -> None:
        """The camera node has a topic of its own, since `points` may be remapped to a driver's."""
        health = self._clouds.health
        points = self.add_input(PointCloud2, "points", self._on_cloud, _CLOUD_QUEUE_DEPTH)
        advice = "start a camera, or remap points"
        self._cloud_monitor = InputMonitor("points", points, health, advice)
        self._camera_points = self.add_input(
            PointCloud2, "his/_points", self._on_camera_cloud, _CLOUD_QUEUE_DEPTH
        )
        self._camera_monitor = InputMonitor("points", self._camera_points, health)

    def _has_camera(self) -> bool:
        return not self.settings.scene_file and self._camera_points.publisher_count > 0

    def _add_side_inputs(self) -> list[SideInput]:
        cache = self.keeper.cache

        def use_grid(grid: OccupancyGrid, T_fixed_frame: Transform) -> None:
            cache.set_occupancy(decode_grid(grid, T_fixed_frame))

        def use_detections(message: Detection3DArray, T_fixed_frame: Transform) -> None:
            cache.set_detections(detections_of(message, T_fixed_frame, self._label_names))

        return [
            SideInput(self, self.keeper, OccupancyGrid, "map", use_grid),
            SideInput(self, self.keeper, Detection3DArray, "detections", use_detections),
        ]

    def _on_cloud(self, message: PointCloud2) -> None:
        self._clouds.add_cloud(message, self.now_s())

    def _on_camera_cloud(self, message: PointCloud2) -> None:
        self._camera_frame = message.header.frame_id
        self._on_cloud(message)

    def _on_crop(self, message: msg.ObjectCrop) -> None:
        self._crop_health.received += 1
        with self._crop_health.counting_refusals():
            self.keeper.cache.add_crop(crop_from_message(message))
            self._crop_health.used += 1

    def _fuse(self, placed: PlacedCloud) -> None:
        cache = self.keeper.cache
        names = self._label_names
        is_cameras = placed.message.header.frame_id == self._camera_frame
        conventions = Conventions() if is_cameras else self.conventions  # Always in metres.

        def integrate() -> None:
            cache.integrate_message(placed, conventions, names)

        if not placed.from_sensor:
            self._last_map_cloud = placed
        self.keeper.fuse_input(integrate, self._clouds.health)

    def _on_label_names(self, message: msg.LabelNames) -> None:
        if len(message.values) != len(message.names):
            cause = f"label_names has {len(message.values)} values for {len(message.names)} names"
            self._clouds.health.refuse(HisError(ErrorCode.BAD_CLOUD, cause))
            return
        names = dict(zip(message.values, message.names, strict=True))
        if names != self._label_names:
            self._label_names = names
            if self._last_map_cloud is not None:
                self._fuse(self._last_map_cloud)

    def _is_waiting_for_names(self) -> bool:
        """Names on their way hold the clouds back briefly, so that no revision goes out unnamed."""
        self._names_input.drain()
        if self._label_names or not self._names_input.publisher_count:
            return False
        if self._names_due_s is None:
            self._names_due_s = time.monotonic() + _NAMES_WAIT_S
        return time.monotonic() < self._names_due_s
