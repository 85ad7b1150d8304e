"""The agent node's slow thread: loads the models, swaps in scenes, and publishes what people are doing."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from his_gpt_core.agent import Agent
from his_gpt_core.formats.stored.saved_map import decode_scene
from his_gpt_core.space.preparation import prepare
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
from his_gpt_ros.common.settings import AgentSettings

_GREATEST_LOAD = 0.3  # the share of the time that updates may take; past it they come less often
# transformers patches its own classes while it loads a model, so two loads at once spoil every later one. A node that
# is cleaned up and configured again still has its first load going.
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
        self.is_ready = threading.Event()
        self._scene: Scene | None = None
        self._objects: msg.SceneObjects | None = None
        self._snapshots: deque[msg.SceneSnapshot] = deque(maxlen=1)
        self._problems: dict[str, HisError] = {}
        self._wake, self._is_closed = threading.Event(), False
        self._objects_drawn_s = 0.0
        threading.Thread(target=self._run, name="state_publisher", daemon=True).start()

    @property
    def floor_z(self) -> float:
        return self._scene.floor_z if self._scene else 0.0

    def offer(self, snapshot: msg.SceneSnapshot) -> None:
        self._snapshots.append(snapshot)
        self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    def statuses(self) -> list[DiagnosticStatus]:
        models = (
            (OK, "loaded")
            if self.is_ready.is_set()
            else (WARN, "still loading, or downloading on the first run")
        )
        scene = (WARN, "none yet from the scene node")
        if self._scene is not None:
            scene = OK, f"revision {self._scene.revision}, with {len(self._scene.objects)} objects"
        verdicts = {"models": models, "scene": scene, "people": (OK, "following")}
        for name, problem in dict(self._problems).items():
            is_missing = problem.message.startswith("cannot load the model")
            verdicts[name] = (
                ERROR,
                f"{problem}{'; run `his-gpt fetch` while online, and restart' if is_missing else ''}",
            )
        return [status(name, *verdict) for name, verdict in verdicts.items()]

    def _run(self) -> None:
        with _LOADING:
            if not self._is_closed:
                self._attempt("models", self._agent.warm_up)
        due_s = 0.0
        while not self._is_closed:
            self._wake.clear()
            if self._snapshots:
                self._attempt("scene", self._swap_scene)
            self.is_ready.set()
            if (started_s := time.monotonic()) >= due_s:
                if self._node.is_active:
                    self._attempt("people", self._update)
                took_s = time.monotonic() - started_s
                due_s = started_s + max(
                    1 / self._node.settings.update_rate_hz, min(took_s / _GREATEST_LOAD, 2.0)
                )
            self._wake.wait(due_s - time.monotonic())

    def _attempt(self, name: str, step: Callable[[], None]) -> None:
        try:
            step()
            self._problems.pop(name, None)
        except Exception as error:
            if not self._is_closed:
                self._problems[name] = self._node.as_refusal(error)

    def _swap_scene(self) -> None:
        snapshot, fixed_frame = self._snapshots.pop(), self._node.settings.fixed_frame
        if snapshot.header.frame_id != fixed_frame:
            raise HisError(
                ErrorCode.NO_TRANSFORM,
                f"the scene node's fixed_frame is {snapshot.header.frame_id!r}, and this node's is {fixed_frame!r}",
            )
        scene = decode_scene(snapshot.data.tobytes(), "the scene node's snapshot")
        prepare(scene)
        self._agent.observe_scene(scene)
        self._scene, self._objects = scene, None

    def _update(self) -> None:
        node = self._node
        states, events = self._agent.update(node.poses_now_s())
        people = [person_message(state, self.floor_z) for state in states]
        self._topics.people.publish(msg.People(header=node.header(), people=people))
        for event in events:
            self._topics.events.publish(event_message(event, node.settings.fixed_frame))
        if self._topics.markers.get_subscription_count():
            self._draw([state for state in states if state.present])

    def _draw(self, states: list[PersonState]) -> None:
        node = self._node
        markers: list[Marker] = []
        for index, state in enumerate(states):
            markers += person_markers(
                state, index, self._forecast(state), node.settings.fixed_frame
            )
        if self._scene is not None and time.monotonic() > self._objects_drawn_s + 1:
            self._objects = self._objects or objects_message(self._scene, node.header())
            markers += object_markers(self._objects, self._highlighted_ids())
            self._objects_drawn_s = time.monotonic()
        self._topics.markers.publish(MarkerArray(markers=markers))

    def _forecast(self, state: PersonState) -> np.ndarray | None:
        if state.posture != "walk":
            return None
        path = np.vstack(
            [state.joints[Joint.PELVIS, :2], self._agent.situation(state.person_id).forecast.path]
        )
        return np.column_stack([path, np.full(len(path), self.floor_z + 0.03)])
