"""Naming objects by how they look, as well as by their shape."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console
from rich.progress import track

from his_gpt_core.model.image import siglip
from his_gpt_core.perception.naming.verdict import with_verdict
from his_gpt_core.vision.things.evidence import weigh_kinds
from his_gpt_core.vision.things.sizes import Extent
from his_gpt_core.vision.things.views import ObjectViews
from his_gpt_core.world.kinds import KIND_OF_NAME, KINDS, kind_of
from his_gpt_core.world.rgbd import Crop
from his_gpt_core.world.scene import (
    STRUCTURE_LABELS,
    UNNAMED,
    Guess,
    Scene,
    SceneObject,
    has_given_label,
    plain_labels,
)

_SURE_CONFIDENCE = 0.8  # Under this, another view is worth its time.
_SURE_DOOR_CHANCE = 0.8
_LEAST_PREFERENCE = 0.05  # With less chance, the shape says nothing of which lamp it is.


def name_scene_by_look(
    scene: Scene, extra_names: Sequence[str] = (), crops: Sequence[Crop] = ()
) -> Scene:
    """Name each coloured object again, by its crop or else by renderings. Given labels stay."""
    crop_of = {crop.object_id: crop for crop in crops}
    views = {item.id: ObjectViews(Extent.of(item, scene.floor_z)) for item in scene.things}
    wanting = [item for item in scene.things if wants_rendering(item, views[item.id])]
    model = siglip.shared_siglip() if wanting else None
    if model is None:
        return scene

    words = plain_labels(extra_names)
    named = dict(scene.by_id)
    console = Console(stderr=True)
    is_quiet = not console.is_terminal
    for item in track(wanting, "naming", console=console, transient=True, disable=is_quiet):
        own = views[item.id]
        while wants_rendering(item, own):
            if item.id in crop_of:
                own.add_crop(model, crop_of[item.id])
            else:
                own.add_rendering(model, item, scene)
            item = named_by_look(replace(item, look=own.look), own.extent, words)
        named[item.id] = item
    return replace(scene, objects=tuple(named.values()))


def wants_rendering(item: SceneObject, views: ObjectViews) -> bool:
    is_unsure = views.look is None or item.confidence < _SURE_CONFIDENCE
    is_settled = has_given_label(item) or _is_sure_door(item)
    return is_unsure and not is_settled and views.can_render(item)


def named_by_look(item: SceneObject, extent: Extent, extra_names: Sequence[str]) -> SceneObject:
    """An object that has a `look`, with the name that all the evidence gives. No picture is read.

    Args:
        extra_names: Plain labels. One that is another word for a kind takes that kind's place,
            and any other is a rival to them all.
    """
    if _is_sure_door(item):
        return item
    own_words = {KIND_OF_NAME[word]: word for word in extra_names if _is_synonym(word)}
    rivals = [word for word in extra_names if not _is_synonym(word) and word not in KINDS]
    named = with_verdict(item, label_chances(item, extent, rivals), extent, "look")

    # Only segmenting makes walls: here, a scrap that looks like one is merely no thing.
    guesses = [guess for guess in named.guesses if guess.label not in STRUCTURE_LABELS]
    if named.is_structure:
        return replace(named, label=UNNAMED, confidence=0.0, guesses=tuple(guesses))

    def reworded(label: str) -> str:
        return label if label in rivals else own_words.get(kind_of(label), label)

    guesses = [Guess(reworded(guess.label), guess.confidence) for guess in guesses]
    return replace(named, label=reworded(named.label), guesses=tuple(guesses))


def label_chances(
    item: SceneObject, extent: Extent, rivals: Sequence[str] = ()
) -> dict[str, float]:
    """Each kind goes by the label that the shape prefers: a `lamp` may be a `floor lamp`."""
    likely = [guess for guess in item.by_shape if guess.confidence >= _LEAST_PREFERENCE]
    preferred = {kind_of(guess.label): guess.label for guess in reversed(likely)}
    chances: dict[str, float] = {}
    for name, chance in weigh_kinds(item, extent, rivals).items():
        label = name if name in rivals else preferred.get(name) or _usual_label(name)
        chances[label] = chances.get(label, 0) + chance
    return chances


def _is_sure_door(item: SceneObject) -> bool:
    """A picture of an open doorway shows only the next room, so its shape has the last word."""
    return any(
        guess.label == "door" and guess.confidence >= _SURE_DOOR_CHANCE for guess in item.by_shape
    )


def _labels_of(kind: str) -> set[str]:
    return {form.label for form in KINDS[kind].forms}


def _usual_label(kind: str) -> str:
    labels = _labels_of(kind)
    return labels.pop() if len(labels) == 1 else kind


def _is_synonym(word: str) -> bool:
    """A `couch` is any sofa, but a `desk lamp` is only some lamps."""
    kind = KIND_OF_NAME.get(word, "")
    return kind in KINDS and len(_labels_of(kind)) <= 1
