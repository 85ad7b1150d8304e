"""Texts that a language model writes from the annotations, as in the paper, or that users bring."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.answering.generation.chat import Chat
from his_gpt_core.answering.wording.english import listed, sentence
from his_gpt_core.answering.wording.voice import Voice
from his_gpt_core.corpus.text.annotations import Annotation, ObjectNote
from his_gpt_core.corpus.text.captions import told_story
from his_gpt_core.corpus.text.phrasing import doing_now
from his_gpt_core.corpus.text.questions import Exchange
from his_gpt_core.formats.json_lines import read_records

Writer = Callable[[str], str]  # From a prompt to a reply.

_PERSON = Voice()
_MOST_OBJECTS_BRIEFED = 12
_MOST_REPLY_TOKENS = 80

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
    texts = list(captions)
    for exchange in exchanges:
        texts += [exchange.question, exchange.answer]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError("`captions` or `qa` must hold text, none of it empty")
    episode = str(record["episode"])
    end_s = float(record["end"]) if "end" in record else None
    return WrittenTexts(episode, end_s, captions, exchanges)


def read_written_texts(path: Path) -> list[WrittenTexts]:
    """Read JSON Lines like those that `his-gpt annotate` writes."""
    return read_records(path, _parse)


def _object_line(note: ObjectNote) -> str:
    line = f"{note.expression} is {note.distance_m:.1f} m away, {_PERSON.side(note.side)}"
    if note.joints:
        joints = [joint.replace("_", " ") for joint in note.joints]
        line += f", and touches their {listed(joints)}"
    return sentence(line)


def briefing(annotation: Annotation) -> str:
    """The annotations as text for a writer."""
    lines = [
        told_story(annotation, _PERSON),
        sentence(f"now {_PERSON.he_is} {doing_now(annotation)}"),
    ]
    if annotation.pose:
        lines.append(sentence(listed(annotation.pose)))
    lines += [_object_line(note) for note in annotation.objects[:_MOST_OBJECTS_BRIEFED]]
    watched = annotation.pointed("looking")
    if watched:
        lines.append(f"They are looking at the {watched.kind}.")
    goal = annotation.pointed("heading")
    if goal:
        lines.append(f"Next they will go to the {goal.kind} and {annotation.next_activity}.")
    return "\n".join(lines)


def chat_writer(chat: Chat) -> Writer:
    """A writer that puts each prompt to a chat model, in a conversation of its own."""

    def write(prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        return "".join(chat.reply(messages, max_tokens=_MOST_REPLY_TOKENS))

    return write


def write_caption(annotation: Annotation, writer: Writer) -> str:
    """The writer's short description of the annotated moment."""
    request = "Describe this in two sentences. Add nothing that is not stated."
    return writer(f"{briefing(annotation)}\n\n{request}").strip()


def write_exchanges(annotation: Annotation, tasks: list[str], writer: Writer) -> Iterator[Exchange]:
    """One for each task, but for the replies that are not in the form asked for."""
    for task in tasks:
        request = (
            f"Write one question about {TASK_BRIEFS[task]}, and its answer in one sentence. "
            "Use only what is stated. Reply in this form:\nQuestion: ...\nAnswer: ..."
        )
        pair = _PAIR.search(writer(f"{briefing(annotation)}\n\n{request}"))
        if pair:
            yield Exchange(task, pair[1].strip("* "), pair[2].strip("* "))
