"""The losses of HIS-GPT's training: the fit to words, alignment (stage 1) and instruction tuning (stage 2)."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from his_gpt_core.model.his_gpt.cue_words import POINTERS, CueLabels
from his_gpt_core.model.his_gpt.inputs import IGNORED, HisInputs
from his_gpt_core.model.his_gpt.network import HisGpt, Tokens
from his_gpt_core.model.his_gpt.packing import Pack, pack
from his_gpt_core.model.his_gpt.prompt import choose_template, with_facts
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.training.his_gpt.language_loss import language_loss
from his_gpt_core.training.his_gpt.options import AintWeights, LanguageOptions
from his_gpt_core.training.his_gpt.samples import InteractionLabels, Lesson, Lessons
from his_gpt_core.training.loop.stage import Losses, Stage
from his_gpt_core.world.kinds import WIDER_WORDS

ExtraLoss = Callable[[HisGpt, Tokens, HisInputs], Mapping[str, Tensor]]
_CAPTION_SHARES = {"joint": 33.4, "scene": 1.5, "motion": 21.0}  # thousands of pairs in table 7
_CUE_WEIGHTS = {"pointers": 2.0, "next_doing": 0.3, "hand": 0.3, "postures": 0.5}
_FITTED_RATE = 1e-4  # for what the fit has already trained
_LONGEST_TEXT = 512  # tokens


@dataclass(frozen=True)
class Course:
    """What the three phases share. `checks` is how many held-out scenes a validation reads."""

    model: HisGpt
    training: Lessons
    validation: Lessons
    aint: AintWeights
    checks: int
    extra_loss: ExtraLoss | None = None


class _Phase(Stage[list[Lesson]]):
    def __init__(self, course: Course, tune_tokens: bool, lora: bool) -> None:
        self.course = course
        self.network = self.model = course.model
        self.classes = asdict(self.model.classes)
        self.model.requires_grad_(tune_tokens)
        self.model.backbone.requires_grad_(False)
        self.model.lora.requires_grad_(lora)
        self._word = cache(lambda kind: self.model.embed_phrases([kind])[0])

    def name_loss(self, names: Tensor, kinds: Sequence[str]) -> Tensor:
        words = torch.stack([self._word(kind) for kind in kinds])
        return functional.mse_loss(names, words) / self.model.token_scale**2

    def token_losses(
        self, lessons: Sequence[Lesson], inputs: HisInputs, tokens: Tokens
    ) -> dict[str, Tensor]:
        """Weighted losses on the tokens: AInt's, and the cue reader's if there is one."""
        losses, weights, aint = {}, self.course.aint, self.model.aint
        labels = [lesson.interactions for lesson in lessons if lesson.interactions]
        if len(labels) == len(lessons):
            truth = InteractionLabels.join(labels).to(self.device)
            objects, steps = tokens.objects, tokens.steps
            if weights.activity:
                losses["activity"] = weights.activity * aint.activity_loss(
                    objects, steps, inputs, truth.activity
                )
            if weights.relation:
                losses["relation"] = weights.relation * aint.relation_loss(
                    objects, steps, truth.relations
                )
            if weights.contact:
                losses["contact"] = weights.contact * aint.contact_loss(
                    objects, steps, truth.contacts, truth.counted
                )
            if tokens.cues:
                cues = tokens.cues.losses(_cue_labels(lessons).to(self.device))
                losses |= {name: _CUE_WEIGHTS.get(name, 1.0) * loss for name, loss in cues.items()}
        if tokens.cues and (kinds := [kind for lesson in lessons for kind in lesson.kinds]):
            losses["names"] = 2 * self.name_loss(tokens.names[inputs.object_mask], kinds)
        return losses | dict(
            self.course.extra_loss(self.model, tokens, inputs) if self.course.extra_loss else {}
        )


def _cue_labels(lessons: Sequence[Lesson]) -> CueLabels:
    return CueLabels.join([lesson.cues for lesson in lessons if lesson.cues])


def _python_rng(rng: np.random.Generator) -> random.Random:
    return random.Random(int(rng.integers(2**62)))


class FitPhase(_Phase):
    def __init__(self, course: Course, scenes_per_step: int) -> None:
        super().__init__(course, tune_tokens=True, lora=False)
        self.scenes_per_step = scenes_per_step

    def batch(self, rng: np.random.Generator, step: int) -> list[Lesson]:
        """Several draws sorted by size, of which one stretch is kept: padding would cost more than drawing."""
        draws, count = _python_rng(rng), self.scenes_per_step
        lessons = sorted(
            (self.course.training.draw("labels", 0, draws) for _ in range(2 * count)),
            key=_object_count,
        )
        return lessons[:count] if rng.random() < 0.5 else lessons[count:]

    def losses(self, batch: list[Lesson]) -> Losses:
        inputs = HisInputs.join([lesson.inputs for lesson in batch]).to(self.device)
        # Other bodies hold themselves differently.
        inputs = replace(inputs, poses=inputs.poses + 0.12 * torch.randn_like(inputs.poses[:, :1]))
        tokens = self.model.encode(inputs)
        losses = self.token_losses(batch, inputs, tokens)
        if not tokens.cues:
            kinds = [kind for lesson in batch for kind in lesson.kinds]
            losses["names"] = 2 * self.name_loss(tokens.names[inputs.object_mask], kinds)
        if self.model.config.name_weight:
            losses["vocabulary"] = self._vocabulary_loss(inputs.objects[inputs.object_mask])
        return {"loss": torch.stack(list(losses.values())).sum(), **losses}

    def _vocabulary_loss(self, seen: Tensor) -> Tensor:
        """Every known kind, also those that no room holds, with the shape of something else mixed in."""
        kinds, width = list(WIDER_WORDS), self.model.scene_signature.width
        features = (
            torch.from_numpy(np.stack([name_feature(kind) for kind in kinds])).to(self.device)
            * width**0.5
        )
        others = seen[torch.randint(len(seen), (len(kinds),))] * torch.rand(
            len(kinds), 1, device=self.device
        )
        mixed = (
            functional.normalize(features + 0.45 * others + 0.2 * torch.randn_like(features), dim=1)
            * width**0.5
        )
        return self.name_loss(
            self.model.scene_projector(mixed).float() * self.model.token_scale, kinds
        )

    def validate(self) -> dict[str, float]:
        rng = random.Random(0)
        marks: dict[str, list[bool]] = defaultdict(list)
        for _ in range(max(self.course.checks // 2, 1)):
            lessons = [self.course.validation.draw("labels", 0, rng) for _ in range(16)]
            cues = self.model.encode(
                HisInputs.join([lesson.inputs for lesson in lessons]).to(self.device)
            ).cues
            if cues is None:
                break
            labels = _cue_labels(lessons).to(self.device)
            columns = {name: (logits, getattr(labels, name)) for name, logits in vars(cues).items()}
            columns["doing_now"] = cues.doings[:, -1], labels.doings[:, -1]
            for index, name in enumerate(POINTERS):  # scored where there is something to point at
                truth = labels.pointers[:, index]
                columns[name] = cues.pointers[:, index], truth.where(truth > 0, IGNORED)
            for name, (logits, truth) in columns.items():
                marks[name] += (logits.argmax(dim=-1) == truth)[truth != IGNORED].tolist()
        return {name: float(np.mean(values)) for name, values in marks.items() if values}


def _object_count(lesson: Lesson) -> int:
    return len(lesson.kinds)


class LanguagePhase(_Phase):
    """Stage 1 if `kinds` are captions: the language loss plus the losses on the tokens. Otherwise stage 2."""

    def __init__(self, course: Course, options: LanguageOptions, kinds: Sequence[str]) -> None:
        super().__init__(course, options.tune_tokens, options.lora)
        self.options, self.kinds = options, kinds
        self.captioning = "questions" not in kinds
        if not self.captioning:
            self.model.aint.requires_grad_(False)

    def parameter_groups(self) -> list[dict[str, Any]]:
        trained = [(name, p) for name, p in self.model.named_parameters() if p.requires_grad]
        rate = _FITTED_RATE if self.model.config.cues else self.options.learning_rate
        return [
            {"params": [parameter for name, parameter in trained if name.startswith("lora.")]},
            {
                "params": [
                    parameter for name, parameter in trained if not name.startswith("lora.")
                ],
                "lr": rate,
            },
        ]

    def batch(self, rng: np.random.Generator, step: int) -> list[Lesson]:
        return [self._draw(self.course.training, _python_rng(rng))]

    def _draw(self, lessons: Lessons, rng: random.Random) -> Lesson:
        (kind,) = rng.choices(self.kinds, [_CAPTION_SHARES.get(kind, 1.0) for kind in self.kinds])
        return lessons.draw(kind, self.options.texts_per_scene, rng)

    def _read(self, lesson: Lesson) -> tuple[Tensor, Pack, HisInputs, Tokens]:
        model, prompter = self.model, self.model.prompter
        inputs = HisInputs.join([lesson.inputs]).to(self.device)
        template = choose_template(
            bool(inputs.object_mask.any()), bool(inputs.step_mask.any()), self.captioning
        )
        prompts = [
            prompter.prompt(template, with_facts(e.question, lesson.facts), lesson.history)
            for e in lesson.exchanges
        ]
        answers = [
            [*prompter.words(e.answer), prompter.end_id][:_LONGEST_TEXT] for e in lesson.exchanges
        ]
        tokens = model.encode(inputs)
        prefix = model.prefix(prompts[0].prefix, tokens, inputs)
        packed = pack(
            len(prefix),
            [(p.turns, answer) for p, answer in zip(prompts, answers, strict=True)],
            self.device,
        )
        return model.answer_logits(prefix, packed), packed, inputs, tokens

    def losses(self, batch: list[Lesson]) -> Losses:
        if self.model.reader and not self.options.tune_tokens:
            self.model.reader.eval()
        logits, packed, inputs, tokens = self._read(batch[0])
        losses = {"language": language_loss(logits, packed.targets)}
        if self.captioning and self.options.tune_tokens:
            losses |= self.token_losses(batch, inputs, tokens)
        return {
            "loss": torch.stack(list(losses.values())).sum(),
            **losses,
            "tokens": len(packed.positions),
        }

    def validate(self) -> dict[str, float]:
        """The share of answers in which every token is the likeliest one, which greedy decoding would so write."""
        rng, marks, losses = random.Random(0), defaultdict(list), []
        for _ in range(max(self.course.checks // 8, 1) if self.captioning else self.course.checks):
            lesson = self._draw(self.course.validation, rng)
            logits, packed, _, _ = self._read(lesson)
            losses.append(float(language_loss(logits, packed.targets)))
            wrong = set(
                packed.branches[packed.answer_rows][
                    logits.argmax(dim=-1) != packed.targets
                ].tolist()
            )
            for branch, exchange in enumerate(lesson.exchanges):
                marks[exchange.task].append(branch not in wrong)
        by_task = {task: float(np.mean(marks[task])) for task in sorted(marks)}
        return {
            "language": float(np.mean(losses)),
            "exact": float(np.mean(list(by_task.values()))),
            **by_task,
        }
