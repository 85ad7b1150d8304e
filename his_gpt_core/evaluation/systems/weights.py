"""Which weights a system answers with, so that a run does not resume with others."""

import hashlib
from pathlib import Path

from his_gpt_core.answering.generation.checkpoints import SHIPPED_CHECKPOINTS, checkpoint_of
from his_gpt_core.evaluation.systems.opening import BASELINES_CHECKPOINT, Setup
from his_gpt_core.model.runtime.graph_cache import file_sha256
from his_gpt_core.model.runtime.hub import SHIPPED_WEIGHTS

_SUFFIXES = (".safetensors", ".json")


def weights_digest(name: str, setup: Setup) -> str:
    """Of the small networks, and the system's language models where they are in a local folder.

    A model on the hub or on a server is known only by its name.
    """
    small = sorted(set(SHIPPED_WEIGHTS.glob("*")) - set(SHIPPED_CHECKPOINTS.values()))
    folders = [*small, *_language_models(name, setup)]
    files = [path for folder in folders for path in sorted(folder.glob("*"))]
    digests = [file_sha256(path) for path in files if path.suffix in _SUFFIXES]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _language_models(name: str, setup: Setup) -> list[Path]:
    chat_model = Path(setup.chat_model)
    baselines = checkpoint_of(setup.backend or BASELINES_CHECKPOINT)
    by_system = {
        "facts": [],
        "blind": [chat_model],
        "captions": [chat_model],
        "frames": [Path(setup.vision_model)],
        "our-scene-llm": [baselines],
        "our-scene-llm-frame": [baselines],
        "our-captioners": [baselines, chat_model],
    }
    backend = name if name in SHIPPED_CHECKPOINTS else setup.backend
    return by_system.get(name, [checkpoint_of(backend)])
