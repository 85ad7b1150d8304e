"""The scene node's two slow threads: one fuses clouds, and one finds objects, publishes and saves."""

import glob
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from diagnostic_msgs.msg import DiagnosticStatus

from his_gpt_core.formats.stored.saved_map import SUFFIX, load_scene, save_scene
from his_gpt_core.perception.object_cache import ObjectCache, ObjectCacheConfig
from his_gpt_core.perception.scene_builder import open_scene
from his_gpt_core.sensors.health import InputHealth
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene
from his_gpt_ros.common.diagnostics import ERROR, OK, WARN, status
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.parameters import settings_for
from his_gpt_ros.common.settings import SceneSettings

MAX_NAME_CHARACTERS = 100
_MAX_BACKLOG = 6


class MapKeeper:
    def __init__(self, node: ManagedNode[SceneSettings], publish: Callable[[Scene], None]) -> None:
        """`publish` gets each new revision, on this object's own thread."""
        settings = node.settings
        self._node = node
        self._publish = publish
        self.cache = ObjectCache(settings_for(ObjectCacheConfig, settings))
        self.scene: Scene | None = None
        self._map_file = _map_path(settings.map_file) if settings.map_file else None
        self._saved: Scene | None = None
        self._saved_s = 0.0
        self._is_closed = False
        self._save_lock = threading.Lock()
        self._problem: HisError | None = None
        self._fuser = ThreadPoolExecutor(1, "fuse")
        self._backlog = threading.Semaphore(_MAX_BACKLOG)
        self._commands: SimpleQueue[tuple[Callable[[], None], Future] | None] = SimpleQueue()
        if self._map_file is not None:
            for unfinished in self._map_file.parent.glob(
                f".{glob.escape(self._map_file.name)}.{'[0-9a-f]' * 32}"
            ):
                unfinished.unlink()  # left by a kill in the middle of a save
        # A saved map holds the names that users gave, so it comes before the file that it began from.
        if self._map_file is not None and self._map_file.exists():
            self.cache.restore(load_scene(self._map_file))
        elif settings.scene_file:
            self._load(settings.scene_file)
        threading.Thread(target=self._run, name="refresh", daemon=True).start()

    def fuse(self, step: Callable[[], None], may_skip: bool = False) -> bool:
        """Run a change to the cache, in order with the others. False where it was skipped to keep up."""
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
        if len(name) > MAX_NAME_CHARACTERS:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"the name is longer than the limit of {MAX_NAME_CHARACTERS} characters",
            )
        return self._command(partial(self.cache.rename, object_id, " ".join(name.split())))

    def save(self, path: str) -> Future:
        return self._command(partial(self._save, _map_path(self._path_or_own(path))))

    def load(self, path: str) -> Future:
        return self._command(partial(self._load, self._path_or_own(path)))

    def republish(self) -> None:
        """Send the map again, which may have changed while the node was inactive."""
        self._command(lambda: self._publish(self.scene) if self.scene else None)

    def close(self) -> None:
        self._is_closed = True
        self._commands.put(None)
        self._fuser.shutdown(wait=False, cancel_futures=True)
        self._autosave()

    def report(self) -> DiagnosticStatus:
        values = {"voxels": self.cache.voxel_count, "map_file": self._map_file or ""}
        if self._problem is not None:
            return status("map", ERROR, str(self._problem), **values)
        if self.scene is None:
            return status("map", WARN, "empty so far", **values)
        return status(
            "map", OK, f"{len(self.scene.objects)} objects", revision=self.scene.revision, **values
        )

    def _command(self, step: Callable[[], None]) -> Future:
        """Done once the change is published and saved."""
        done: Future = Future()
        self._commands.put((step, done))
        return done

    def _run(self) -> None:
        due_s = 0.0
        while True:
            try:
                command = self._commands.get(timeout=max(due_s - time.monotonic(), 0))
            except Empty:
                started_s, before = time.monotonic(), self.scene
                try:
                    self._refresh()
                    if time.monotonic() > self._saved_s + self._node.settings.save_period_s:
                        self._autosave()
                except Exception as error:
                    self._problem = self._node.as_refusal(error)
                # At most half of a core, however large the map; but the first revision is not kept waiting.
                period_s = (
                    0.1
                    if before is self.scene is None and not self._problem
                    else self._node.settings.refresh_period_s
                )
                due_s = started_s + max(period_s, min(2 * (time.monotonic() - started_s), 10.0))
                continue
            if command is None:
                return
            step, done = command
            try:
                step()
                self._refresh()
                self._autosave()
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

    def _refresh(self) -> None:
        scene = self.cache.refresh() or self.cache.scene
        if scene is not None and scene is not self.scene and not self._is_closed:
            self.scene, self._problem = scene, None
            self._publish(scene)

    def _autosave(self) -> None:
        with self._save_lock:
            if self._map_file is not None and (scene := self.scene) is not self._saved:
                self._saved_s = time.monotonic()
                self._save(self._map_file)
                self._saved, self._problem = scene, None

    def _save(self, path: Path) -> None:
        if self.scene is None:
            raise HisError(ErrorCode.NO_SCENE, "there is no map to save yet")
        path.parent.mkdir(parents=True, exist_ok=True)
        save_scene(self.scene, path)

    def _load(self, path: str) -> None:
        settings = self._node.settings
        scene = open_scene(
            Path(path).expanduser(), settings.ignore_labels, settings.cloud_up, settings.cloud_unit
        )
        self.cache.restore(scene)

    def _path_or_own(self, path: str) -> str:
        if not (path or self._map_file):
            raise HisError(
                ErrorCode.BAD_REQUEST, "give a path, or set the scene node's map_file parameter"
            )
        return path or str(self._map_file)


def _map_path(text: str) -> Path:
    """The suffix is required, so that a request can never write over any other kind of file."""
    path = Path(text).expanduser()
    if path.suffix != SUFFIX:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"a map's file name must end in {SUFFIX}, and {text!r:.200} does not",
        )
    return path
