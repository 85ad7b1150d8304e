"""An annotation's activities and places in words, for captions and opinions."""

from his_gpt_core.corpus.text.annotations import RESTING, Annotation, Moment
from his_gpt_core.world.activities import ACTIVITY_TABLE


def doing(annotation: Annotation, moment: Moment) -> str:
    """The moment's activity, with its object if that is annotated."""
    activity = moment.activity or "stand"
    note = annotation.note(moment.object_id)
    if note:
        return f"{ACTIVITY_TABLE[activity].caption_before_object} the {note.kind}"
    return ACTIVITY_TABLE[activity].caption


def doing_now(annotation: Annotation) -> str:
    """Such as `drinking while sitting`."""
    now = annotation.now
    activity = doing(annotation, now)
    if now.posture in RESTING and now.activity != now.posture:
        return f"{activity} while {ACTIVITY_TABLE[now.posture].cue_word}"
    return activity


def whereabouts(annotation: Annotation) -> str:
    """Such as `on the sofa` or `near the desk`."""
    support = annotation.pointed("on")
    if support:
        return f"on the {support.kind}"
    near = annotation.pointed("near")
    return f"near the {near.kind}" if near else "in the open"
