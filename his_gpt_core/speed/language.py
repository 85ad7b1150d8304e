"""Model answers, beside plain `transformers.generate` and beside llama.cpp."""

import time
from dataclasses import dataclass
from itertools import islice

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from his_gpt_core.answering.generation.briefing import brief_facts, briefed
from his_gpt_core.answering.generation.his_gpt import SHIPPED_HIS_GPT, HisGptBackend
from his_gpt_core.model.his_gpt.generation import embed_prompt
from his_gpt_core.model.his_gpt.network import HisGpt
from his_gpt_core.model.his_gpt.prompt import with_facts
from his_gpt_core.model.runtime.hub import model_folder
from his_gpt_core.situation.situation import Situation
from his_gpt_core.speed.llama_cpp import llama_server
from his_gpt_core.speed.rows import Row, shown, time_ms
from his_gpt_core.speed.subject import OPEN_QUESTIONS, moments_of
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

ANSWER_TOKENS = 24


@dataclass(frozen=True)
class Timing:
    first_token_ms: float
    whole_ms: float


class Models:
    """Ours, and the same weights run plainly. Each writes ANSWER_TOKENS tokens, wherever its sentence would end."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._backend = scene, HisGptBackend()
        self._plain = HisGpt.from_pretrained(SHIPPED_HIS_GPT, dtype=torch.float32).to(
            self._backend.model.device
        )
        self._plain.lora.merge()

    def ours(self, motion: Motion, question: str, told: bool = False) -> Timing:
        """From the raw poses. `told` also measures the facts and puts them in the prompt, as `auto` mode does."""
        backend, started_s = self._backend, time.perf_counter()
        facts = brief_facts(self._scene, Situation(self._scene, motion)) if told else None
        prompt = embed_prompt(
            backend.model, backend.prefix(self._scene, motion), with_facts(question, facts)
        )
        return _timing(
            started_s,
            [time.perf_counter() for _ in islice(backend.continuer.tokens(prompt), ANSWER_TOKENS)],
        )

    def plain(self, motion: Motion, question: str) -> Timing:
        """From the finished prompt: encoding the scene and the motion is not held against it."""
        prompt = embed_prompt(self._plain, self._backend.prefix(self._scene, motion), question)[
            None
        ]
        settings = GenerationConfig(
            min_new_tokens=ANSWER_TOKENS, max_new_tokens=ANSWER_TOKENS, do_sample=False
        )
        mask, stamps_s = torch.ones(prompt.shape[:2], dtype=torch.long, device=prompt.device), []

        def stamp(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            float(scores[0, 0])  # waits for a GPU
            stamps_s.append(time.perf_counter())
            return scores

        started_s = time.perf_counter()
        self._plain.backbone.generate(
            inputs_embeds=prompt,
            attention_mask=mask,
            generation_config=settings,
            logits_processor=[stamp],
        )
        return _timing(started_s, stamps_s)

    def beside_plain(self, motion: Motion, rounds: int) -> list[Row]:
        """Each round takes a new moment and asks two questions about it. One more round comes first, to warm up."""
        results = [
            [
                run(moment, question)
                for run in (self.ours, self.plain)
                for question in OPEN_QUESTIONS
            ]
            for moment in shown(moments_of(motion, rounds + 1), "Beside transformers")
        ]
        moved, again, *plain = zip(*results[1:], strict=True)

        def row(
            what: str,
            field: str,
            ours: tuple[Timing, ...],
            theirs: tuple[Timing, ...],
            most: float | None,
        ) -> Row:
            return Row(
                what,
                [getattr(t, field) for t in ours],
                "plain",
                [getattr(t, field) for t in theirs],
                most,
            )

        return [
            row("First token, a further question", "first_token_ms", again, plain[1], 1 / 5),
            row("First token, the person has moved", "first_token_ms", moved, plain[0], None),
            row("Whole answer, a further question", "whole_ms", again, plain[1], 1 / 3),
            row("Whole answer, the person has moved", "whole_ms", moved, plain[0], 1 / 3),
        ]

    def beside_llama_cpp(self, program: str, motion: Motion, rounds: int) -> list[Row]:
        backbone, results = (
            AutoModelForCausalLM.from_pretrained(model_folder(self._plain.config.backbone)),
            [],
        )
        with llama_server(program, backbone, self._plain.prompter.tokenizer) as server:
            for moment in shown(moments_of(motion, rounds + 1), "Beside llama.cpp"):
                chats = [
                    briefed(self._scene, Situation(self._scene, moment), each)
                    for each in OPEN_QUESTIONS
                ]
                ours = [
                    self.ours(moment, question, told=True).whole_ms for question in OPEN_QUESTIONS
                ]
                results.append(
                    [*ours, *(time_ms(server.reply, chat, ANSWER_TOKENS) for chat in chats)]
                )
        moved, again, theirs_moved, theirs_again = zip(*results[1:], strict=True)
        return [
            Row("Whole answer with facts, a further question", again, "llama.cpp", theirs_again, 1),
            Row(
                "Whole answer with facts, the person has moved", moved, "llama.cpp", theirs_moved, 1
            ),
        ]


def _timing(started_s: float, stamps_s: list[float]) -> Timing:
    return Timing(1000 * (stamps_s[0] - started_s), 1000 * (stamps_s[-1] - started_s))
