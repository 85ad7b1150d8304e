"""The instruction templates of appendix C.1, inside the backbone's own chat format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

# Private-use characters hold the places of the tokens, and of users' text, while the chat template is rendered.
_SCENE, _MOTION, _TEXT = "\ue000", "\ue001", "\ue002"
SCENE_SLOT, MOTION_SLOT = -1, -2

SCENE_ONLY = f"Examine the indoor scene. Object information in the scene:{_SCENE}."
MOTION_ONLY = f"Examine the human motion sequence. Motion sequence:{_MOTION}."
CAPTIONING = (
    "Examine the indoor scene and a human motion sequence in the scene. "
    f"Object information in scene:{_SCENE}. Motion sequence in scene:{_MOTION}."
)
CONVERSATION = (
    "The conversation centers around an indoor scene and a human motion sequence. "
    f"Object information in scene:{_SCENE}. Motion sequence:{_MOTION}. Based on the provided information, "
    "give an accurate answer to the following question raised by the user:"
)


def choose_template(has_scene: bool, has_motion: bool, captioning: bool = False) -> str:
    if has_scene and has_motion:
        return CAPTIONING if captioning else CONVERSATION
    return SCENE_ONLY if has_scene else MOTION_ONLY if has_motion else "Answer the user."


def with_facts(question: str, facts: str | None) -> str:
    return f"Facts: {facts}\n{question}" if facts else question


@dataclass(frozen=True)
class Prompt:
    """Token ids. `prefix` has a slot for each modality, and is the same for every question about one situation."""

    prefix: tuple[int, ...]
    turns: tuple[int, ...]


class Prompter:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._layouts: dict[tuple[str, int], list[list[int]]] = {}
        after_answer = (
            self._render("", [_TEXT, _TEXT], answering=False).rpartition(_TEXT)[2].strip()
        )
        self.end_id: int = (self._markup(after_answer) or [tokenizer.eos_token_id])[0]

    def words(self, text: str) -> list[int]:
        """The ids of plain text: a control token typed by a user stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def prompt(
        self, template: str, question: str, history: Sequence[tuple[str, str]] = ()
    ) -> Prompt:
        texts = [*(text for turn in history for text in turn), question]
        prefix, *joints = self._layout(template, len(texts))
        turns = [
            token
            for text, joint in zip(texts, joints, strict=True)
            for token in (*self.words(text), *joint)
        ]
        return Prompt(tuple(prefix), tuple(turns))

    def _layout(self, template: str, turns: int) -> list[list[int]]:
        """The ids before the first turn's text, and after each."""
        if (template, turns) not in self._layouts:
            rendered = self._render(template, [_TEXT] * turns, answering=True)
            self._layouts[template, turns] = [self._markup(part) for part in rendered.split(_TEXT)]
        return self._layouts[template, turns]

    def _markup(self, text: str) -> list[int]:
        slots = {_SCENE: [SCENE_SLOT], _MOTION: [MOTION_SLOT]}
        parts = re.split(f"([{_SCENE}{_MOTION}])", text)
        # A space before a word belongs to that word's token.
        return [
            token
            for part in parts
            for token in slots.get(part)
            or self.tokenizer.encode(part.rstrip(" "), add_special_tokens=False)
        ]

    def _render(self, context: str, texts: Sequence[str], answering: bool) -> str:
        if not self.tokenizer.chat_template:  # Vicuna's format
            start, end = self.tokenizer.bos_token or "", self.tokenizer.eos_token
            turns = (
                f"{text}{end}" if index % 2 else f" USER: {text} ASSISTANT: "
                for index, text in enumerate(texts)
            )
            return start + context + "".join(turns)
        messages = [
            {"role": ("user", "assistant")[index % 2], "content": text}
            for index, text in enumerate(texts)
        ]
        options = {"tokenize": False, "add_generation_prompt": answering}
        try:
            return self.tokenizer.apply_chat_template(
                [{"role": "system", "content": context}, *messages], **options
            )
        except TemplateError:  # some formats have no system role
            messages[0]["content"] = f"{context}\n{texts[0]}"
            return self.tokenizer.apply_chat_template(messages, **options)
