"""What is evaluated: our modes and checkpoints, and the paper's kinds of baseline."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.answering.generation.backends import open_chat
from his_gpt_core.answering.generation.briefing import context_after, full_facts
from his_gpt_core.answering.generation.checkpoints import (
    SHIPPED_CHECKPOINTS,
    checkpoint_of,
    is_his_gpt,
)
from his_gpt_core.answering.generation.writer import MOST_TOKENS
from his_gpt_core.evaluation.cases import Case, CaseClip
from his_gpt_core.evaluation.recordings import TrackerOptions
from his_gpt_core.formats.datasets.his_release import Release
from his_gpt_core.model.runtime.hub import model_folder
from his_gpt_core.world.answer import MODES, Answer
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion

System = Callable[[Case], Answer]
_MAX_ANSWER_TOKENS = 40
_FRAMES = 2  # The pictures that the vision-language model sees.
_BRIEF = "Answer in one sentence."
BASELINES_CHECKPOINT = "his-gpt-direct"
_HELD_FRAMES = 60
_HELD_FPS = 30
# Two of the requests that the first stage of training teaches.
SCENE_REQUEST = "Describe the scene."
MOTION_REQUEST = "Describe the motion."


@dataclass(frozen=True)
class Setup:
    """The options of `his-gpt eval` that a system's answers depend on."""

    benchmark: Path
    backend: str
    server_model: str
    chat_model: str
    vision_model: str
    tracker: TrackerOptions


def _agent(config: AgentConfig, seen_of: Callable[[Motion], Motion]) -> System:
    """The agent, which is shown the room and what `seen_of` leaves of the person."""
    agent = Agent(config)

    @lru_cache(maxsize=1)
    def observe(clip: CaseClip) -> None:
        observe.cache_clear()  # The last clip is forgotten, even if this one is refused half way.
        agent.forget_people()
        scene, motion = clip.read()
        agent.observe_scene(scene)
        agent.observe_motion(seen_of(motion))

    def answer(case: Case) -> Answer:
        observe(case.clip)
        return agent.ask(case.question)

    return answer


def one_frame_held(motion: Motion) -> Motion:
    """A seeded random frame, of those that show the most joints, as someone who stays so."""
    seen_counts = np.isfinite(motion.joints).all(axis=2).sum(axis=1)
    fullest = motion.joints[seen_counts == seen_counts.max()]
    frame = np.random.default_rng(len(motion)).choice(fullest)
    return Motion.at_rate(np.tile(frame, (_HELD_FRAMES, 1, 1)), _HELD_FPS)


def _baselines_backend(setup: Setup) -> str:
    if not is_his_gpt(setup.backend):
        message = f"the `our-` baselines need a HIS-GPT checkpoint, not --backend {setup.backend}"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    return setup.backend or BASELINES_CHECKPOINT


def _scene_model(setup: Setup) -> System:
    """Our version of a 3D scene language model, which takes no motion.

    It is to guess, so it is not asked through the agent, which would say that it sees nobody.
    """
    from his_gpt_core.answering.generation.his_gpt import HisGptBackend

    backend = HisGptBackend(checkpoint_of(_baselines_backend(setup)))
    scene_of = lru_cache(maxsize=1)(lambda clip: clip.read()[0])

    def answer(case: Case) -> Answer:
        pieces = backend.generate(scene_of(case.clip), None, case.question, None, (), MOST_TOKENS)
        return Answer("".join(pieces).strip(), "model")

    return answer


def _scene_model_with_a_frame(setup: Setup) -> System:
    config = AgentConfig("model", _baselines_backend(setup))
    return _agent(config, lambda motion: one_frame_held(setup.tracker.observe(motion)))


def _released(setup: Setup) -> System:
    """HIS-GPT on the authors' own tokens and features."""
    from his_gpt_core.answering.generation.his_gpt import ReleaseBackend

    if not setup.benchmark.is_dir() or not setup.backend:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            "`released` needs the HIS-Bench folder, "
            "and as --backend a checkpoint trained on its features",
        )
    backend = ReleaseBackend(Path(setup.backend), Release(setup.benchmark))

    def answer(case: Case) -> Answer:
        assert case.clip.released is not None
        return Answer(backend.answer(case.clip.released, case.question), "model")

    return answer


