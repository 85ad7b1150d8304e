"""A frozen dataclass as a node's declared, described and validated parameters."""

from collections.abc import Sequence
from dataclasses import MISSING, Field, field, fields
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
    """A `live` setting may change while the node runs; the others only while it is unconfigured."""
    return field(
        default=default,
        metadata={"description": description, "limits": limits, "choices": choices, "live": live},
    )


def checked(entry: Field, value: Any) -> Any:
    """The value in the setting's own type. YAML's `60` will do for `60.0`, and `0` for the text "0"."""
    assert entry.default is not MISSING
    wanted, limits, choices = (
        type(entry.default),
        entry.metadata["limits"],
        entry.metadata["choices"],
    )
    if type(value) is int and wanted in (float, str):
        value = wanted(value)
    if wanted is tuple and (
        value is None or (isinstance(value, list) and all(type(item) is str for item in value))
    ):
        value = tuple(value) if value and any(value) else ()
    if type(value) is not wanted:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the parameter {entry.name} must be {_TYPE_WORDS[wanted]}, not {value!r}",
        )
    if limits and not limits[0] <= value <= limits[1]:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the parameter {entry.name} must be from {limits[0]} to {limits[1]}, not {value}",
        )
    if choices:
        require_choice(entry.name, value, choices)
    return value


def declare_settings(node: Any, settings_class: type) -> None:
    from rcl_interfaces.msg import ParameterDescriptor

    for entry in fields(settings_class):
        limits, choices = entry.metadata["limits"], entry.metadata["choices"]
        constraint = (
            f"from {limits[0]} to {limits[1]}"
            if limits
            else ", ".join(choices) or _TYPE_WORDS[type(entry.default)]
        )
        descriptor = ParameterDescriptor(
            description=entry.metadata["description"],
            additional_constraints=constraint,
            dynamic_typing=True,
        )
        # ROS has no empty list of text, so one empty string stands for it.
        node.declare_parameter(
            entry.name, [""] if entry.default == () else entry.default, descriptor
        )


def read_settings(node: Any, settings_class: type[Settings]) -> Settings:
    entries = fields(settings_class)  # type: ignore[arg-type]
    return settings_class(
        **{entry.name: checked(entry, node.get_parameter(entry.name).value) for entry in entries}
    )


def settings_for(config_class: type[Settings], settings: object) -> Settings:
    """One of the core's configurations, from the settings that have its fields' names."""
    names = [entry.name for entry in fields(config_class)]  # type: ignore[arg-type]
    return config_class(
        **{name: getattr(settings, name) for name in names if hasattr(settings, name)}
    )
