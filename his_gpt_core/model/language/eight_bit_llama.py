"""A Llama in ONNX Runtime. Its graph is written once, and read from the cache from then on.

On a CPU, a token costs what it costs to fetch the weights from memory, so a quarter of the bytes
is about four times the speed. A whole graph also runs outside Python's interpreter lock.
"""

import ctypes
import inspect
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnxruntime

from his_gpt_core.model.language.decoders import Decoder, Embeddings, Logits
from his_gpt_core.model.language.llama_files import Adapters, LlamaFiles
from his_gpt_core.model.language.llama_graph import LlamaWriter
from his_gpt_core.model.runtime.graph_cache import Converted, converted
from his_gpt_core.world.errors import ErrorCode, HisError

_SPARE_CACHE_TOKENS = 256
_MOST_TOKENS_AT_ONCE = 128  # Twice as many took a quarter longer, and 40 MB more.
_FIRST_CACHE_INPUT = 3
_CODE = [Path(inspect.getfile(each)) for each in (LlamaFiles, LlamaWriter)]

# On a prompt of a few hundred tokens, that kernel takes twice the time of the plain one.
os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")


def _has_gpu() -> bool:
    """PyTorch is asked only where it might say yes, since importing it takes 200 MB."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or version("torch").endswith("+cpu"):
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def llama_for_eight_bits(folder: Path) -> LlamaFiles | None:
    """The model in a folder, unless it is better left to PyTorch."""
    return None if _has_gpu() else LlamaFiles.if_supported(folder)


def _converted(llama: LlamaFiles, adapters: Adapters) -> Converted:
    def convert(result: Converted) -> None:
        graph = result.new_graph("llama")
        result.add_graph("llama", graph, LlamaWriter(graph, llama, adapters).write())

    try:
        return converted("llama", [*llama.sources, *adapters.sources, *_CODE], convert)
    except KeyError as error:
        message = f"the model in {llama.sources[0].parent} is damaged: it lacks {error}"
        raise HisError(ErrorCode.MODEL_UNAVAILABLE, message) from error


class EightBitDecoder(Decoder):
    """Word embeddings stay in the model's own file, and are read as they are needed."""

    def __init__(self, llama: LlamaFiles, adapters: Adapters | None = None) -> None:
        super().__init__(llama.context_tokens)
        self._llama = llama
        graphs = _converted(llama, adapters or Adapters())
        self._session = graphs.session("llama", keeps_buffers=True)
        self._logits = np.zeros((1, 1, llama.vocabulary), np.float32)
        # Keys and values of each layer, batch, heads, tokens, width.
        cache_shape = (2 * llama.layer_count, 1, llama.cached_heads, 0, llama.head_width)
        self._cache = np.zeros(cache_shape, np.float32)

    def embed(self, ids: Sequence[int]) -> Embeddings:
        return self._llama.embed(ids)

    @property
    def _capacity(self) -> int:
        return self._cache.shape[3]

    def _read(self, fresh: Embeddings, start: int) -> Logits:
        if start + len(fresh) > self._capacity:
            self._grow(start + len(fresh) + _SPARE_CACHE_TOKENS)
        total = start
        for part in np.array_split(fresh, 1 + len(fresh) // _MOST_TOKENS_AT_ONCE):
            total += len(part)
            inputs = {
                "embeddings": np.ascontiguousarray(part[None], np.float32),
                "last": np.array([total - 1], np.int32),
                "total": np.array(total, np.int32),
            }
            for name, array in inputs.items():
                self._binding.bind_cpu_input(name, array)
            self._session.run_with_iobinding(self._binding)
        return self._logits[0, 0].copy()

    def _grow(self, capacity: int) -> None:
        """Each layer writes its keys and values into the same memory that it reads them from."""
        cached = self._cache
        self._cache = np.zeros((*cached.shape[:3], capacity, cached.shape[4]), np.float32)
        self._cache[:, :, :, : cached.shape[3]] = cached
        pasts = self._session.get_inputs()[_FIRST_CACHE_INPUT:]
        output, *presents = self._session.get_outputs()
        self._binding = self._session.io_binding()
        logits = onnxruntime.OrtValue.ortvalue_from_numpy(self._logits)
        self._binding.bind_ortvalue_output(output.name, logits)
        for past, present, array in zip(pasts, presents, self._cache, strict=True):
            value = onnxruntime.OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(past.name, value)
            self._binding.bind_ortvalue_output(present.name, value)
