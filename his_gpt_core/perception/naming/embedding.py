"""Each object as a unit vector in the text encoder's space."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float

from his_gpt_core.perception.naming.object_points import sample_object
from his_gpt_core.perception.networks import shipped_scene_encoder
from his_gpt_core.world.scene import Scene, SceneObject

_BATCH = 32


def embed_objects(scene: Scene) -> Float[np.ndarray, "objects 384"]:
    """From shape, size and colour alone, never from the label. An embedding that an object already has is kept."""
    lacking = [item for item in scene.objects if item.embedding is None]
    fresh = iter(embed_shapes(lacking, scene.floor_z))
    vectors = [next(fresh) if item.embedding is None else item.embedding for item in scene.objects]
    return np.array(vectors, np.float32).reshape(
        len(vectors), shipped_scene_encoder().config.text_width
    )


def embed_shapes(
    objects: Sequence[SceneObject], floor_z: float
) -> Float[np.ndarray, "objects 384"]:
    """The mean over two samples of the points, each also mirrored."""
    encoder = shipped_scene_encoder()
    count = encoder.config.points
    vectors = [torch.empty(0, encoder.config.text_width)]
    for start in range(0, len(objects), _BATCH):
        batch = objects[start : start + _BATCH]
        samples = torch.from_numpy(
            np.array([sample_object(item.points, item.colours, floor_z) for item in batch])
        )
        views = torch.cat([samples[:, :count], samples[:, -count:]]).repeat(2, 1, 1)
        views[len(views) // 2 :, :, 0] *= -1
        vectors.append(encoder(views).unflatten(0, (4, -1)).mean(dim=0))
    return torch.nn.functional.normalize(torch.cat(vectors), dim=1).numpy()
