"""Describes the Python names that the docs and the examples show."""

import dataclasses
import enum
import inspect
import pkgutil
from pathlib import PurePath

import his_gpt_core

# Beside what `his_gpt_core` exports.
DOCUMENTED = {
    "his_gpt_core.answering.his_encoders": "Encoders Encoders.beside",
    "his_gpt_core.answering.his_gpt": """
        HisGptBackend HisGptBackend.generate ReleaseBackend ReleaseBackend.answer""",
    "his_gpt_core.cli.main": "main",
    "his_gpt_core.corpus.demo": "demo_motion demo_scene",
    "his_gpt_core.corpus.filming.demo_film": "demo_frames",
    "his_gpt_core.corpus.rooms": "generate_home generate_room Room.scan",
    "his_gpt_core.corpus.store": "Corpus Corpus.episodes",
    "his_gpt_core.formats.his_release": "Release Release.items",
    "his_gpt_core.formats.motion_file": "read_motion",
    "his_gpt_core.model.aint": """
        fuse_nearest PairScores PairScores.forward AuxiliaryInteraction
        AuxiliaryInteraction.activity_loss AuxiliaryInteraction.relation_loss
        AuxiliaryInteraction.contact_loss""",
    "his_gpt_core.model.his_config": "EncoderSignature",
    "his_gpt_core.model.his_gpt": """
        HisGpt HisGpt.encode HisGpt.answer_logits HisGpt.from_pretrained HisGpt.save_pretrained
        Tokens""",
    "his_gpt_core.model.his_inputs": "HisInputs",
    "his_gpt_core.model.ltp": """
        Fourier Fourier.forward LayoutTrajectoryEncoding LayoutTrajectoryEncoding.forward""",
    "his_gpt_core.perception.object_cache": """
        ObjectCache ObjectCache.integrate ObjectCache.refresh ObjectCache.rename ObjectCache.restore
        ObjectCache.set_detections ObjectCache.set_occupancy ObjectCache.shift
        ObjectCache.name_area ObjectCache.note_jump ObjectCache.is_naming ObjectCacheConfig""",
    "his_gpt_core.sensors.camera.folder": "write_camera_folder",
    "his_gpt_core.sensors.camera.recording": "read_recording",
    "his_gpt_core.situation.contact": "PAPER",
    "his_gpt_core.training.his_gpt_stage": "Options Options.weights_folder run",
    "his_gpt_core.training.his_phases": "LanguagePhase",
    "his_gpt_core.training.stage": """
        Schedule Stage Stage.batch Stage.losses Stage.validate Stage.parameter_groups
        Stage.trained_state Stage.device StageOptions StageOptions.step_count
        StageOptions.weights_folder""",
    "his_gpt_core.training.trainer": "is_main_process train",
    "his_gpt_core.vision.room_camera": """
        RoomCamera RoomCamera.see RoomCamera.problem CameraView.cloud""",
    "his_gpt_core.world.activities": "ACTIVITIES Span",
    "his_gpt_core.world.scene": "Scene",
    "his_gpt_ros.cli.main": "main",
    "his_gpt_ros.client": """
        HisClient HisClient.__enter__ HisClient.__exit__ HisClient.ask HisClient.call
        HisClient.close HisClient.query HisClient.name_person HisClient.rename_object
        HisClient.name_area HisClient.add_watch HisClient.remove_watch HisClient.watches""",
    "his_gpt_ros.common.conversions": "answer_values",
    "his_gpt_ros.programs": "agent_node camera_node player scene_node",
}
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def public_names():
    """As `module:attribute`. An exported class brings all of its public members."""
    for name in his_gpt_core.__all__:
        yield f"his_gpt_core:{name}"
        value = getattr(his_gpt_core, name)
        if inspect.isclass(value) and not issubclass(value, enum.Enum):
            members = vars(value).keys() - getattr(value, "__dataclass_fields__", {}).keys()
            public = sorted(member for member in members if not member.startswith("_"))
            yield from (f"his_gpt_core:{name}.{member}" for member in public)
    for module, names in DOCUMENTED.items():
        yield from (f"{module}:{name}" for name in names.split())


def describe_name(name):
    value = pkgutil.resolve_name(name)
    if inspect.isclass(value) and issubclass(value, enum.Enum):
        return {"members": {member.name: member.value for member in value}}
    if inspect.isdatadescriptor(value) or (hasattr(value, "__get__") and not callable(value)):
        return "property"
    if not callable(value):
        return {"value": _plain(value)}
    return _describe_call(value)


def _describe_call(function):
    """`order` is what may be given by position, and `arguments` has each name with its default."""
    order, arguments, required = [], {}, []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            arguments["*" if parameter.kind == parameter.VAR_POSITIONAL else "**"] = {}
            continue
        if parameter.kind in _POSITIONAL:
            order.append(parameter.name)
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        if parameter.kind != parameter.POSITIONAL_ONLY:
            arguments[parameter.name] = _describe_default(function, parameter)
    required += sorted(getattr(function, "__abstractmethods__", ()))
    return {"order": order, "arguments": arguments, "required": required}


def _describe_default(function, parameter):
    field = getattr(function, "__dataclass_fields__", {}).get(parameter.name)
    if field and field.default_factory is not dataclasses.MISSING:
        return {"default": _plain(field.default_factory())}
    return {} if parameter.default is parameter.empty else {"default": _plain(parameter.default)}


def _plain(value):
    """As JSON, with nothing that says where a class or a file lives."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, PurePath):
        return value.name if value.is_absolute() else str(value)
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    return {}
