"""Train HIS-GPT on two cores: fit the tokens to words, align on captions (stage 1), tune on questions (stage 2)."""

from dataclasses import replace
from pathlib import Path

import torch

from his_gpt_core.answering.generation.his_encoders import Encoders
from his_gpt_core.answering.generation.his_gpt import released_signatures
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.corpus.text.written_texts import WrittenTexts, read_written_texts
from his_gpt_core.formats.stored.weights_file import load_weights
from his_gpt_core.model.his_gpt.classes import HisGptClasses
from his_gpt_core.model.his_gpt.config import HisGptConfig
from his_gpt_core.model.his_gpt.network import HisGpt
from his_gpt_core.training.his_gpt.examples import EncodedExample, ExampleEncoder, prepare_examples
from his_gpt_core.training.his_gpt.options import HisOptions
from his_gpt_core.training.his_gpt.phases import Course, ExtraLoss, FitPhase, LanguagePhase
from his_gpt_core.training.his_gpt.release_samples import ReleaseLessons
from his_gpt_core.training.his_gpt.samples import CorpusLessons
from his_gpt_core.training.his_gpt.self_distillation import own_replies
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.loop.stage import Schedule
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.world.errors import ErrorCode, HisError


def _check(options: HisOptions) -> None:
    stages = {"stage1": options.stage1, "stage2": options.stage2}
    faults = {
        "there is nothing to train: both stages have 0 steps": not any(
            stage.steps for stage in stages.values()
        )
        and (options.release or not options.fit.steps),
        "stage 1 needs a kind of --captions; to leave it out give --stage1.steps 0": options.stage1.steps
        and not options.captions,
        "the release has no labels to fit words to: use `his-gpt train his-gpt-paper`": options.release
        and options.fit.steps,
        "--fit.scenes-per-step, --rooms, --checks and --cuts-per-episode must be at least 1": min(
            options.fit.scenes_per_step, options.rooms, options.checks, options.cuts_per_episode
        )
        < 1,
    }
    for name, stage in stages.items():
        trains = stage.tune_tokens or (stage.lora and options.model.lora_rank)
        faults[f"{name} would train nothing: give --{name}.tune-tokens or --{name}.lora"] = (
            stage.steps and not trains
        )
        faults[f"--{name}.texts-per-scene must be at least 1"] = stage.texts_per_scene < 1
    for message, holds in faults.items():
        if holds:
            raise HisError(ErrorCode.BAD_REQUEST, message)


def _require_episodes(
    path: Path | None, texts: list[WrittenTexts], examples: list[EncodedExample]
) -> None:
    found = {example.written for example in examples}
    for index, text in enumerate(texts):
        if index not in found:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"{path} is about the episode {text.episode!r}, which the corpus lacks",
            )


def _corpus_course(options: HisOptions, config: HisGptConfig, encoders: Encoders) -> Course:
    corpus, cache = Corpus(options.corpus), options.cache or options.out / "his_gpt_examples"
    texts = read_written_texts(options.texts) if options.texts else []
    model = HisGpt(
        config,
        encoders.objects.signature,
        encoders.motion.signature,
        _dtype(options),
        _classes(options),
    )
    maker, most_rooms = (
        ExampleEncoder(config, encoders),
        None if texts else 1 if options.tiny else options.rooms,
    )
    training, validation = (
        prepare_examples(corpus, split, maker, cache, options.cuts_per_episode, texts, most_rooms)
        for split in ("train", "validation")
    )
    _require_episodes(options.texts, texts, training + validation)
    replies = own_replies(model, cache) if config.lora_rank and not options.tiny else []
    return Course(
        model,
        CorpusLessons(
            training,
            model.classes,
            config.shuffle_objects,
            replies,
            texts,
            rename=config.name_weight > 0.5,
        ),
        CorpusLessons(validation, model.classes, config.shuffle_objects, texts=texts, plain=True),
        options.aint,
        options.checks,
    )


def _release_course(options: HisOptions, config: HisGptConfig, folder: Path) -> Course:
    kinds = [
        *(options.captions if options.stage1.steps else ()),
        *(["questions"] if options.stage2.steps else []),
    ]
    classes = _classes(options)
    training, validation = ReleaseLessons.open(folder, config, classes, kinds)
    model = HisGpt(config, *released_signatures(*training.widths), _dtype(options), classes)
    return Course(model, training, validation, options.aint, options.checks)


def _take_lora(model: HisGpt, folder: Path) -> None:
    config, state = load_weights(folder)
    adapters = {
        name.removeprefix("lora."): tensor
        for name, tensor in state.items()
        if name.startswith("lora.")
    }
    shapes = [
        {name: tensor.shape for name, tensor in each.items()}
        for each in (adapters, model.lora.state_dict())
    ]
    if config.get("backbone_digest") != model.backbone_digest or shapes[0] != shapes[1]:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the LoRA in {folder} is for another backbone, rank or set of layers",
        )
    model.lora.load_state_dict(adapters)


def _classes(options: HisOptions) -> HisGptClasses:
    """Those that the run began with, if it is resumed."""
    for phase in ("his_gpt_fit", "his_gpt_stage1", "his_gpt_stage2"):
        stored = stored_classes(options.out / phase)
        if stored is not None:
            return HisGptClasses.from_stored(stored)
    return HisGptClasses()


def _dtype(options: HisOptions) -> torch.dtype | None:
    return {"bf16": torch.bfloat16, "fp32": torch.float32}.get(options.precision)


def run(
    options: HisOptions, encoders: Encoders | None = None, extra_loss: ExtraLoss | None = None
) -> dict[str, float]:
    """`extra_loss` joins AInt's losses. Returns the last phase's validation, and the processor time of all."""
    _check(options)
    torch.manual_seed(options.seed)
    uses_lora = any(stage.lora and stage.steps for stage in (options.stage1, options.stage2))
    config, folder = (
        replace(options.model, lora_rank=options.model.lora_rank * uses_lora),
        options.weights_folder("his_gpt"),
    )
    if options.release:
        course = _release_course(options, config, options.release)
    else:
        course = _corpus_course(options, config, encoders or Encoders.beside(folder))
    if options.lora_from:
        _take_lora(course.model, options.lora_from)
    course = replace(course, extra_loss=extra_loss, checks=1 if options.tiny else course.checks)

    # A phase is resumed under the settings that it depends on, so those of later ones may change.
    before_stage2 = replace(options, stage2=HisOptions.stage2, cache=None)
    results = []
    if options.fit.steps:
        schedule = Schedule(
            options.step_count(options.fit.steps),
            options.fit.learning_rate,
            weight_decay=0.05,
            validations=3,
        )
        settings = replace(before_stage2, stage1=HisOptions.stage1, captions=())
        results.append(
            train("his_gpt_fit", FitPhase(course, options.fit.scenes_per_step), schedule, settings)
        )
    for name, stage, kinds, settings in (
        ("his_gpt_stage1", options.stage1, options.captions, before_stage2),
        ("his_gpt_stage2", options.stage2, ("questions",), replace(options, cache=None)),
    ):
        if stage.steps:
            steps = options.step_count(stage.steps)
            schedule = Schedule(
                steps,
                stage.learning_rate,
                stage.warmup_steps,
                batches_per_step=1 if options.tiny else stage.scenes_per_step,
                validations=min(1 + steps // 500, 20),
            )
            results.append(train(name, LanguagePhase(course, stage, kinds), schedule, settings))
    if is_main_process():
        course.model.save_pretrained(folder)
    return results[-1] | {"cpu_s": sum(result.get("cpu_s", 0.0) for result in results)}
