"""Captions and questions that a language model writes from the annotations, as in the paper, or that users bring."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.answering.generation.chat import Chat
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.captions import told_story
from his_gpt_core.corpus.text.phrasing import Pronouns, doing_now, listed, sentence
from his_gpt_core.corpus.text.questions import Exchange
from his_gpt_core.formats.json_lines import read_records

Writer = Callable[[str], str]

# The paper's prompts are not in its text, so these are our own.
TASK_BRIEFS = {
    "single activity": "what the person is doing",
    "sequential activity": "what the person did before or after one of their actions",
    "human position": "where in the room the person is",
    "body orientation": "which way the person faces",
    "object orientation": "which object is on one side of the person",
    "interaction type": "how the person uses an object",
    "interacting object": "which object the person uses",
    "contact part": "which parts of the body touch an object",
    "focus analysis": "what the person attends to",
    "situated analysis": "what the person can reach or use from where they are",
    "intent prediction": "what the person will do next",
    "movement prediction": "where the person will go",
    "situated dialogue": "a wish that the person voices, with a helpful reply as the answer",
    "high-level task": "how, in outline, to help the person",
    "low-level task": "the steps that the person should take to use an object",
    "navigation": "how the person gets to an object",
}
_PAIR = re.compile(r"Question:\W*(.+?)\s*\**Answer:[\s*]*(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class WrittenTexts:
    """About one episode, seen up to `end_s`; None is the episode's own end."""

    episode: str
    end_s: float | None
    captions: tuple[str, ...]
    exchanges: tuple[Exchange, ...]


def _parse(record: dict[str, Any]) -> WrittenTexts:
    captions = record.get("captions", [])
    captions = (captions,) if isinstance(captions, str) else tuple(captions)
    exchanges = tuple(
        Exchange(row.get("task", "own"), row["question"], row["answer"])
        for row in record.get("qa", [])
    )
    texts = [
        *captions,
        *(text for exchange in exchanges for text in (exchange.question, exchange.answer)),
    ]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError("`captions` or `qa` must hold text, none of it empty")
    return WrittenTexts(
        str(record["episode"]),
        float(record["end"]) if "end" in record else None,
        captions,
        exchanges,
    )


def read_written_texts(path: Path) -> list[WrittenTexts]:
    return read_records(path, _parse)


def briefing(annotation: Annotation) -> str:
    """The annotations as text for a writer."""
    person = Pronouns()
    lines = [
        told_story(annotation, person),
        sentence(f"now {person.he_is} {doing_now(annotation)}"),
    ]
    lines += [sentence(listed(annotation.pose))] if annotation.pose else []
    for note in annotation.objects[:12]:
        touch = (
            f", and touches their {listed([joint.replace('_', ' ') for joint in note.joints])}"
            if note.joints
            else ""
        )
        lines.append(
            sentence(
                f"{note.expression} is {note.distance_m:.1f} m away, {person.side(note.side)}{touch}"
            )
        )
    if looking := annotation.pointed("looking"):
        lines.append(f"They are looking at the {looking.kind}.")
    if goal := annotation.pointed("heading"):
        lines.append(f"Next they will go to the {goal.kind} and {annotation.next_activity}.")
    return "\n".join(lines)


def chat_writer(chat: Chat) -> Writer:
    return lambda prompt: "".join(chat.reply([{"role": "user", "content": prompt}], max_tokens=80))


def write_caption(annotation: Annotation, writer: Writer) -> str:
    return writer(
        f"{briefing(annotation)}\n\nDescribe this in two sentences. Add nothing that is not stated."
    ).strip()


def write_exchanges(annotation: Annotation, tasks: list[str], writer: Writer) -> Iterator[Exchange]:
    """One for each task, but for the replies that are not in the form asked for."""
    for task in tasks:
        reply = writer(
            f"{briefing(annotation)}\n\nWrite one question about {TASK_BRIEFS[task]}, and its answer in one sentence. "
            "Use only what is stated. Reply in this form:\nQuestion: ...\nAnswer: ..."
        )
        if pair := _PAIR.search(reply):
            yield Exchange(task, pair[1].strip("* "), pair[2].strip("* "))
