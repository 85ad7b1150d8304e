"""Naming the live map's objects by their look, a few at each refresh."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from his_gpt_core.model.image import siglip
from his_gpt_core.perception.naming.by_look import named_by_look, wants_rendering
from his_gpt_core.vision.things.sizes import Extent
from his_gpt_core.vision.things.views import MOST_VIEWS, ObjectViews
from his_gpt_core.world.rgbd import Crop
from his_gpt_core.world.scene import Guess, Scene, SceneObject, has_given_label, plain_labels

_PICTURES_PER_CALL = 5
_MOST_WAITING_OBJECTS = 256  # With crops. That is about 100 MB.
_LOADING_PATIENCE_S = 0.1  # So long, a call waits for the model to be downloaded.
_LEAST_CONFIDENCE_CHANGE = 0.02  # A smaller one is not worth a new revision of the map.


class BackgroundNamer:
    """`add_crop` may be called from any thread, while `name_some` runs on another."""

    def __init__(self, extra_names: Sequence[str] = (), is_on: bool = True) -> None:
        self._extra_names = plain_labels(extra_names)
        self._is_on = is_on and not siglip.is_turned_off()
        self._lock = threading.Lock()
        self._crops: dict[int, list[Crop]] = {}
        self._views: dict[int, ObjectViews] = {}
        self._weighed: dict[int, SceneObject] = {}
        self._has_renderings_to_do = False
        self._has_seen_a_map = False
        self._loader = threading.Thread(target=siglip.shared_siglip, name="siglip", daemon=True)

    @property
    def has_work(self) -> bool:
        """Whether another call of `name_some` would look at anything."""
        return self._is_on and (self._has_renderings_to_do or bool(self._crops))

    def add_crop(self, crop: Crop) -> None:
        with self._lock:
            has_room = crop.object_id in self._crops or len(self._crops) < _MOST_WAITING_OBJECTS
            if self._is_on and has_room and crop.quality > 0 and crop.pixels.size:
                waiting = [*self._crops.get(crop.object_id, ()), crop]
                waiting.sort(key=lambda each: -each.quality)
                self._crops[crop.object_id] = waiting[:MOST_VIEWS]

    def name_some(self, scene: Scene) -> list[SceneObject]:
        """Those of the things that have a new `label`, `confidence`, `guesses` or `look`.

        The first call with any objects reads no picture, so that the first map is not delayed.
        """
        if not self._is_on:
            return []
        things = {item.id: item for item in scene.things if not has_given_label(item)}
        with self._lock:
            self._crops = {key: crops for key, crops in self._crops.items() if key in things}
        self._views = {key: views for key, views in self._views.items() if key in things}
        for key, item in things.items():
            if item is not self._weighed.get(key):
                self._renew_views(item, scene.floor_z)
                things[key] = self._weigh(item, scene.floor_z)

        if self._has_seen_a_map:
            self._look_at_some(things, scene)
        self._has_seen_a_map |= bool(scene.objects)
        self._has_renderings_to_do = self._next_to_render(things) is not None
        self._weighed = {key: scene.by_id[key] for key in things}
        return [item for key, item in things.items() if _is_news(item, scene.by_id[key])]

    def _renew_views(self, item: SceneObject, floor_z: float) -> None:
        extent = Extent.of(item, floor_z)
        if item.id not in self._views:
            self._views[item.id] = ObjectViews(extent, item.look)
        elif extent.differs_much(self._views[item.id].extent):
            self._views[item.id] = ObjectViews(extent)

    def _weigh(self, item: SceneObject, floor_z: float) -> SceneObject:
        if item.look is None:
            return item
        return named_by_look(item, Extent.of(item, floor_z), self._extra_names)

    def _look_at_some(self, things: dict[int, SceneObject], scene: Scene) -> None:
        """Crops come first, since they make renderings needless. `things` is brought up to date."""
        for _ in range(_PICTURES_PER_CALL):
            undrawn = self._next_to_render(things)
            model = self._model_if_ready() if self._crops or undrawn else None
            if model is None:
                return
            crop = self._take_crop(things)
            item = things[crop.object_id] if crop else undrawn
            if item is None:
                return
            views = self._views[item.id]
            if crop:
                views.add_crop(model, crop)
            else:
                views.add_rendering(model, item, scene)
            # A map of an earlier release has only the label to say what the shape was.
            by_shape = item.by_shape or (Guess(item.label, item.confidence),)
            seen = replace(item, look=views.look, by_shape=by_shape)
            things[item.id] = self._weigh(seen, scene.floor_z)

    def _take_crop(self, things: dict[int, SceneObject]) -> Crop | None:
        """The best crop of each object in turn."""
        with self._lock:
            key = next((key for key in self._crops if key in things), None)
            if key is None:
                return None
            best, *others = self._crops.pop(key)
            if others:
                self._crops[key] = others
            return best

    def _next_to_render(self, things: dict[int, SceneObject]) -> SceneObject | None:
        """Large things first, and every thing once before any is drawn twice."""
        wanting = [item for key, item in things.items() if wants_rendering(item, self._views[key])]
        return max(wanting, key=lambda item: (item.look is None, len(item.points)), default=None)

    def _model_if_ready(self) -> siglip.Siglip | None:
        """The first run downloads it on another thread, while the map goes on."""
        if self._loader.ident is None:
            self._loader.start()
        self._loader.join(_LOADING_PATIENCE_S)
        if self._loader.is_alive():
            return None
        model = siglip.shared_siglip()
        self._is_on = model is not None
        return model


def _is_news(item: SceneObject, before: SceneObject) -> bool:
    has_moved = abs(item.confidence - before.confidence) > _LEAST_CONFIDENCE_CHANGE
    return has_moved or item.label != before.label or item.look is not before.look
