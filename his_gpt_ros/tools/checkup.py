"""What is wrong with a running system, from its diagnostics and its graph."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, ReliabilityPolicy, qos_check_compatible

from his_gpt_ros.common import qos
from his_gpt_ros.common.diagnostics import HARDWARE_ID, OK

_INPUT_TYPES = {"points": "sensor_msgs/msg/PointCloud2", "poses": "his_gpt_ros/msg/SmplPose"}
_OUTPUTS = ("answers", "route", "robot_route", "objects", "people", "events", "markers")


@dataclass(frozen=True)
class Finding:
    is_fine: bool
    subject: str
    text: str


class Checkup:
    """Listens from the moment it is made."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._prefix = node.get_namespace().strip("/")
        self._statuses: dict[str, DiagnosticStatus] = {}
        node.create_subscription(
            DiagnosticArray, "/diagnostics", self._on_diagnostics, qos.reliable(50)
        )

    def status(self, name: str) -> DiagnosticStatus | None:
        """The latest, by a name such as `his_agent: poses`."""
        return self._statuses.get(f"{self._prefix}/{name}".lstrip("/"))

    def is_ok(self, name: str) -> bool:
        return getattr(self.status(name), "level", None) == OK

    def value(self, name: str, key: str) -> str:
        entry = self.status(name)
        return next((pair.value for pair in entry.values if pair.key == key), "") if entry else ""

    def findings(self) -> Iterator[Finding]:
        own = {
            name: entry
            for name, entry in sorted(dict(self._statuses).items())
            if name.partition(":")[0].rpartition("/")[0] == self._prefix
        }
        for title, subjects in (
            ("scene node", ("map", "lifecycle")),
            ("agent node", ("questions", "lifecycle")),
        ):
            if not any(name.endswith(subjects) for name in own):
                others = sorted(
                    {name.partition(":")[0] for name in dict(self._statuses)}
                    - {n.partition(":")[0] for n in own}
                )
                advice = (
                    f"there are {', '.join(others)}: give --namespace"
                    if others
                    else "start it with `his-ros up`"
                )
                where = f"{self._node.get_namespace()} of ROS domain {os.environ.get('ROS_DOMAIN_ID', 0)}"
                yield Finding(False, title, f"not running in {where}; {advice}")
        for name, entry in own.items():
            yield Finding(
                entry.level == OK,
                name,
                entry.message + self._graph_hint(name.partition(": ")[2], entry),
            )
        yield from self._qos_mismatches()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        own = [entry for entry in message.status if entry.hardware_id == HARDWARE_ID]
        senders = {entry.name.partition(":")[0] for entry in own}
        kept = {
            name: entry
            for name, entry in self._statuses.items()
            if name.partition(":")[0] not in senders
        }
        self._statuses = kept | {entry.name: entry for entry in own}

    def _graph_hint(self, subject: str, entry: DiagnosticStatus) -> str:
        values = {pair.key: pair.value for pair in entry.values}
        if subject not in _INPUT_TYPES or entry.level == OK or values["received"] != "0":
            return ""
        wanted, publishers = (
            _INPUT_TYPES[subject],
            self._node.get_publishers_info_by_topic(values["topic"]),
        )
        if wrong := [
            publisher.topic_type for publisher in publishers if publisher.topic_type != wanted
        ]:
            return f"; it is published as {wrong[0]}, and must be {wanted}"
        if any(
            publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            for publisher in publishers
        ):
            return "; large best-effort messages get lost: publish reliably, or use config/fastdds_large_clouds.xml"
        candidates = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if wanted in types and topic != values["topic"] and self._node.count_publishers(topic)
        ]
        return f"; {', '.join(candidates)} has that type" if candidates else ""

    def _qos_mismatches(self) -> Iterator[Finding]:
        """The inputs adapt to their publishers, so a mismatch can only be with a reader of an output."""
        for topic in (self._node.resolve_topic_name(f"his/{name}") for name in _OUTPUTS):
            for publisher in self._node.get_publishers_info_by_topic(topic):
                for reader in self._node.get_subscriptions_info_by_topic(topic):
                    verdict, reason = qos_check_compatible(
                        publisher.qos_profile, reader.qos_profile
                    )
                    if verdict == QoSCompatibility.ERROR:
                        cause = reason.removeprefix("ERROR: ").strip(" ;")
                        yield Finding(
                            False,
                            topic,
                            f"a QoS mismatch, so {reader.node_name} receives nothing: {cause}",
                        )
