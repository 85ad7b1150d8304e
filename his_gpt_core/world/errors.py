"""The one exception, and the numbers that the ROS interfaces carry."""

from collections.abc import Collection
from enum import IntEnum


class ErrorCode(IntEnum):
    """Mirrored by the constants of `msg/Answer.msg`. A number never changes its meaning."""

    OK = 0
    BAD_REQUEST = 100
    EMPTY_QUESTION = 101
    OVER_LIMIT = 102
    NO_SCENE = 200
    NO_PERSON = 201
    UNKNOWN_PERSON = 202
    NO_ROBOT_POSE = 203
    NO_TRANSFORM = 204
    BAD_CLOUD = 300
    BAD_POSE = 301
    BAD_FILE = 302
    BUSY = 400
    TIMEOUT = 401
    CANCELLED = 402
    MODEL_UNAVAILABLE = 403
    INTERNAL = 500


class HisError(Exception):
    """A refusal whose message is one line that names the cause."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = " ".join(message.split())

    def __str__(self) -> str:
        return self.message


def require_choice(
    what: str, value: str, choices: Collection[str], code: ErrorCode = ErrorCode.BAD_REQUEST
) -> None:
    """Refuse a value that is not one of the choices. `what` names it in the message."""
    if value not in choices:
        raise HisError(code, f"unknown {what} {value!r}; choose from {', '.join(choices)}")
