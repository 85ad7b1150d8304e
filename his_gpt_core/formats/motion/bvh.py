"""BVH motion capture, with any of the usual humanoid skeletons."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.motion.checks import MotionOptions, to_z_up, upright_along_y
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import HIPS, JOINT_COUNT, SHOULDERS, Joint
from his_gpt_core.world.smpl import rotation_matrices

LARGEST_FILE_BYTES = 2**29
_MOTION_HEADER = re.compile(
    r"MOTION\s+Frames\s*:\s*(?P<frames>\d+)\s+Frame\s+Time\s*:\s*(?P<frame_s>\S+)", re.IGNORECASE
)
_CHANNEL = re.compile("[xyz](position|rotation|scale)")
_FPS_DECIMALS = 2
_NO_PARENT = -1
_NOT_BENDING = {"twist", "roll", "shift"}  # Words in the names of helper bones.

_METRES_PER_UNIT = (1.0, 0.01, 0.001, 0.0254)  # The last is the inch.
_SHORTEST_LEG_M = 0.55
_TYPICAL_LEG_M = 0.82
_LONGEST_LEG_M = 1.1

_NECK_OVER_SHOULDERS = 1.12  # The neck's distance from the hips, over that of the shoulders.
_HEAD_SHARE = 0.4  # Of the way from the neck to the top of the head.
# Of the way from the hips to the neck.
_SPINE_SHARES = {
    Joint.PELVIS: 0.15,
    Joint.SPINE1: 0.33,
    Joint.SPINE2: 0.55,
    Joint.SPINE3: 0.65,
    Joint.NECK: 1.0,
}


@dataclass
class _Node:
    """A joint of the file, or an End Site, which has no name."""

    name: str
    parent: int
    offset: Float[np.ndarray, " 3"] = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        """`mixamorig:LeftForeArm`, `Bip01 L Hand` and `lfoot` as lower-case words."""
        name = self.name.rpartition(":")[2]
        name = re.sub(r"^([lr])(?=hand|wrist|foot|ankle)", r"\1 ", name)
        name = re.sub(r"(?=[A-Z][a-z])", " ", name)
        return re.findall(r"left|right|[a-z]+", name.lower())


def read_bvh(path: Path, options: MotionOptions) -> Motion:
    """The file states neither its unit nor its up axis, so both are read off the body.

    Of the options, only `fps` applies.
    """
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise HisError(ErrorCode.OVER_LIMIT, f"{path.name} is larger than the limit of 512 MiB")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        joints, fps = _parse(text, options.fps)
    except (ValueError, IndexError) as error:
        raise HisError(ErrorCode.BAD_FILE, f"cannot read {path.name} as BVH: {error}") from error
    from_y_up = Motion.at_rate(to_z_up(joints, "y"), fps)
    was_z_up = upright_along_y(from_y_up) < 0
    return Motion.at_rate(joints, fps) if was_z_up else from_y_up


def _parse(text: str, fps: float | None) -> tuple[Float[np.ndarray, "time 22 3"], float]:
    """The joints in metres along the file's axes, and the rate: `fps`, or else the file's."""
    header = _MOTION_HEADER.search(text)
    if header is None:
        raise ValueError("it has no MOTION section with `Frames:` and `Frame Time:`")
    nodes = _parse_hierarchy(text[: header.start()])
    frames = int(header["frames"])
    width = sum(len(node.channels) for node in nodes)
    values = text[header.end() :].split()
    if frames * width == 0 or len(values) != frames * width:
        raise ValueError(f"it has {len(values)} values for {frames} frames of {width} channels")
    if fps is None:
        frame_s = float(header["frame_s"])
        if not frame_s > 0:
            raise ValueError("it has no frame time; give the rate with --fps")
        fps = round(1 / frame_s, _FPS_DECIMALS)
    positions = _forward_kinematics(nodes, np.array(values, float).reshape(frames, width))
    return _in_metres(_smpl_joints(nodes, positions)), fps


def _parse_hierarchy(text: str) -> list[_Node]:
    nodes: list[_Node] = []
    open_nodes = [_NO_PARENT]
    braces_apart = re.sub(r"([{}])", r"\n\1\n", text)
    for line in braces_apart.splitlines():
        keyword, *rest = line.split() or [""]
        keyword = keyword.upper()
        if keyword in ("ROOT", "JOINT", "END"):
            name = "" if keyword == "END" else " ".join(rest)
            nodes.append(_Node(name, parent=open_nodes[-1]))
        elif keyword == "{":
            open_nodes.append(len(nodes) - 1)
        elif keyword == "}":
            open_nodes.pop()
        elif keyword == "OFFSET":
            nodes[-1].offset = np.array(rest, float).reshape(3)
        elif keyword == "CHANNELS":
            nodes[-1].channels = [channel.lower() for channel in rest[1:]]
            if not all(_CHANNEL.fullmatch(channel) for channel in nodes[-1].channels):
                raise ValueError(f"there is an unknown channel in {line.strip()!r}")
    return nodes


def _forward_kinematics(
    nodes: list[_Node], values: Float[np.ndarray, "time channels"]
) -> Float[np.ndarray, "time nodes 3"]:
    """Rotations apply in the order of their channels, and position channels replace the offset."""
    columns = iter(values.T)
    positions = {_NO_PARENT: np.zeros((len(values), 3))}
    rotations = {_NO_PARENT: np.eye(3)[None]}
    for index, node in enumerate(nodes):
        offset = np.tile(node.offset, (len(values), 1))
        rotation = rotations[node.parent]
        for channel in node.channels:
            axis = "xyz".index(channel[0])
            column = next(columns)
            if channel.endswith("position"):
                offset[:, axis] = column
            elif channel.endswith("rotation"):
                axis_angles = np.radians(column)[:, None] * np.eye(3)[axis]
                rotation = rotation @ rotation_matrices(axis_angles)
        bone = (rotations[node.parent] @ offset[..., None])[..., 0]
        positions[index] = positions[node.parent] + bone
        rotations[index] = rotation
    return np.stack([positions[index] for index in range(len(nodes))], axis=1)


def _find(nodes: list[_Node], parts: set[str], side: str = "") -> int:
    """The first joint, and so the one nearest the root, that is named as this part of this side."""
    for index, node in enumerate(nodes):
        words = set(node.words)
        is_on_side = not side or side in words or side[0] in words
        if is_on_side and parts & words:
            return index
    raise ValueError(f"none of its joints is named like a {side} {' or '.join(sorted(parts))}")


def _joint_above(nodes: list[_Node], index: int) -> int:
    """The next joint that bends: twist bones and joints that coincide do not count."""
    below = nodes[index]
    while below.parent != _NO_PARENT:
        above = nodes[below.parent]
        if below.offset.any() and _NOT_BENDING.isdisjoint(above.words):
            return below.parent
        below = above
    raise ValueError("a limb has fewer than three joints")


def _tip_of(nodes: list[_Node], parent: int) -> int:
    """A joint's first child, or the joint itself if it has none."""
    return next((index for index, node in enumerate(nodes) if node.parent == parent), parent)


