"""Which object in this room serves a need, and what to do with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from his_gpt_core.query.needs import Errand, Need, known_needs
from his_gpt_core.space.planner import Reach
from his_gpt_core.world.kinds import WIDER_WORDS, is_a, kind_of
from his_gpt_core.world.scene import Scene, SceneObject

# An object's cost is the walk to it, plus these.
_NEXT_BEST_M = 2.5  # for each place further down a need's list of kinds
_WHOLLY_UNSURE_M = 6.0  # for a label with no confidence
_NARROWER_KIND_M = 3.0  # for a nightstand, where any cabinet was wanted
_NO_WAY_M = 1000.0
_VERBS_OF_A_NEED = ("water", "sit on", "lie on")  # Each of these names a need by itself.


def nearest_of(scene: Scene, reach: Reach, kinds: Sequence[str]) -> tuple[SceneObject, str] | None:
    """The best object of any of these kinds, which come best first, and its kind."""
    costs_m = {}
    for rank, kind in reversed(list(enumerate(kinds))):
        for item in scene.things:
            if is_a(item.label, kind):
                arrival = reach.arrival(item)
                cost_m = (arrival[1] if arrival else _NO_WAY_M) + _NEXT_BEST_M * rank
                cost_m += _WHOLLY_UNSURE_M * (1 - item.confidence)
                cost_m += _NARROWER_KIND_M * (kind_of(item.label) != kind and kind in WIDER_WORDS)
                costs_m[item, kind] = cost_m
    return min(costs_m, key=costs_m.__getitem__, default=None)


def best_kind(need: Need) -> str:
    return need.choices[0][0][0]


def serves(item: SceneObject, need: Need) -> bool:
    return any(is_a(item.label, kind) for kinds, _ in need.choices for kind in kinds)


def errand_for(scene: Scene, reach: Reach, need: Need, may_stop: bool = True) -> Errand | None:
    """None if the room has nothing for it. `may_stop` allows for fetching something on the way."""
    for rank, (kinds, steps) in enumerate(need.choices):
        found = nearest_of(scene, reach, kinds)
        if found:
            errand = Errand(
                found[0], tuple(steps), need.goal, need.role, best_kind(need) if rank else ""
            )
            stop = nearest_of(scene, reach, list(need.first)) if may_stop else None
            return replace(errand, stop=stop[0], stop_step=need.first[stop[1]]) if stop else errand
    return None


def errand_with(item: SceneObject, need: Need | None, verb: str) -> Errand:
    """With an object that the request names: do what it says, or else what the thing is for."""
    uses = [
        (other is not need, rank + kinds.index(kind), other, steps)
        for other in known_needs().values()
        for rank, (kinds, steps) in enumerate(other.choices)
        for kind in kinds
        if is_a(item.label, kind) and steps[0].startswith(verb)
    ]
    is_for_the_need = any(use[2] is need for use in uses)
    if uses and (not verb or verb in _VERBS_OF_A_NEED or is_for_the_need):
        *_, chosen, steps = min(uses, key=lambda use: use[:2])
        return Errand(item, tuple(steps), chosen.goal if chosen is need else "", chosen.role)
    return Errand(item, (f"{verb or 'use'} {{it}}",))
