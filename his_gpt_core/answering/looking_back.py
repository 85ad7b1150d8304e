"""What an answer about an earlier moment must add, and must not do."""

from collections.abc import Sequence
from dataclasses import replace

from his_gpt_core.answering.wording.english import listed
from his_gpt_core.query.context import Context
from his_gpt_core.query.results import NOT_OBSERVED
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import Scene

_MOST_LISTED = 3


def as_of_the_past(answer: Answer, scene: Scene, changed_labels: Sequence[str]) -> Answer:
    """It orders no robot about. Only today's map is kept, so it says where that may mislead."""
    answer = replace(answer, is_order=False)
    spoken_of = {scene.by_id[key].label for key in answer.object_ids if key in scene.by_id}
    is_about_any = "objects()" in answer.query or bool(answer.route)
    doubtful = [
        f"the {label}"
        for label in changed_labels
        if is_about_any or label in spoken_of or label in answer.query
    ]
    if not doubtful:
        return answer
    things = listed(doubtful[:_MOST_LISTED] + ["more"] * (len(doubtful) > _MOST_LISTED))
    remark = f"But I use today's map, on which {things} changed since, so this may be wrong."
    reason = answer.reason or NOT_OBSERVED
    return replace(answer, text=f"{answer.text} {remark}", value=None, reason=reason)


def without_poses(context: Context) -> Answer | None:
    """For a model that sees only poses: why it cannot be asked about that moment, if so."""
    person = context.person
    if person is None or (person.is_present and person.situation is not None):
        return None
    text = "I can't tell: the person was not in view then."
    if person.is_present:
        text = "I can't tell: I keep exact movements only for a short while."
    return Answer(text, observed=0.0, reason=NOT_OBSERVED)
