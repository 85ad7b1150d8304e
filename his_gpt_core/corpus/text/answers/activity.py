"""Answers about what the person does, did and will do."""

from his_gpt_core.corpus.text.answers.asked import Asked, verdict
from his_gpt_core.corpus.text.captions import told_story
from his_gpt_core.corpus.text.phrasing import doing, whereabouts
from his_gpt_core.world.activities import ACTIVITY_TABLE


def activity(asked: Asked) -> str | None:
    """To "What is she doing?", or "What did she do before that?"."""
    if not asked.query.when:
        return asked.present_activity
    moment = asked.moment
    if moment is None:
        return None
    return f"{asked.person.he_was} {doing(asked.facts, moment)}"


def activity_check(asked: Asked) -> str | None:
    """To "Is she sitting?", or "Did she sit earlier?"."""
    facts = asked.facts
    query = asked.query
    if query.objects or query.when not in ("", "earlier") or query.activity == "sleep":
        return None
    if not query.when:
        holds = query.activity in (facts.now.activity, facts.now.posture)
        return verdict(holds, asked.present_activity)
    found = [moment for moment in facts.story if moment.activity == query.activity]
    if found:
        return verdict(True, f"{asked.person.he_was} {doing(facts, found[-1])}")
    if any(moment.posture == query.activity for moment in facts.moments):
        return None
    return verdict(False, "I didn't see that")


def summary(asked: Asked) -> str:
    """To "What has she been doing?"."""
    return told_story(asked.facts, asked.person)


def focus(asked: Asked) -> str | None:
    """To "What is she looking at?"."""
    note = asked.facts.pointed("looking")
    if note is None or asked.query.when:
        return None
    return f"{asked.person.he_is} looking at the {note.kind}"


def intent(asked: Asked) -> str | None:
    """To "What will she do next?"."""
    next_activity = asked.facts.next_activity
    goal = asked.facts.pointed("heading")
    if goal:
        intention = ACTIVITY_TABLE[next_activity].intention if next_activity else "use"
        return f"{asked.person.he} will probably {intention} the {goal.kind}"
    if next_activity == "stand up":
        return f"{asked.person.he} will probably stand up"
    return None


def destination(asked: Asked) -> str | None:
    """To "Where is she going?"."""
    goal = asked.facts.pointed("heading")
    if goal:
        return f"{asked.person.he_is} heading for the {goal.kind}"
    if asked.facts.pointed("on"):
        return f"{asked.person.he_is} staying {whereabouts(asked.facts)}"
    return None


def wellbeing(asked: Asked) -> str:
    """To "Is she all right?"."""
    now = asked.facts.now
    lies_on_floor = now.posture == "lie" and not asked.facts.pointed("on")
    if now.activity == "fall" or lies_on_floor:
        return f"{asked.person.he_is} on the floor, so please check on {asked.person.him}"
    return f"{asked.present_activity}, and I see nothing wrong"
