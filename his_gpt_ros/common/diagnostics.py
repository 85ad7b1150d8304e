"""The statuses of /diagnostics, each with a message that says what to do."""

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from his_gpt_core.sensors.health import InputHealth
from his_gpt_ros.common.inputs import Input

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
HARDWARE_ID = "his_gpt_ros"
_RECENT_S = 5.0
_CLOCKS_DISAGREE_S = 3.0


def status(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(
        name=name, level=level, message=message, hardware_id=HARDWARE_ID, values=pairs
    )


class InputMonitor:
    """Turns an input's counts into a status. `advice` says what to do where nobody publishes; none: it is optional."""

    def __init__(self, name: str, source: Input, health: InputHealth, advice: str = "") -> None:
        self._name, self._source, self._health, self._advice = name, source, health, advice
        self._changes = {
            "received": (0, -_RECENT_S),
            "used": (0, -_RECENT_S),
            "refused": (0, -_RECENT_S),
        }

    def report(self, warning: str = "") -> DiagnosticStatus:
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
        health, topic = self._health, self._source.topic_name
        receiving, using, refusing = (self._grew_lately(count) for count in self._changes)
        if refusing or (health.refused and not health.used):
            return WARN if using else ERROR, f"refused: {health.last_refusal}"
        if receiving and warning:
            return WARN, warning
        if receiving and abs(health.stamp_age_s) > _CLOCKS_DISAGREE_S:
            return WARN, (
                f"the clocks disagree: stamps are {abs(health.stamp_age_s):.1f} s "
                f"{'behind' if health.stamp_age_s > 0 else 'ahead of'} this node's clock; synchronise the computers, "
                "or set use_sim_time alike everywhere"
            )
        if receiving:
            return OK, "receiving"
        if not self._source.publisher_count:
            return (
                WARN if self._advice else OK,
                f"no publisher on {topic}{self._advice and ': '}{self._advice}",
            )
        if not health.received and self._advice:
            return WARN, f"{topic} has a publisher, but nothing has arrived"
        return OK, "nothing new"

    def _grew_lately(self, count: str) -> bool:
        value, now_s = getattr(self._health, count), time.monotonic()
        if value != self._changes[count][0]:
            self._changes[count] = value, now_s
        return now_s - self._changes[count][1] < _RECENT_S
