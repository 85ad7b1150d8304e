"""BVH motion capture, with any of the usual humanoid skeletons."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.motion.checks import to_z_up, upright_along_y
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import ANKLES, HIPS, JOINT_COUNT, KNEES, SHOULDERS, Joint
from his_gpt_core.world.smpl import rotation_matrices

LARGEST_FILE_BYTES = 2**29
_METRES_PER_UNIT = (1.0, 0.01, 0.001, 0.0254)
_TYPICAL_LEG_M = 0.82
_SPINE_SHARES = {
    Joint.PELVIS: 0.15,
    Joint.SPINE1: 0.33,
    Joint.SPINE2: 0.55,
    Joint.SPINE3: 0.65,
    Joint.NECK: 1.0,
}


@dataclass
class _Node:
    name: str
    parent: int
    offset: Float[np.ndarray, " 3"] = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        """`mixamorig:LeftForeArm`, `Bip01 L Hand` and `lfoot` as lower-case words."""
        name = re.sub(r"^([lr])(?=hand|wrist|foot|ankle)", r"\1 ", self.name.rpartition(":")[2])
        return re.findall(r"left|right|[a-z]+", re.sub(r"(?=[A-Z][a-z])", " ", name).lower())


def _parse_hierarchy(text: str) -> list[_Node]:
    nodes: list[_Node] = []
    open_nodes = [-1]
    for line in re.sub(r"([{}])", r"\n\1\n", text).splitlines():
        keyword, *rest = line.split() or [""]
        keyword = keyword.upper()
        if keyword in ("ROOT", "JOINT", "END"):
            nodes.append(_Node("" if keyword == "END" else " ".join(rest), open_nodes[-1]))
        elif keyword == "{":
            open_nodes.append(len(nodes) - 1)
        elif keyword == "}":
            open_nodes.pop()
        elif keyword == "OFFSET":
            nodes[-1].offset = np.array(rest, float).reshape(3)
        elif keyword == "CHANNELS":
            nodes[-1].channels = [channel.lower() for channel in rest[1:]]
            if not all(
                re.fullmatch("[xyz](position|rotation|scale)", channel)
                for channel in nodes[-1].channels
            ):
                raise ValueError(f"there is an unknown channel in {line.strip()!r}")
    return nodes


def _positions(
    nodes: list[_Node], values: Float[np.ndarray, "time channels"]
) -> Float[np.ndarray, "time nodes 3"]:
    """Rotations apply in the order of their channels, and position channels replace the offset."""
    columns = iter(values.T)
    positions, rotations = {-1: np.zeros((len(values), 3))}, {-1: np.eye(3)[None]}
    for index, node in enumerate(nodes):
        offset, rotation = np.tile(node.offset, (len(values), 1)), rotations[node.parent]
        for channel in node.channels:
            axis, column = "xyz".index(channel[0]), next(columns)
            if channel.endswith("position"):
                offset[:, axis] = column
            elif channel.endswith("rotation"):
                rotation = rotation @ rotation_matrices(
                    np.radians(column)[:, None] * np.eye(3)[axis]
                )
        positions[index] = (
            positions[node.parent] + (rotations[node.parent] @ offset[..., None])[..., 0]
        )
        rotations[index] = rotation
    return np.stack([positions[index] for index in range(len(nodes))], axis=1)


def _find(nodes: list[_Node], parts: set[str], side: str = "") -> int:
    """The first joint, and so the one nearest the root, that is named as this part of this side."""
    for index, node in enumerate(nodes):
        if parts & set(node.words) and (not side or {side, side[0]} & set(node.words)):
            return index
    raise ValueError(f"none of its joints is named like a {side} {' or '.join(sorted(parts))}")


def _joint_above(nodes: list[_Node], index: int) -> int:
    """The next joint that bends: twist bones and joints that coincide do not count."""
    below = index
    while (index := nodes[index].parent) >= 0:
        if nodes[below].offset.any() and not {"twist", "roll", "shift"} & set(nodes[index].words):
            return index
        below = index
    raise ValueError("a limb has fewer than three joints")


def _smpl_joints(
    nodes: list[_Node], positions: Float[np.ndarray, "time nodes 3"]
) -> Float[np.ndarray, "time 22 3"]:
    """Limbs are taken as they are. Skeletons disagree about the trunk, so it is laid between hips and shoulders."""
    joints = np.zeros((len(positions), JOINT_COUNT, 3))
    for right, side in enumerate(("left", "right")):
        wrist, ankle = _find(nodes, {"hand", "wrist"}, side), _find(nodes, {"foot", "ankle"}, side)
        elbow, knee = _joint_above(nodes, wrist), _joint_above(nodes, ankle)
        toe = next((index for index, node in enumerate(nodes) if node.parent == ankle), ankle)
        arm = {
            Joint.LEFT_WRIST: wrist,
            Joint.LEFT_ELBOW: elbow,
            Joint.LEFT_SHOULDER: _joint_above(nodes, elbow),
        }
        leg = {
            Joint.LEFT_ANKLE: ankle,
            Joint.LEFT_KNEE: knee,
            Joint.LEFT_HIP: _joint_above(nodes, knee),
        }
        for joint, node in (arm | leg | {Joint.LEFT_FOOT: toe}).items():
            joints[:, joint + right] = positions[:, node]
    hips = joints[:, HIPS].mean(axis=1)
    trunk = 1.12 * (joints[:, SHOULDERS].mean(axis=1) - hips)
    for joint, share in _SPINE_SHARES.items():
        joints[:, joint] = hips + share * trunk
    joints[:, [Joint.LEFT_COLLAR, Joint.RIGHT_COLLAR]] = (
        joints[:, SHOULDERS] + joints[:, [Joint.NECK]]
    ) / 2
    head = _find(nodes, {"head"})
    crown = next((index for index, node in enumerate(nodes) if node.parent == head), head)
    joints[:, Joint.HEAD] = joints[:, Joint.NECK] + 0.4 * (
        positions[:, crown] - joints[:, Joint.NECK]
    )
    return joints


def _in_metres(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """BVH has no unit: take the usual one that gives a human leg, or else make the leg a typical one."""
    bones = np.diff(joints[:, [HIPS[0], KNEES[0], ANKLES[0]]], axis=1)
    leg = np.nanmedian(np.linalg.norm(bones, axis=-1).sum(axis=1))
    return joints * next(
        (unit for unit in _METRES_PER_UNIT if 0.55 < leg * unit < 1.1), _TYPICAL_LEG_M / leg
    )


def read_bvh(path: Path, fps: float | None = None) -> Motion:
    """The file states neither its unit nor its up axis, so both are read off the body."""
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise HisError(ErrorCode.OVER_LIMIT, f"{path.name} is larger than the limit of 512 MiB")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        header = re.search(
            r"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", text, re.IGNORECASE
        )
        if header is None:
            raise ValueError("it has no MOTION section with `Frames:` and `Frame Time:`")
        nodes = _parse_hierarchy(text[: header.start()])
        frames, width = int(header[1]), sum(len(node.channels) for node in nodes)
        values = text[header.end() :].split()
        if frames * width == 0 or len(values) != frames * width:
            raise ValueError(f"it has {len(values)} values for {frames} frames of {width} channels")
        if fps is None and not float(header[2]) > 0:
            raise ValueError("it has no frame time; give the rate with --fps")
        fps = fps if fps is not None else round(1 / float(header[2]), 2)
        joints = _in_metres(
            _smpl_joints(nodes, _positions(nodes, np.array(values, float).reshape(frames, width)))
        )
    except (ValueError, IndexError) as error:
        raise HisError(ErrorCode.BAD_FILE, f"cannot read {path.name} as BVH: {error}") from error
    y_up = Motion.at_rate(to_z_up(joints, "y"), fps)
    return Motion.at_rate(joints, fps) if upright_along_y(y_up) < 0 else y_up
