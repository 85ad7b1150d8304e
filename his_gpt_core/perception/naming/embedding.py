"""Each object as a unit vector in the text encoder's space."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float

from his_gpt_core.perception.naming.object_points import sample_object
from his_gpt_core.perception.networks import shipped_scene_encoder
from his_gpt_core.world.scene import Scene, SceneObject

_BATCH_OBJECTS = 32
_VIEWS = 4  # Two samples of an object's points, each also mirrored.


def embed_objects(scene: Scene) -> Float[np.ndarray, "objects 384"]:
    """From shape, size and colour alone, never from the label.

    An embedding that an object already has is kept.
    """
    width = shipped_scene_encoder().config.text_width
    vectors = np.empty((len(scene.objects), width), np.float32)
    lacking = []
    for index, item in enumerate(scene.objects):
        if item.embedding is None:
            lacking.append(index)
        else:
            vectors[index] = item.embedding
    vectors[lacking] = embed_shapes([scene.objects[index] for index in lacking], scene.floor_z)
    return vectors


def embed_shapes(
    objects: Sequence[SceneObject], floor_z: float
) -> Float[np.ndarray, "objects 384"]:
    """Run the scene encoder on each object, and take the mean over a few views of it."""
    encoder = shipped_scene_encoder()
    count = encoder.config.points
    vectors = [torch.empty(0, encoder.config.text_width)]
    for start in range(0, len(objects), _BATCH_OBJECTS):
        batch = objects[start : start + _BATCH_OBJECTS]
        sampled = [sample_object(item.points, item.colours, floor_z) for item in batch]
        samples = torch.from_numpy(np.array(sampled))
        views = torch.cat([samples[:, :count], samples[:, -count:]]).repeat(2, 1, 1)
        views[len(views) // 2 :, :, 0] *= -1  # The second half is mirrored in x.
        vectors.append(encoder(views).unflatten(0, (_VIEWS, -1)).mean(dim=0))
    return torch.nn.functional.normalize(torch.cat(vectors), dim=1).numpy()
