"""A frozen dataclass as a node's declared, described and validated parameters."""

from collections.abc import Sequence
from dataclasses import MISSING, Field, field, fields, replace
from typing import Any, TypeVar

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice

Settings = TypeVar("Settings")
_TYPE_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a list of text",
}


def setting(
    default: Any,
    description: str,
    limits: tuple[float, float] | None = None,
    choices: Sequence[str] = (),
    live: bool = False,
) -> Any:
    """A dataclass field that is also a ROS parameter.

    Args:
        default: Its type is the parameter's type.
        description: What `ros2 param describe` shows.
        limits: The least and the greatest value, for a number.
        choices: The valid values, for text.
        live: Whether it may change at any time, and not only while the node is unconfigured.
    """
    metadata = {"description": description, "limits": limits, "choices": choices, "live": live}
    return field(default=default, metadata=metadata)


def checked(entry: Field, value: Any) -> Any:
    """The value in the setting's own type. Raises `HisError` where it is not a valid one."""
    assert entry.default is not MISSING
    wanted = type(entry.default)
    value = _coerced(value, wanted)
    if type(value) is not wanted:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the parameter {entry.name} must be {_TYPE_WORDS[wanted]}, not {value!r}",
        )
    if entry.metadata["limits"]:
        low, high = entry.metadata["limits"]
        if not low <= value <= high:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"the parameter {entry.name} must be from {low} to {high}, not {value}",
            )
    if entry.metadata["choices"]:
        require_choice(entry.name, value, entry.metadata["choices"])
    return value


def declare_settings(node: Any, settings_class: type) -> None:
    """Declare each field as a parameter of the node, with its default and its description."""
    from rcl_interfaces.msg import ParameterDescriptor

    for entry in fields(settings_class):
        descriptor = ParameterDescriptor(
            description=entry.metadata["description"],
            additional_constraints=_constraint(entry),
            dynamic_typing=True,
        )
        # ROS has no empty list of text, so one empty string stands for it.
        default = [""] if entry.default == () else entry.default
        node.declare_parameter(entry.name, default, descriptor)


def read_settings(node: Any, settings_class: type[Settings]) -> Settings:
    """The node's parameters as they now stand, each checked."""
    entries = fields(settings_class)  # type: ignore[arg-type]
    values = {entry.name: checked(entry, node.get_parameter(entry.name).value) for entry in entries}
    return settings_class(**values)


def with_changes(settings: Any, parameters: Sequence[Any], is_configured: bool) -> Any:
    """The settings with the values of these rclpy parameters. Raises `HisError` on a bad change."""
    entries = {entry.name: entry for entry in fields(settings)}
    changes = {
        parameter.name: checked(entries[parameter.name], parameter.value)
        for parameter in parameters
        if parameter.name in entries
    }
    for name, value in changes.items():
        is_locked = is_configured and not entries[name].metadata["live"]
        if is_locked and value != getattr(settings, name):
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"{name} can change only while the node is unconfigured: "
                "deactivate it and clean it up first",
            )
    return replace(settings, **changes)


def settings_for(config_class: type[Settings], settings: object) -> Settings:
    """One of the core's configurations, from the settings that have its fields' names."""
    names = [entry.name for entry in fields(config_class)]  # type: ignore[arg-type]
    values = {name: getattr(settings, name) for name in names if hasattr(settings, name)}
    return config_class(**values)


def _coerced(value: Any, wanted: type) -> Any:
    """YAML's `60` will do for `60.0`, `0` for the text "0", and a list of text for a tuple."""
    if type(value) is int and wanted in (float, str):
        return wanted(value)
    if wanted is tuple and value is None:
        return ()
    if wanted is tuple and isinstance(value, list) and all(type(item) is str for item in value):
        return tuple(value) if any(value) else ()
    return value


def _constraint(entry: Field) -> str:
    """The valid values, in words."""
    if entry.metadata["limits"]:
        low, high = entry.metadata["limits"]
        return f"from {low} to {high}"
    if entry.metadata["choices"]:
        return ", ".join(entry.metadata["choices"])
    return _TYPE_WORDS[type(entry.default)]
