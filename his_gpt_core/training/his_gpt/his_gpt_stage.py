"""Train HIS-GPT on two cores.

Fit the tokens to words, align on captions (stage 1), then tune on questions (stage 2).
"""

from collections.abc import Iterator, Sequence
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
from his_gpt_core.model.his_gpt.network import HisGpt, shapes_of
from his_gpt_core.training.his_gpt.corpus_samples import CorpusSampler
from his_gpt_core.training.his_gpt.examples import EncodedExample, ExampleEncoder, prepare_examples
from his_gpt_core.training.his_gpt.options import HisOptions, LanguageOptions
from his_gpt_core.training.his_gpt.phases import FitPhase, LanguagePhase, TrainingSetup
from his_gpt_core.training.his_gpt.release_samples import ReleaseSampler
from his_gpt_core.training.his_gpt.self_distillation import backbone_replies
from his_gpt_core.training.his_gpt.token_losses import ExtraLoss
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.loop.stage import Schedule
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.world.errors import ErrorCode, HisError

# Each phase's folder of checkpoints and curves.
_FIT = "his_gpt_fit"
_STAGE_1 = "his_gpt_stage1"
_STAGE_2 = "his_gpt_stage2"

_FIT_WEIGHT_DECAY = 0.05
_FIT_VALIDATIONS = 3
_STEPS_PER_VALIDATION = 500
_MOST_VALIDATIONS = 20
_RENAMING_NAME_WEIGHT = 0.5  # Above this, an object's feature is mostly that of its label.
_DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


def run(
    options: HisOptions, encoders: Encoders | None = None, extra_loss: ExtraLoss | None = None
) -> dict[str, float]:
    """Trains each phase that has steps, or resumes it, and saves the weights.

    Args:
        encoders: By default the shipped ones, or those that were trained into the same `out`.
        extra_loss: Its losses join AInt's, and each gets a curve.

    Returns:
        The last phase's validation, and `cpu_s`, the processor time of all phases.
    """
    fault = next(_faults(options), None)
    if fault:
        raise HisError(ErrorCode.BAD_REQUEST, fault)
    torch.manual_seed(options.seed)
    folder = options.weights_folder("his_gpt")
    config = options.model
    if not any(stage.lora and stage.steps for stage in (options.stage1, options.stage2)):
        config = replace(config, lora_rank=0)
    if options.release:
        setup = _release_setup(options, config, options.release)
    else:
        setup = _corpus_setup(options, config, encoders or Encoders.beside(folder))
    if options.lora_from:
        _take_lora(setup.model, options.lora_from)
    setup = replace(setup, extra_loss=extra_loss, checks=1 if options.tiny else setup.checks)

    results = _train_phases(setup, options)
    if is_main_process():
        setup.model.save_pretrained(folder)
    return results[-1] | {"cpu_s": sum(result.get("cpu_s", 0.0) for result in results)}


def _train_phases(setup: TrainingSetup, options: HisOptions) -> list[dict[str, float]]:
    # A phase is resumed under the settings that it depends on, so those of later ones may change.
    up_to_stage2 = replace(options, cache=None)
    up_to_stage1 = replace(up_to_stage2, stage2=HisOptions.stage2)
    up_to_fit = replace(up_to_stage1, stage1=HisOptions.stage1, captions=())
    results = []
    if options.fit.steps:
        fit = FitPhase(setup, options.fit.scenes_per_step)
        results.append(train(_FIT, fit, _fit_schedule(options), up_to_fit))
    if options.stage1.steps:
        alignment = LanguagePhase(setup, options.stage1, options.captions)
        results.append(train(_STAGE_1, alignment, _schedule(options, options.stage1), up_to_stage1))
    if options.stage2.steps:
        tuning = LanguagePhase(setup, options.stage2, ("questions",))
        results.append(train(_STAGE_2, tuning, _schedule(options, options.stage2), up_to_stage2))
    return results


def _fit_schedule(options: HisOptions) -> Schedule:
    return Schedule(
        options.step_count(options.fit.steps),
        options.fit.learning_rate,
        weight_decay=_FIT_WEIGHT_DECAY,
        validations=_FIT_VALIDATIONS,
    )


