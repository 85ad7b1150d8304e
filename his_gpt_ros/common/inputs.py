"""Subscriptions that take on the QoS of whoever publishes."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from his_gpt_core.sensors.messages import NANOSECOND_S
from his_gpt_ros.common.pose_thinning import Arrival, PoseThinner
from his_gpt_ros.msg import SmplPose

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

LOG_THROTTLE_S = 5  # For a fault that could recur with every message.
_FINGERPRINT_HEAD_BYTES = 2048
_FINGERPRINT_SAMPLES = 512  # Single bytes, spread over the whole message.
_FINGERPRINTS_PER_SLOT = 4  # How many are remembered, for each slot of the queue.


class _Ration(ReentrantCallbackGroup):
    """Hides a fast topic from the executor until the next tick, which takes it in one batch.

    Waking the executor costs far more than taking a message.
    """

    def __init__(self, wakes: int) -> None:
        super().__init__()
        self.wakes_left = wakes

    def can_execute(self, entity: object) -> bool:
        return self.wakes_left > 0


class QosKind(NamedTuple):
    """The two policies that decide whether a subscription gets all that a publisher offers."""

    is_reliable: bool
    is_latched: bool

    @classmethod
    def of(cls, profile: QoSProfile) -> "QosKind":
        return cls(
            is_reliable=profile.reliability == ReliabilityPolicy.RELIABLE,
            is_latched=profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )

    def profile(self, depth: int) -> QoSProfile:
        reliability = ReliabilityPolicy.BEST_EFFORT
        if self.is_reliable:
            reliability = ReliabilityPolicy.RELIABLE
        durability = DurabilityPolicy.VOLATILE
        if self.is_latched:
            durability = DurabilityPolicy.TRANSIENT_LOCAL
        return QoSProfile(depth=depth, reliability=reliability, durability=durability)


class Input:
    """A topic, with a subscription for each kind of QoS that its publishers use.

    No single QoS gets a best-effort camera, a latched map and every reliable pose. A message that
    comes through several of the subscriptions is delivered once.
    """

    _MOST_WAKES_A_TICK = 4  # Each frame of a camera at 30 Hz is taken as it comes.

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        receive: Callable[[Any], None],
        depth: int,
        latched: bool = False,
    ) -> None:
        """`receive` gets each message. `latched` is for the subscription that is always open."""
        self._node = node
        self._type = message_type
        self._topic = topic
        self._receive = receive
        self._depth = depth
        self._subscriptions: dict[QosKind, Any] = {}
        self._first_taker: dict[int, QosKind] = {}
        self._ration = _Ration(self._MOST_WAKES_A_TICK)
        self.topic_name = node.resolve_topic_name(topic)
        self.publisher_count = 0
        self.waited_s = 0.0  # How long the message that `receive` has lay in the queue.
        self._subscribe(QosKind(is_reliable=True, is_latched=latched))

    def expect_best_effort(self) -> None:
        """Also queue what a best-effort publisher sends before the first tick."""
        self._subscribe(QosKind(is_reliable=False, is_latched=False))

    def tick(self) -> None:
        """Call this several times a second."""
        self.drain()
        self._ration.wakes_left = self._MOST_WAKES_A_TICK
        self._follow_publishers()

    def drain(self) -> None:
        """Take what has arrived. The executor's one message a round is too few for a fast topic."""
        for kind in self._subscriptions:
            self._drain(kind)

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def _follow_publishers(self) -> None:
        """Open and close subscriptions, to suit those who publish now."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        wanted = [QosKind.of(publisher.qos_profile) for publisher in publishers]
        self.publisher_count = len(wanted)
        for kind in set(wanted) - set(self._subscriptions):
            self._subscribe(kind)
        # The first stays, so that a usual publisher who comes later loses not even one message.
        _, *later_kinds = self._subscriptions
        for kind in set(later_kinds) - set(wanted):
            self._drain(kind)
            self._node.destroy_subscription(self._subscriptions.pop(kind))
            self._first_taker.clear()

    def _subscribe(self, kind: QosKind) -> None:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscriptions[kind] = self._node.create_subscription(
            self._type,
            self._topic,
            partial(self._on_data, kind),
            kind.profile(self._depth),
            callback_group=self._ration,
            event_callbacks=quiet,
            raw=True,
        )

    def _on_data(self, kind: QosKind, data: bytes) -> None:
        self._ration.wakes_left -= 1
        self._deliver(kind, Arrival(data, time.time()))
        if kind in self._subscriptions:
            self._drain(kind)

    def _drain(self, kind: QosKind) -> None:
        handle = self._subscriptions[kind].handle
        for _ in range(self._depth):
            with handle:
                taken = handle.take_message(self._type, True)
            if taken is None:
                return
            data, details = taken
            received_s = details["received_timestamp"] * NANOSECOND_S
            self._deliver(kind, Arrival(data, received_s or time.time()))  # Cyclone DDS gives 0.

    def _deliver(self, kind: QosKind, arrival: Arrival) -> None:
        is_copy = len(self._subscriptions) > 1 and self._note_taker(kind, arrival.data) != kind
        if not is_copy:
            self._take(arrival)

    def _take(self, arrival: Arrival) -> None:
        self.waited_s = max(time.time() - arrival.time_s, 0.0)
        try:
            message = deserialize_message(arrival.data, self._type)
        except Exception as error:
            # Such as text that is not UTF-8, or another release's type of the same name.
            warning = f"unreadable message on {self.topic_name}: {error}"
            self._node.get_logger().warning(warning, throttle_duration_sec=LOG_THROTTLE_S)
            return
        self._receive(message)

    def _note_taker(self, kind: QosKind, data: bytes) -> QosKind:
        """Note that a subscription has taken this message, and return the first that did."""
        first_taker = self._first_taker.setdefault(_fingerprint(data), kind)
        if len(self._first_taker) > _FINGERPRINTS_PER_SLOT * self._depth:
            oldest = next(iter(self._first_taker))
            del self._first_taker[oldest]
        return first_taker


class PoseInput(Input):
    """`smpl_pose`, thinned before it is decoded."""

    _MOST_WAKES_A_TICK = 1  # A question or a cloud takes in the waiting poses for itself.

    def __init__(self, node: Node, receive: Callable[[SmplPose], None], depth: int) -> None:
        super().__init__(node, SmplPose, "smpl_pose", receive, depth)
        self._thinner = PoseThinner()

    def tick(self) -> None:
        drained_s = time.time()
        super().tick()
        for arrival in self._thinner.last_poses(drained_s):
            super()._take(arrival)

    def newly_skipped(self) -> int:
        """How many were dropped since the last call."""
        skipped = self._thinner.skipped
        self._thinner.skipped = 0
        return skipped

    def _take(self, arrival: Arrival) -> None:
        if self._thinner.keeps(arrival):
            super()._take(arrival)


def _fingerprint(data: bytes) -> int:
    """A hash of a serialised message, which reads only a little of a large one."""
    stride = 1 + len(data) // _FINGERPRINT_SAMPLES
    return hash((len(data), data[:_FINGERPRINT_HEAD_BYTES], data[::stride]))
