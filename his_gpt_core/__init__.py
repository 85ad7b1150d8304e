"""Understand a person in a room. The names here are the public Python API; see `docs/api.md`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from his_gpt_core.agent import Agent, AgentConfig
    from his_gpt_core.formats.motion.motion_file import read_motion
    from his_gpt_core.perception.scene_builder import open_scene
    from his_gpt_core.space.area_naming import name_area
    from his_gpt_core.space.areas import areas_of
    from his_gpt_core.world.answer import Answer, Event, FloorPose, PersonState, PlanStep, Watch
    from his_gpt_core.world.cloud import Cloud
    from his_gpt_core.world.errors import ErrorCode, HisError
    from his_gpt_core.world.motion import Motion
    from his_gpt_core.world.scene import Scene, SceneObject
    from his_gpt_core.world.smpl import joints_from_smpl

__all__ = [
    "Agent", "AgentConfig", "Answer", "Cloud", "ErrorCode", "Event", "FloorPose", "HisError",
    "Motion", "PersonState", "PlanStep", "Scene", "SceneObject", "Watch", "areas_of",
    "joints_from_smpl", "name_area", "open_scene", "read_motion",
]  # fmt: skip

# Searched in order when a name is first used, so that importing the package loads no torch.
_HOMES = (
    "world.errors", "world.answer", "world.motion", "world.scene", "world.smpl",
    "formats.motion.motion_file", "space.areas", "space.area_naming", "perception.scene_builder",
    "agent",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
