"""Where weights come from: the package's own folder, or the Hugging Face cache."""

import threading
from pathlib import Path

from his_gpt_core.world.errors import ErrorCode, HisError

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights"
# transformers builds a model under a process-wide default device, so two threads must not load at once.
LOADING = threading.RLock()
_FILES = ["config.json", "generation_config.json", "tokenizer*", "special_tokens_map.json", "added_tokens.json",
          "chat_template.*", "*processor_config.json", "vocab.*", "merges.txt", "model*.safetensors*"]  # fmt: skip


def model_folder(name: str) -> Path:
    """A local folder as it is, or a Hugging Face model, downloaded once. A cached model needs no network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    for offline in (True, False):
        try:
            folder = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=offline))
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            continue
        if any(folder.glob("*.safetensors")):
            return folder
        cause = "it has no safetensors weights"
    raise HisError(ErrorCode.MODEL_UNAVAILABLE, f"cannot load the model {name!r}: {cause}")
