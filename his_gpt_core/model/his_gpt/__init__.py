"""HIS-GPT, a file a block. `network.py` joins them."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    """A released import path. Looked up late, so that reading a config loads no transformers."""
    if name not in ("HisGpt", "Tokens"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.network"), name)