def _schedule(options: HisOptions, stage: LanguageOptions) -> Schedule:
    steps = options.step_count(stage.steps)
    return Schedule(
        steps,
        stage.learning_rate,
        stage.warmup_steps,
        batches_per_step=1 if options.tiny else stage.scenes_per_step,
        validations=min(1 + steps // _STEPS_PER_VALIDATION, _MOST_VALIDATIONS),
    )


def _faults(options: HisOptions) -> Iterator[str]:
    """Why the options cannot be trained with."""
    has_fit = options.fit.steps and not options.release
    if not (has_fit or options.stage1.steps or options.stage2.steps):
        yield "there is nothing to train: both stages have 0 steps"
    if options.stage1.steps and not options.captions:
        yield "stage 1 needs a kind of --captions; to leave it out give --stage1.steps 0"
    if options.release and options.fit.steps:
        yield "the release has no labels to fit words to: use `his-gpt train his-gpt-paper`"
    counts = (options.fit.scenes_per_step, options.rooms, options.checks, options.cuts_per_episode)
    if min(counts) < 1:
        yield "--fit.scenes-per-step, --rooms, --checks and --cuts-per-episode must be at least 1"
    for name, stage in (("stage1", options.stage1), ("stage2", options.stage2)):
        has_lora = stage.lora and options.model.lora_rank
        if stage.steps and not (stage.tune_tokens or has_lora):
            yield f"{name} would train nothing: give --{name}.tune-tokens or --{name}.lora"
        if stage.texts_per_scene < 1:
            yield f"--{name}.texts-per-scene must be at least 1"


def _classes(options: HisOptions) -> HisGptClasses:
    """Those that the run began with, if it is resumed."""
    for phase in (_FIT, _STAGE_1, _STAGE_2):
        stored = stored_classes(options.out / phase)
        if stored is not None:
            return HisGptClasses.from_stored(stored)
    return HisGptClasses()


def _corpus_setup(options: HisOptions, config: HisGptConfig, encoders: Encoders) -> TrainingSetup:
    corpus = Corpus(options.corpus)
    cache = options.cache or options.out / "his_gpt_examples"
    texts = read_written_texts(options.texts) if options.texts else []
    signatures = (encoders.objects.signature, encoders.motion.signature)
    model = HisGpt(config, *signatures, _DTYPES.get(options.precision), _classes(options))

    def examples_of(split: str) -> list[EncodedExample]:
        most_rooms = 1 if options.tiny else options.rooms
        rename = split == "train" and config.name_weight > _RENAMING_NAME_WEIGHT
        return prepare_examples(
            corpus,
            split,
            ExampleEncoder(config, encoders, rename),
            cache,
            options.cuts_per_episode,
            texts,
            most_rooms=None if texts else most_rooms,  # A text may be about any room.
        )

    training_examples = examples_of("train")
    validation_examples = examples_of("validation")
    _require_episodes(options.texts, texts, training_examples + validation_examples)
    training = CorpusSampler(
        training_examples,
        model.classes,
        config.shuffle_objects,
        replies=backbone_replies(model, cache) if config.lora_rank and not options.tiny else [],
        texts=texts,
    )
    validation = CorpusSampler(
        validation_examples, model.classes, config.shuffle_objects, texts=texts, plain=True
    )
    return TrainingSetup(model, training, validation, options.aint, options.checks)


def _require_episodes(
    path: Path | None, texts: Sequence[WrittenTexts], examples: Sequence[EncodedExample]
) -> None:
    found = {example.written for example in examples}
    for index, text in enumerate(texts):
        if index not in found:
            message = f"{path} is about the episode {text.episode!r}, which the corpus lacks"
            raise HisError(ErrorCode.BAD_FILE, message)


def _release_setup(options: HisOptions, config: HisGptConfig, folder: Path) -> TrainingSetup:
    kinds: list[str] = list(options.captions) if options.stage1.steps else []
    if options.stage2.steps:
        kinds.append("questions")
    classes = _classes(options)
    training, validation = ReleaseSampler.open(folder, config, classes, kinds)
    signatures = released_signatures(*training.widths)
    model = HisGpt(config, *signatures, _DTYPES.get(options.precision), classes)
    return TrainingSetup(model, training, validation, options.aint, options.checks)


def _take_lora(model: HisGpt, folder: Path) -> None:
    config, state = load_weights(folder)
    adapters = {
        name.removeprefix("lora."): tensor
        for name, tensor in state.items()
        if name.startswith("lora.")
    }
    same_backbone = config.get("backbone_digest") == model.backbone_digest
    if not same_backbone or shapes_of(adapters) != shapes_of(model.lora.state_dict()):
        message = f"the LoRA in {folder} is for another backbone, rank or set of layers"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    model.lora.load_state_dict(adapters)
