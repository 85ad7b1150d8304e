"""A question together with the facts that answer it."""

from dataclasses import dataclass

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.corpus.text.annotations import Annotation, Moment, ObjectNote
from his_gpt_core.corpus.text.phrasing import Pronouns, doing_now


@dataclass(frozen=True)
class Asked:
    """`notes` are the objects that the question names; the floor is not one."""

    facts: Annotation
    query: Query
    person: Pronouns
    notes: list[ObjectNote]

    @property
    def moment(self) -> Moment | None:
        """The one that the question is about, or None where that is unclear."""
        story = self.facts.story
        when = self.query.when
        if not when:
            return story[-1]
        if when == "first":
            return story[0]
        if when not in ("before", "after"):
            return None
        anchor = self._anchor_index(story)
        if anchor is None:
            return None
        index = anchor + 1 if when == "after" else anchor - 1
        return story[index] if 0 <= index < len(story) else None

    def _anchor_index(self, story: list[Moment]) -> int | None:
        """What "before" or "after" counts from: now, or an activity that occurred just once."""
        if not self.query.anchor:
            return len(story) - 1
        activities = [moment.activity for moment in story]
        if activities.count(self.query.anchor) != 1:
            return None
        return activities.index(self.query.anchor)

    @property
    def present_activity(self) -> str:
        """Such as `she is sitting on the sofa`."""
        return f"{self.person.he_is} {doing_now(self.facts)}"

    def he_is_or_was(self, moment: Moment) -> str:
        """The subject and its verb, in the moment's tense."""
        return self.person.he_is if moment is self.facts.now else self.person.he_was


def verdict(holds: bool, reason: str) -> str:
    """Such as `no, it is too far`."""
    return f"yes, {reason}" if holds else f"no, {reason}"
