"""The agent node's slow threads: they load models, prepare scenes, and publish what people do."""

import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from his_gpt_core.agent import Agent, household_of, load_measuring_models
from his_gpt_core.formats.stored.saved_map import decode_scene
from his_gpt_core.space.preparation import prepare
from his_gpt_core.space.surfaces import keep_unchanged_shapes
from his_gpt_core.world.answer import PersonState
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import Joint
from his_gpt_ros import msg
from his_gpt_ros.agent.markers import object_markers, person_markers
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import event_message, objects_message, person_message
from his_gpt_ros.common.diagnostics import ERROR, OK, WARN, status
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.resources import return_freed_memory
from his_gpt_ros.common.settings import AgentSettings

NOTHING_KEPT = "nothing about people is being kept on disk; set home or memory_file to keep it"
_MAX_DUTY_CYCLE = 0.4  # The share of a core that updates may take. Past it they come less often.
_MAX_STRETCHED_PERIOD_S = 2.0  # Slow updates are spread out no further than this.
_SCENE_PATIENCE_S = 0.5  # The most that questions may delay a new scene.
_OBJECT_MARKER_PERIOD_S = 1.0
_FORECAST_ABOVE_FLOOR_M = 0.03
# transformers patches its own classes while it loads a model, so two loads at once spoil every
# later one. A node that is cleaned up and configured again still has its first load going.
_LOADING = threading.Lock()


class StateTopics:
    """The publishers, which outlast a `StatePublisher` so that their readers stay matched."""

    def __init__(self, node: Node) -> None:
        self.people = node.create_publisher(msg.People, "his/people", qos.reliable(5))
        self.events = node.create_publisher(msg.Event, "his/events", qos.reliable(100))
        self.markers = node.create_publisher(MarkerArray, "his/markers", qos.reliable(5))


