"""A question with its draft, and the written ones in this folder."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from his_gpt_core.answering.parsing.drafts import read_example, respelt, spans_of, whole_words
from his_gpt_core.query.language import Query

_HELD_BACK_ONE_IN = 10


@dataclass(frozen=True)
class Example:
    text: str
    draft: Query

    @property
    def has_its_spans(self) -> bool:
        """Whether each span of the draft stands in the text, as whole words."""
        return all(whole_words(span).search(self.text) for span in spans_of(self.draft))

    def reworded(self, text: str) -> Example:
        """With another text, unless that has lost one of the spans."""
        changed = Example(text, self.draft)
        return changed if changed.has_its_spans else self

    def edited(self, change: Callable[[str], str]) -> Example:
        """With one change made to both the text and the spans, unless they then disagree."""
        changed = Example(change(self.text), respelt(self.draft, change))
        return changed if changed.text.strip() and changed.has_its_spans else self


def _is_held_back(question: str) -> bool:
    """By a checksum of its letters, so that adding a line moves no other."""
    letters = "".join(filter(str.isalnum, question.lower()))
    return zlib.crc32(letters.encode()) % _HELD_BACK_ONE_IN == 0


@cache
def written_examples(held_back: bool = False) -> list[Example]:
    """The lines to train on, or else the tenth that is held back for validation."""
    examples = []
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            question = line.rpartition("=>")[0]
            if question and not line.startswith("#") and _is_held_back(question) == held_back:
                examples.append(Example(*read_example(line)))
    return examples
