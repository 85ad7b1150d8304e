"""Building ahead of time what the first question about a scene would wait for."""

from contextlib import suppress

from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.planner import PERSON_RADIUS_M, Planner
from his_gpt_core.space.surfaces import shape_of, sight_in
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.scene import Scene


def prepare(scene: Scene) -> None:
    """Fill the caches of the scene's search trees, its voxels, its areas and its walkways."""
    for item in scene.objects:
        _ = shape_of(item).surface, item.bounds
    for item in scene.things:
        _ = shape_of(item).size_m, item.centre
    sight_in(scene)
    areas_of(scene)
    with suppress(HisError):  # A floor too large to plan on is refused when a route is asked for.
        Planner(scene).walkways(PERSON_RADIUS_M)
