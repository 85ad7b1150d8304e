"""The statuses of /diagnostics, each with a message that says what to do."""

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from his_gpt_core.sensors.health import InputHealth
from his_gpt_ros.common.inputs import Input

OK = DiagnosticStatus.OK
WARN = DiagnosticStatus.WARN
ERROR = DiagnosticStatus.ERROR
HARDWARE_ID = "his_gpt_ros"
_RECENT_S = 5.0  # A count that grew within this time is still growing.
_CLOCKS_DISAGREE_S = 3.0  # Stamps this far from the node's clock get a warning.
_WARN_AFTER_S = 3.0  # A problem is logged once it has lasted this long.
_WARN_AGAIN_S = 60.0


def status(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    """A status of this package's, with `values` as its key-value pairs."""
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(
        name=name, level=level, message=message, hardware_id=HARDWARE_ID, values=pairs
    )


class ProblemLog:
    """Logs a status that is not OK once it has lasted a few seconds, and then once a minute."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._due_s: dict[str, float] = {}

    def note(self, entry: DiagnosticStatus) -> None:
        if entry.level == OK:
            self._due_s.pop(entry.name, None)
            return
        now_s = time.monotonic()
        due_s = self._due_s.setdefault(entry.name, now_s + _WARN_AFTER_S)
        if now_s >= due_s:
            self._due_s[entry.name] = now_s + _WARN_AGAIN_S
            self._node.get_logger().warning(f"{entry.name}: {entry.message}")


class InputMonitor:
    """Turns an input's counts into a status."""

    def __init__(self, name: str, source: Input, health: InputHealth, advice: str = "") -> None:
        """`advice` says what to do where nobody publishes. An input with none is optional."""
        self._name = name
        self._source = source
        self._health = health
        self._advice = advice
        self._counts = {"received": 0, "used": 0, "refused": 0}
        self._changed_s = dict.fromkeys(self._counts, -_RECENT_S)

    def report(self, warning: str = "") -> DiagnosticStatus:
        """The status now. `warning` is a doubt about the messages, shown while they arrive."""
        health = self._health
        return status(
            self._name,
            *self._verdict(warning),
            topic=self._source.topic_name,
            publishers=self._source.publisher_count,
            received=health.received,
            used=health.used,
            refused=health.refused,
            skipped=health.skipped,
            last_error_code=int(health.last_refusal.code) if health.last_refusal else 0,
            last_error=health.last_refusal or "",
        )

    def _verdict(self, warning: str) -> tuple[bytes, str]:
        health = self._health
        is_receiving = self._grew_lately("received")
        is_using = self._grew_lately("used")
        is_refusing = self._grew_lately("refused")
        if is_refusing or (health.refused and not health.used):
            level = WARN if is_using else ERROR
            return level, f"refused: {health.last_refusal}"
        if not is_receiving:
            return self._verdict_on_silence()
        if warning:
            return WARN, warning
        if abs(health.stamp_age_s) > _CLOCKS_DISAGREE_S:
            side = "behind" if health.stamp_age_s > 0 else "ahead of"
            return WARN, (
                f"the clocks disagree: stamps are {abs(health.stamp_age_s):.1f} s {side} this "
                "node's clock; synchronise the computers, or set use_sim_time alike everywhere"
            )
        return OK, "receiving"

    def _verdict_on_silence(self) -> tuple[bytes, str]:
        topic = self._source.topic_name
        if not self._source.publisher_count:
            if self._advice:
                return WARN, f"no publisher on {topic}: {self._advice}"
            return OK, f"no publisher on {topic}"
        if self._advice and not self._health.received:
            return WARN, f"{topic} has a publisher, but nothing has arrived"
        return OK, "nothing new"

    def _grew_lately(self, name: str) -> bool:
        count = getattr(self._health, name)
        now_s = time.monotonic()
        if count != self._counts[name]:
            self._counts[name] = count
            self._changed_s[name] = now_s
        return now_s - self._changed_s[name] < _RECENT_S