def _limb_nodes(nodes: list[_Node], side: str) -> dict[Joint, int]:
    """The node of each joint of one side's arm and leg."""
    wrist = _find(nodes, {"hand", "wrist"}, side)
    ankle = _find(nodes, {"foot", "ankle"}, side)
    elbow = _joint_above(nodes, wrist)
    knee = _joint_above(nodes, ankle)
    by_part = {
        "wrist": wrist,
        "elbow": elbow,
        "shoulder": _joint_above(nodes, elbow),
        "foot": _tip_of(nodes, ankle),
        "ankle": ankle,
        "knee": knee,
        "hip": _joint_above(nodes, knee),
    }
    return {Joint[f"{side}_{part}".upper()]: node for part, node in by_part.items()}


def _smpl_joints(
    nodes: list[_Node], positions: Float[np.ndarray, "time nodes 3"]
) -> Float[np.ndarray, "time 22 3"]:
    """Limbs are taken as they are.

    Skeletons disagree about the trunk, so it is laid between the hips and the shoulders.
    """
    joints = np.zeros((len(positions), JOINT_COUNT, 3))
    for side in ("left", "right"):
        for joint, node in _limb_nodes(nodes, side).items():
            joints[:, joint] = positions[:, node]
    hips = joints[:, HIPS].mean(axis=1)
    shoulders = joints[:, SHOULDERS]
    trunk = _NECK_OVER_SHOULDERS * (shoulders.mean(axis=1) - hips)
    for joint, share in _SPINE_SHARES.items():
        joints[:, joint] = hips + share * trunk
    neck = joints[:, Joint.NECK]
    joints[:, [Joint.LEFT_COLLAR, Joint.RIGHT_COLLAR]] = (shoulders + neck[:, None]) / 2
    crown = positions[:, _tip_of(nodes, _find(nodes, {"head"}))]
    joints[:, Joint.HEAD] = neck + _HEAD_SHARE * (crown - neck)
    return joints


def _in_metres(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """Take the usual unit that gives a human leg, or else make the leg a typical one."""
    bones = np.diff(joints[:, [Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_ANKLE]], axis=1)
    leg = np.nanmedian(np.linalg.norm(bones, axis=-1).sum(axis=1))
    for metres_per_unit in _METRES_PER_UNIT:
        if _SHORTEST_LEG_M < leg * metres_per_unit < _LONGEST_LEG_M:
            return joints * metres_per_unit
    return joints * (_TYPICAL_LEG_M / leg)
