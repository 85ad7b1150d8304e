"""The classes that a HIS-GPT's heads tell apart. They are saved with its weights."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from his_gpt_core.formats.stored import version_1_classes
from his_gpt_core.world.activities import ACTIVITIES, ACTIVITY_TABLE, ANNOTATED_ACTIVITIES


def _cue_words_of_the_table() -> dict[str, str]:
    return {name: ACTIVITY_TABLE[name].cue_word for name in ANNOTATED_ACTIVITIES}


@dataclass(frozen=True)
class HisGptClasses:
    """By default those of the table of activities, as it is today.

    Attributes:
        activities: The outputs of AInt's activity head, in order.
        cue_words: The activities that the cue reader outputs, in order, and its word for each.
    """

    activities: tuple[str, ...] = ACTIVITIES
    cue_words: Mapping[str, str] = field(default_factory=_cue_words_of_the_table)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> HisGptClasses:
        """From the `classes` of a config or a checkpoint, which the first release left empty."""
        activities = stored.get("activities", version_1_classes.ACTIVITIES)
        cue_words = stored.get("cue_words", version_1_classes.CUE_WORDS)
        return cls(tuple(activities), dict(cue_words))