def _language_model(name: str, setup: Setup, describe: Callable[[CaseClip], str]) -> System:
    """A chat model that knows of a clip only what `describe` says."""
    chat = open_chat(setup.chat_model, setup.server_model)
    described = lru_cache(maxsize=None)(describe)

    def answer(case: Case) -> Answer:
        prompt = f"{described(case.clip)}\n\n{case.question} {_BRIEF}"
        pieces = chat.reply([{"role": "user", "content": prompt}], _MAX_ANSWER_TOKENS)
        return Answer("".join(pieces).strip(), name)

    return answer


def _measured_facts(setup: Setup, clip: CaseClip) -> str:
    scene, motion = clip.read()
    return full_facts(context_after(scene, setup.tracker.observe(motion)))


def _captioners(setup: Setup) -> Callable[[CaseClip], str]:
    """A caption of the room without the person, and one of the person without the room."""
    from his_gpt_core.answering.generation.his_gpt import HisGptBackend

    backend = HisGptBackend(checkpoint_of(_baselines_backend(setup)))
    room_captions: dict[Hashable, str] = {}

    def describe(clip: CaseClip) -> str:
        scene, motion = clip.read()
        room = clip.name.room
        if room not in room_captions:
            room_captions[room] = "".join(backend.generate(scene, None, SCENE_REQUEST))
        person = "".join(backend.generate(None, setup.tracker.observe(motion), MOTION_REQUEST))
        return f"The room: {room_captions[room].strip()}\nThe person: {person.strip()}"

    return describe


def _vision_model(setup: Setup) -> System:
    """A vision-language model that sees rendered frames."""
    import torch
    from PIL.Image import Image
    from transformers import AutoModelForImageTextToText, AutoProcessor

    from his_gpt_core.evaluation.systems.frames import render_frames
    from his_gpt_core.model.his_gpt.backbone import fastest_dtype

    folder = model_folder(setup.vision_model)
    processor = AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=fastest_dtype()).eval()
    model = model.to("cuda" if torch.cuda.is_available() else "cpu")

    @lru_cache(maxsize=1)
    def frames_of(clip: CaseClip) -> list[Image]:
        scene, motion = clip.read()
        return render_frames(scene, setup.tracker.observe(motion), _FRAMES)

    def answer(case: Case) -> Answer:
        frames = frames_of(case.clip)
        context = "These frames show, in order, a person as a red figure in a room."
        content = [{"type": "image"} for _ in frames]
        content.append({"type": "text", "text": f"{context} {case.question} {_BRIEF}"})
        messages = [{"role": "user", "content": content}]
        prompt = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = processor(text=prompt, images=frames, return_tensors="pt")
        inputs = inputs.to(model.device, model.dtype)
        tokens = model.generate(**inputs, max_new_tokens=_MAX_ANSWER_TOKENS, do_sample=False)
        prompt_length = inputs["input_ids"].shape[1]
        text = processor.decode(tokens[0, prompt_length:], skip_special_tokens=True)
        return Answer(text.strip(), "frames")

    return answer


def open_system(name: str, setup: Setup) -> System:
    """Load one of the choices of `his-gpt eval --systems`."""
    if name in MODES:
        return _agent(AgentConfig(name, setup.backend, setup.server_model), setup.tracker.observe)
    if name in SHIPPED_CHECKPOINTS:
        return _agent(AgentConfig("model", name), setup.tracker.observe)
    others: dict[str, Callable[[], System]] = {
        "released": lambda: _released(setup),
        "blind": lambda: _language_model(name, setup, lambda _: "A person is in a room."),
        "captions": lambda: _language_model(name, setup, partial(_measured_facts, setup)),
        "frames": lambda: _vision_model(setup),
        "our-scene-llm": lambda: _scene_model(setup),
        "our-scene-llm-frame": lambda: _scene_model_with_a_frame(setup),
        "our-captioners": lambda: _language_model(name, setup, _captioners(setup)),
    }
    return others[name]()
