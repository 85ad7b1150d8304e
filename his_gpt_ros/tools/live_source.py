"""The running nodes, as the browser page's source."""

import threading
from collections import deque

import numpy as np
from std_msgs.msg import Header

from his_gpt_core.formats.stored.saved_map import decode_scene
from his_gpt_core.sensors.messages import stamp_s, xyz
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_ros import msg
from his_gpt_ros.client import HisClient
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import answer_from_message

_KEPT_FRAMES = 2000  # Of each person.


class LiveSource:
    """Shows what the agent itself holds. The slider looks back, but questions are about now."""

    is_live = True

    def __init__(self, client: HisClient) -> None:
        self.scene: Scene | None = None
        self._client = client
        self._tracks: dict[str, deque[tuple[float, np.ndarray]]] = {}
        self._lock = threading.Lock()
        client.node.create_subscription(
            msg.SceneSnapshot, "his/_scene", self._on_scene, qos.latched()
        )
        client.node.create_subscription(msg.People, "his/people", self._on_people, qos.reliable(5))

    def motions(self) -> dict[str, Motion]:
        with self._lock:
            tracks = {person_id: list(track) for person_id, track in self._tracks.items()}
        motions = {}
        for person_id, track in tracks.items():
            times, joints = zip(*track, strict=True)
            motions[person_id] = Motion(np.array(joints), np.array(times))
        return motions

    def ask(self, question: str, time_s: float) -> Answer:
        answer = self._client.ask(question, conversation_id=self._client.node.get_name())
        if answer.error_code:
            raise HisError(ErrorCode(answer.error_code), answer.error_msg)
        return answer_from_message(answer)

    def _on_scene(self, snapshot: msg.SceneSnapshot) -> None:
        self.scene = decode_scene(snapshot.data.tobytes())

    def _on_people(self, message: msg.People) -> None:
        present = [person for person in message.people if person.present]
        with self._lock:
            self._tracks = {person.person_id: self._extended_track(person) for person in present}

    def _extended_track(self, person: msg.Person) -> deque[tuple[float, np.ndarray]]:
        """Their track with this pose at its end. It starts afresh where time has jumped back."""
        track = self._tracks.get(person.person_id, deque(maxlen=_KEPT_FRAMES))
        time_s = stamp_s(Header(stamp=person.last_seen))
        if track and time_s < track[-1][0]:
            track.clear()
        if not track or time_s > track[-1][0]:
            track.append((time_s, np.array([xyz(point) for point in person.joints])))
        return track
