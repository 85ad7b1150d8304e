"""`his-gpt objects`: find and name the objects in a scene file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice


@dataclass(frozen=True)
class ObjectsOptions:
    """Find and name the objects in a point cloud or a mesh."""

    cloud: tyro.conf.Positional[Path]
    """PLY, PCD, OBJ, STL, OFF, glTF, a ScanNet folder or a saved map."""
    out: Path | None = None
    """A .ply, with the names in a .json beside it, or a saved map (.hismap).
    Without it, objects are only listed."""
    ignore_labels: bool = False
    """Drop the file's own instances and names."""
    up: Literal["z", "y", "camera"] = "z"
    """`camera` levels a view that is in an optical frame.
    An organised PCD is recognised without it."""
    unit: Literal["m", "cm", "mm"] = "m"
    names: tuple[str, ...] = ()
    """Your own words for kinds of object, such as `--names settee "media console"`."""


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(ObjectsOptions, args=arguments, prog="his-gpt objects")
    from his_gpt_core.formats.scenes.scene_file import write_scene
    from his_gpt_core.formats.stored import saved_map
    from his_gpt_core.perception.scene_builder import open_scene

    writers = {".ply": write_scene, saved_map.SUFFIX: saved_map.save_scene}
    if options.out is not None:
        require_choice("kind of output file", options.out.suffix.lower(), writers)
        inputs = (options.cloud.resolve(), (options.cloud / "scene.ply").resolve())
        if options.out.resolve() in inputs:
            raise HisError(ErrorCode.BAD_REQUEST, f"--out would overwrite the input, {options.out}")
    scene = open_scene(
        options.cloud, options.ignore_labels, options.up, options.unit, options.names
    )
    if options.out is not None:
        write = writers[options.out.suffix.lower()]
        write(scene, options.out)
    print(f"{'id':>4}  {'label':18}{'sure':>5}  {'centre (m)':^23}  points")
    for item in scene.objects:
        centre = " ".join(f"{value:7.2f}" for value in item.centre)
        identity = f"{item.id:4}  {item.label:18}{item.confidence:5.0%}"
        print(f"{identity}  {centre}  {len(item.points):6}  {item.name}".rstrip())
