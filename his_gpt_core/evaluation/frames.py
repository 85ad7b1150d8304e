"""Pictures of a person in a room, for the vision-language baseline."""

import numpy as np
from PIL import Image, ImageDraw

from his_gpt_core.situation.track import steady
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import BONES

SIZE = 512
_FOCAL = 420.0
_CUT_AT_M = 1.6  # walls are cut low, so that they do not hide the person


def render_frames(scene: Scene, motion: Motion, count: int) -> list[Image.Image]:
    """Evenly spaced moments that end on the last, seen from above and behind where the person ends up."""
    track, cloud = steady(motion), scene.to_cloud()
    target = track.pelvis[-1]
    eye = target + np.r_[-2.4 * track.forward[-1], 3.0]
    ahead = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(ahead, [0, 0, 1]) / np.linalg.norm(ahead[:2])
    R_camera_room = np.array([right, np.cross(ahead, right), ahead])

    def project(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        local = (points - eye) @ R_camera_room.T
        return SIZE / 2 + _FOCAL * local[:, :2] / local[:, 2:].clip(0.1), local[:, 2]

    heights = cloud.points[:, 2] - scene.floor_z
    pixels, depths = project(cloud.points)
    shown = np.flatnonzero(
        (heights < _CUT_AT_M) & (depths > 0.3) & ((pixels >= 0) & (pixels < SIZE - 4)).all(axis=1)
    )
    shown = shown[np.argsort(-depths[shown])]
    colours = np.full((len(cloud), 3), 200) if cloud.colours is None else cloud.colours
    shaded = colours[shown] * (0.65 + 0.3 * heights[shown, None].clip(0, 1.15))
    room = np.full((SIZE, SIZE, 3), 255, np.uint8)
    splats = pixels[shown, None].astype(int) + np.argwhere(np.ones((4, 4)))
    room[splats[..., 1], splats[..., 0]] = shaded[:, None]

    frames = []
    for joints in track.joints[np.linspace(len(track.times) - 1, 0, count).astype(int)[::-1]]:
        frames.append(Image.fromarray(room).copy())
        corners, pen = project(joints)[0], ImageDraw.Draw(frames[-1])
        for bone in corners[np.array(BONES)]:
            if np.isfinite(bone).all():
                pen.line(bone.ravel().tolist(), fill=(220, 40, 40), width=9)
    return frames
