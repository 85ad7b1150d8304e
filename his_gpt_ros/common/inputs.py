"""Subscriptions that take on the QoS of whoever publishes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

Kind = tuple[bool, bool]  # is reliable, is latched


class Input:
    """No one QoS gets a best-effort camera, a latched map and every reliable pose: this has one for each in use."""

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        receive: Callable[[Any], None],
        depth: int,
        latched: bool = False,
    ) -> None:
        self._node, self._type, self._topic, self._receive, self._depth = (
            node,
            message_type,
            topic,
            receive,
            depth,
        )
        self._subscriptions: dict[Kind, Any] = {}
        self._first_taker: dict[int, Kind] = {}
        self.topic_name = node.resolve_topic_name(topic)
        self.publisher_count = 0
        self._subscribe((True, latched))

    def follow_publishers(self) -> None:
        wanted = [
            (
                publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            )
            for publisher in self._node.get_publishers_info_by_topic(self._topic)
        ]
        self.publisher_count = len(wanted)
        for kind in set(wanted) - set(self._subscriptions):
            self._subscribe(kind)
        # The first subscription stays, so that a usual publisher who comes later loses not even its first message.
        for kind in set(list(self._subscriptions)[1:]) - set(wanted):
            self._drain(kind)
            self._node.destroy_subscription(self._subscriptions.pop(kind))
            self._first_taker.clear()

    def drain(self) -> None:
        """Take what has arrived. The executor takes one message a round, which cannot keep up with a fast topic."""
        for kind in self._subscriptions:
            self._drain(kind)

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def _subscribe(self, kind: Kind) -> None:
        is_reliable, is_latched = kind
        profile = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE
            if is_reliable
            else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL
            if is_latched
            else DurabilityPolicy.VOLATILE,
        )
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscriptions[kind] = self._node.create_subscription(
            self._type,
            self._topic,
            partial(self._on_data, kind),
            profile,
            event_callbacks=quiet,
            raw=True,
        )

    def _on_data(self, kind: Kind, data: bytes) -> None:
        self._deliver(kind, data)
        if kind in self._subscriptions:
            self._drain(kind)

    def _drain(self, kind: Kind) -> None:
        handle = self._subscriptions[kind].handle
        for _ in range(self._depth):
            with handle:
                taken = handle.take_message(self._type, True)
            if taken is None:
                return
            self._deliver(kind, taken[0])

    def _deliver(self, kind: Kind, data: bytes) -> None:
        if len(self._subscriptions) > 1:
            key = hash((len(data), data[:2048], data[:: 1 + len(data) // 512]))
            if self._first_taker.setdefault(key, kind) != kind:
                return
            if len(self._first_taker) > 4 * self._depth:
                del self._first_taker[next(iter(self._first_taker))]
        try:
            message = deserialize_message(data, self._type)
        except (
            Exception
        ) as error:  # such as text that is not UTF-8, or another release's type of the same name
            self._node.get_logger().warning(
                f"unreadable message on {self.topic_name}: {error}", throttle_duration_sec=5
            )
            return
        self._receive(message)
