"""What renderings have in common, whatever they show: the mean of many.

To SigLIP, blurred points look like fur or plaster, so part of this is taken from each one's vector.
"""

import numpy as np
from rich.progress import track

from his_gpt_core.corpus.rooms.scan_examples import scan_number
from his_gpt_core.model.image.siglip import Look, Siglip
from his_gpt_core.vision.things.captions import NOUNS_OF_KIND
from his_gpt_core.vision.things.rendering import RENDERING_PIXELS, ObjectRenderer, has_colour
from his_gpt_core.vision.things.views import FEWEST_DRAWN_POINTS
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import Scene

_FIRST_SCAN = 200_000  # Lived-in rooms on which no network is trained.
_MOST_OF_A_KIND = 2  # In one room, or the mean would be much like a chair.
_BEST_SIDES = 2


def mean_rendering(model: Siglip, rooms: int, catalogue: bool = True) -> Look:
    vectors = []
    for number in track(range(_FIRST_SCAN, _FIRST_SCAN + rooms), "drawing rooms"):
        scene = scan_number(number, catalogue)
        vectors += _drawn_objects(model, scene, np.random.default_rng(number))
    return np.mean(vectors, axis=0)


def _drawn_objects(model: Siglip, scene: Scene, rng: np.random.Generator) -> list[Look]:
    vectors = []
    kinds: list[str] = []
    for item in scene.things:
        kind = kind_of(item.label)
        is_wanted = kind in NOUNS_OF_KIND and kinds.count(kind) < _MOST_OF_A_KIND
        if is_wanted and len(item.points) >= FEWEST_DRAWN_POINTS and has_colour(item):
            renderer = ObjectRenderer(item, scene)
            picture = renderer.render(rng.choice(renderer.best_headings()[:_BEST_SIDES]))
            vectors.append(model.embed_picture(picture, RENDERING_PIXELS))
            kinds.append(kind)
    return vectors