class StatePublisher:
    """Runs from when the node is configured until it is cleaned up."""

    def __init__(
        self,
        node: ManagedNode[AgentSettings],
        agent: Agent,
        topics: StateTopics,
        highlighted_ids: Callable[[], Sequence[int]],
    ) -> None:
        """`highlighted_ids` gives the objects whose markers should stand out."""
        self._node = node
        self._agent = agent
        self._topics = topics
        self._highlighted_ids = highlighted_ids
        # Each is set once its loading has ended, well or badly.
        self.is_ready = threading.Event()  # For measured answers.
        self.is_loaded = threading.Event()  # For written ones too.
        self._scene: Scene | None = None
        self._objects: msg.SceneObjects | None = None
        self._snapshots: deque[msg.SceneSnapshot] = deque(maxlen=1)
        self._prepared: deque[Scene] = deque(maxlen=1)
        self._preparer = ThreadPoolExecutor(1, "scenes")
        self._problems: dict[str, HisError] = {}
        self._agent_problems = agent.problems()  # Copied, so that no report waits for a check.
        self._wake = threading.Event()
        self._is_urgent = False
        self._is_closed = False
        self._objects_drawn_s = 0.0
        self._preparing = self._preparer.submit(self._prepare_newest)
        threading.Thread(target=self._run, name="state_publisher", daemon=True).start()

    @property
    def floor_z(self) -> float:
        """The height of the floor in the fixed frame, or 0 before the first scene."""
        return self._scene.floor_z if self._scene else 0.0

    def offer(self, snapshot: msg.SceneSnapshot) -> None:
        """Have this scene swapped in, unless a newer one comes first."""
        self._snapshots.append(snapshot)
        self._preparing = self._preparer.submit(self._prepare_newest)

    def update_now(self) -> None:
        """Publish the waiting events at once, however low `update_rate_hz` is."""
        self._is_urgent = True
        self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._preparer.shutdown(wait=False)
        gc.unfreeze()

    def statuses(self) -> list[DiagnosticStatus]:
        """One each for the models, the scene, the people, and the memory with its watches."""
        verdicts = {
            "models": (WARN, "still loading, or downloading on the first run"),
            "scene": (WARN, "none yet from the scene node"),
            "people": (OK, "following"),
            "memory": self._memory_verdict(),
        }
        if self.is_loaded.is_set():
            verdicts["models"] = (OK, "loaded")
        scene = self._scene
        if scene is not None:
            summary = f"revision {scene.revision}, with {len(scene.objects)} objects"
            verdicts["scene"] = (OK, summary)
        for name, problem in dict(self._problems).items():
            text = str(problem)
            if problem.message.startswith("cannot load the model"):
                text += "; run `his-gpt fetch` while online, and restart"
            verdicts[name] = (ERROR, text)
        return [status(name, level, text) for name, (level, text) in verdicts.items()]

    def _memory_verdict(self) -> tuple[bytes, str]:
        problems = self._agent_problems
        if problems:
            return WARN, "; ".join(problems)
        memory_file = self._agent.config.memory_file
        return OK, f"kept in {memory_file}" if memory_file else NOTHING_KEPT

    def _run(self) -> None:
        self._attempt("models", load_measuring_models)
        wait([self._preparing])  # A question that waited is answered from the latched map.
        threading.Thread(target=self._load_the_rest, name="models", daemon=True).start()
        due_s = 0.0
        while not self._is_closed:
            self._wake.clear()
            has_new_scene = bool(self._prepared)
            if has_new_scene:
                self._swap_scene()
            self.is_ready.set()
            started_s = time.monotonic()
            if self._is_urgent or started_s >= due_s:
                self._is_urgent = False
                used_s = time.thread_time()
                if self._node.is_active:
                    self._attempt("people", self._update)
                self._agent_problems = self._agent.problems()
                due_s = started_s + self._period_s(took_s=time.thread_time() - used_s)
            if has_new_scene:  # The update has let go of the old one.
                return_freed_memory()
            self._wake.wait(due_s - time.monotonic())

    def _load_the_rest(self) -> None:
        with _LOADING:
            if not self._is_closed:
                self._attempt("models", self._agent.warm_up)
        if not self._is_closed:
            gc.freeze()  # Each full collection would stop every thread, to walk all that is loaded.
        self.is_loaded.set()

    def _period_s(self, took_s: float) -> float:
        """The time from the start of an update that used so much CPU to the start of the next."""
        stretched_s = min(took_s / _MAX_DUTY_CYCLE, _MAX_STRETCHED_PERIOD_S)
        return max(1 / self._node.settings.update_rate_hz, stretched_s)

    def _attempt(self, name: str, step: Callable[[], None]) -> None:
        """Run a step. Its failure shows in the status of that name, until the step next works."""
        try:
            step()
            self._problems.pop(name, None)
        except Exception as error:
            if not self._is_closed:
                self._problems[name] = self._node.as_refusal(error)

    def _prepare_newest(self) -> None:
        if self._snapshots and not self._is_closed:
            self._attempt("scene", self._prepare)

    def _prepare(self) -> None:
        """On a thread of its own, so that people are followed meanwhile."""
        snapshot = self._snapshots.pop()
        fixed_frame = self._node.settings.fixed_frame
        if snapshot.header.frame_id != fixed_frame:
            raise HisError(
                ErrorCode.NO_TRANSFORM,
                f"the scene node's fixed_frame is {snapshot.header.frame_id!r}, "
                f"and this node's is {fixed_frame!r}",
            )
        scene = decode_scene(snapshot.data.tobytes(), "the scene node's snapshot")
        keep_unchanged_shapes(self._agent.scene, scene)
        prepare(scene, household_of(self._agent).right_of_way.giving_way(_SCENE_PATIENCE_S))
        self._prepared.append(scene)
        self._wake.set()

    def _swap_scene(self) -> None:
        scene = self._prepared.pop()
        self._agent.observe_scene(scene)
        self._scene = scene
        self._objects = None
        self._is_urgent = True  # Until the next update, each question must measure for itself.

    def _update(self) -> None:
        node = self._node
        states, events = self._agent.update(node.poses_now_s())
        for event in events:
            self._topics.events.publish(event_message(event, node.settings.fixed_frame))
        people = [person_message(state, self.floor_z) for state in states]
        self._topics.people.publish(msg.People(header=node.header(), people=people))
        if self._topics.markers.get_subscription_count():
            self._draw([state for state in states if state.present])

    def _draw(self, states: list[PersonState]) -> None:
        fixed_frame = self._node.settings.fixed_frame
        markers: list[Marker] = []
        for index, state in enumerate(states):
            markers += person_markers(state, index, self._forecast(state), fixed_frame)
        objects_are_due = time.monotonic() > self._objects_drawn_s + _OBJECT_MARKER_PERIOD_S
        if self._scene is not None and objects_are_due:
            if self._objects is None:
                self._objects = objects_message(self._scene, self._node.header())
            markers += object_markers(self._objects, self._highlighted_ids())
            self._objects_drawn_s = time.monotonic()
        self._topics.markers.publish(MarkerArray(markers=markers))

    def _forecast(self, state: PersonState) -> np.ndarray | None:
        """The path ahead of a person who is walking, just above the floor."""
        if state.posture != "walk":
            return None
        ahead = self._agent.situation(state.person_id).forecast.path
        path = np.vstack([state.joints[Joint.PELVIS, :2], ahead])
        heights = np.full(len(path), self.floor_z + _FORECAST_ABOVE_FLOOR_M)
        return np.column_stack([path, heights])
