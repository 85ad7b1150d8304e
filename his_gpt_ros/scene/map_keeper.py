"""The scene node's slow threads: one fuses clouds, and one finds objects, publishes and saves."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from diagnostic_msgs.msg import DiagnosticStatus

from his_gpt_core.formats.stored.saved_map import load_scene
from his_gpt_core.perception.live_map.renaming import with_area_name, with_name
from his_gpt_core.perception.object_cache import ObjectCache, ObjectCacheConfig
from his_gpt_core.perception.scene_builder import open_scene
from his_gpt_core.sensors.health import InputHealth
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene
from his_gpt_ros.common.diagnostics import ERROR, OK, WARN, status
from his_gpt_ros.common.home import MAP_NAME, file_in_home
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.parameters import settings_for
from his_gpt_ros.common.resources import lower_priority
from his_gpt_ros.common.settings import SceneSettings
from his_gpt_ros.scene.map_file import SavedMap, map_path, save_map

_MAX_BACKLOG = 3  # Clouds waiting to be fused, of 5 MB or more each. One more is skipped.
_FIRST_REVISION_POLL_S = 0.1
_MAX_DUTY_CYCLE = 0.5  # The share of a core that refreshing may take, however large the map.
_MAX_STRETCHED_PERIOD_S = 10.0  # Slow refreshes are spread out no further than this.
_MAPPING_NICENESS = 5  # A revision can wait for a pose, an answer, and the rest of the robot.
_MISPLACED = (
    "the camera's views do not fit the map where the localiser puts them: "
    "give the robot its pose, or delete map_file if that is of another place"
)


class MapKeeper:
    """Owns the live map, from when the node is configured until it is cleaned up."""

    def __init__(self, node: ManagedNode[SceneSettings], publish: Callable[[Scene], None]) -> None:
        """`publish` gets each new revision, on this object's own thread."""
        settings = node.settings
        self._node = node
        self._publish = publish
        self.cache = ObjectCache(settings_for(ObjectCacheConfig, settings))
        self.scene: Scene | None = None
        map_file = settings.map_file or file_in_home(settings.home, MAP_NAME)
        self._file = SavedMap(map_path(map_file)) if map_file else None
        self._upsets = 0
        self._saved: Scene | None = None
        self._saved_s = 0.0
        self._is_closed = False
        self._is_warm = False
        self._save_lock = threading.Lock()
        self._problem: HisError | None = None
        self._fuser = ThreadPoolExecutor(1, "fuse")
        self._backlog = threading.Semaphore(_MAX_BACKLOG)
        self._commands: SimpleQueue[tuple[Callable[[], None], Future] | None] = SimpleQueue()
        # A saved map holds the names that users gave, so it comes before the file it began from.
        if self._file is not None and self._file.path.exists():
            self.cache.restore(load_scene(self._file.path))
        elif settings.scene_file:
            self.cache.restore(self._open(settings.scene_file))
        threading.Thread(target=self._run, name="refresh", daemon=True).start()

    def fuse(self, step: Callable[[], None], may_skip: bool = False) -> bool:
        """Queue a change to the cache, in order. False where it was skipped to keep up."""
        if may_skip and not self._backlog.acquire(blocking=False):
            return False
        work = self._fuser.submit(step)
        if may_skip:
            work.add_done_callback(lambda _: self._backlog.release())
        return True

    def fuse_input(
        self, step: Callable[[], None], health: InputHealth, may_skip: bool = True
    ) -> None:
        """As `fuse`, and counts the input in `health` as used, refused or skipped."""

        def counted() -> None:
            try:
                step()
                health.used += 1
            except Exception as error:
                health.refuse(self._node.as_refusal(error))

        is_queued = self.fuse(counted, may_skip)
        if not is_queued:
            health.skipped += 1

    def rename(self, object_id: int, name: str) -> Future:
        """Name an object. The future is done once the map is published and saved."""

        def step() -> None:
            self._save_first(with_name(self.cache.scene, object_id, name))
            self.cache.rename(object_id, name)

        return self._command(step)

    def name_area(self, where: int | list[tuple[float, float]], name: str) -> Future:
        """Correct the areas. The future is done once the map is published and saved."""

        def step() -> None:
            self._save_first(with_area_name(self.cache.scene, where, name))
            self.cache.name_area(where, name)

        return self._command(step)

    def save(self, path: str) -> Future:
        """Write the map to `path`, or where that is empty to `map_file`."""
        file = map_path(self._path_or_own(path))
        return self._command(lambda: self._save(self.scene, file))

    def load(self, path: str) -> Future:
        """Replace the map with the one at `path`, or where that is empty at `map_file`."""
        path = self._path_or_own(path)

        def step() -> None:
            scene = self._open(path)
            self._save_first(scene)
            self.cache.restore(scene)

        return self._command(step)

    def warm_up(self) -> None:
        """Load the networks ahead of the first cloud, which would wait seconds for them."""
        if not self._is_warm:
            self._is_warm = True
            self._command(_load_networks)

    def republish(self) -> None:
        """Send the map again, which may have changed while the node was inactive."""
        self._command(self._publish_if_any)

    def close(self) -> None:
        """Stop both threads, and save what is unsaved."""
        self._is_closed = True
        self._commands.put(None)
        self._fuser.shutdown(wait=False, cancel_futures=True)
        self._autosave()

    def report(self) -> DiagnosticStatus:
        map_file = self._file.path if self._file else ""
        values = {
            "voxels": self.cache.voxel_count,
            "map_file": map_file,
            "poses_received": self._node.poses.health.received,
        }
        if self._problem is not None:
            return status("map", ERROR, str(self._problem), **values)
        if self.scene is None:
            return status("map", WARN, "empty so far", **values)
        if self.scene.is_misplaced:
            return status("map", WARN, _MISPLACED, **values)
        summary = f"{len(self.scene.objects)} objects"
        return status("map", OK, summary, revision=self.scene.revision, **values)

    def _command(self, step: Callable[[], None]) -> Future:
        """It fails only if the step does, which must then have changed nothing."""
        done: Future = Future()
        self._commands.put((step, done))
        return done

    def _run(self) -> None:
        due_s = 0.0
        while True:
            try:
                command = self._commands.get(timeout=max(due_s - time.monotonic(), 0))
            except Empty:
                due_s = self._refresh_on_schedule()
                continue
            if command is None:
                return
            self._carry_out(*command)

    def _refresh_on_schedule(self) -> float:
        """Refresh, and save if that is due. Returns when to do so next, on the monotonic clock."""
        started_s = time.monotonic()
        self._catch_up(self._node.settings.save_period_s)
        period_s = self._node.settings.refresh_period_s
        if self.scene is None and not self._problem:
            period_s = _FIRST_REVISION_POLL_S
        took_s = time.monotonic() - started_s
        stretched_s = min(took_s / _MAX_DUTY_CYCLE, _MAX_STRETCHED_PERIOD_S)
        return started_s + max(period_s, stretched_s)

    def _carry_out(self, step: Callable[[], None], done: Future) -> None:
        try:
            step()
        except Exception as error:
            done.set_exception(error)
            return
        self._catch_up(save_period_s=0.0)
        done.set_result(None)

    def _catch_up(self, save_period_s: float) -> None:
        try:
            self._refresh()
            if time.monotonic() >= self._saved_s + save_period_s:
                self._autosave()
        except Exception as error:
            self._problem = self._node.as_refusal(error)

    def _refresh(self) -> None:
        scene = self.cache.refresh() or self.cache.scene
        if scene is not None and scene is not self.scene and not self._is_closed:
            if self.scene is None:  # No question can be answered before the first.
                lower_priority(_MAPPING_NICENESS)
                self.fuse(partial(lower_priority, _MAPPING_NICENESS))
            self.scene = scene
            self._problem = None
            self._publish(scene)

    def _publish_if_any(self) -> None:
        if self.scene:
            self._publish(self.scene)

    def _autosave(self) -> None:
        scene = self.scene
        if self._file is not None and scene is not None and scene is not self._saved:
            self._saved_s = time.monotonic()
            self._save(scene, self._file.path)
            self._saved = scene
            self._problem = None

    def _save_first(self, changed: Scene) -> None:
        """A change is saved before it is made, so that one that cannot be kept is refused whole."""
        if self._file is not None:
            self._save(changed, self._file.path)

    def _save(self, scene: Scene | None, path: Path) -> None:
        with self._save_lock:
            upsets = self.cache.upsets
            if self._file is not None and upsets != self._upsets:
                self._file.keep_copy()
            self._upsets = upsets
            save_map(scene, path)

    def _open(self, path: str) -> Scene:
        settings = self._node.settings
        file = Path(path).expanduser()
        reading = (settings.ignore_labels, settings.cloud_up, settings.cloud_unit)
        return open_scene(file, *reading, name_by_look=False)  # The cache does that.

    def _path_or_own(self, path: str) -> str:
        if path:
            return path
        if self._file is None:
            raise HisError(
                ErrorCode.BAD_REQUEST, "give a path, or set the scene node's map_file parameter"
            )
        return str(self._file.path)


def _load_networks() -> None:
    from his_gpt_core.perception.networks import shipped_scene_encoder, shipped_segmenter

    shipped_segmenter()
    shipped_scene_encoder()
