"""Running a language model with a key-value cache: embeddings in, next-token logits out."""

import inspect
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import onnxruntime
import torch
from jaxtyping import Float
from torch import Tensor, nn
from transformers import DynamicLayer

from his_gpt_core.model.runtime.onnx_graph import OMITTED, Graph

Embeddings = Float[Tensor, "tokens width"]
_SPARE_CACHE_TOKENS = 512

# The Llamas that `EightBitDecoder` can run.
_HEAD_WIDTH_MULTIPLE = 16
_STATIC_ROPE_TYPES = ("default", "linear", "llama3")


class Decoder(ABC):
    """Caches the keys and values of the last sequence, and reads the next from where it differs.

    Logits are NumPy's: after PyTorch has worked on an array so large, its threads spin on the
    cores that we need.
    """

    def __init__(self, backbone: Any) -> None:
        self._embeddings = backbone.get_input_embeddings()
        self._prompt: Tensor | None = None
        self._written: tuple[int, ...] = ()
        self._lock = threading.Lock()

    @torch.inference_mode()
    def logits_after(
        self, prompt: Embeddings, written: Sequence[int] = ()
    ) -> Float[np.ndarray, " vocabulary"]:
        """The logits of the next token, after a prompt and the ids of the tokens written since."""
        with self._lock:
            cached = self._prompt
            self._prompt = None  # If reading fails, nothing counts as cached.
            words = self._embeddings(torch.tensor(written, dtype=torch.long, device=prompt.device))
            is_next_step = cached is prompt and written and tuple(written[:-1]) == self._written
            if is_next_step:
                logits = self._read(words[-1:], len(prompt) + len(self._written))
            else:
                start = 0
                if cached is not None and self._can_rewind():
                    start = _shared_length(cached, prompt[:-1])
                logits = self._read(torch.cat([prompt[start:], words]), start)
            self._prompt = prompt
            self._written = tuple(written)
            return logits

    def forget(self) -> None:
        """Read the next prompt from its start."""
        with self._lock:
            self._prompt = None

    def _can_rewind(self) -> bool:
        return True

    @abstractmethod
    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        """`fresh` follows the first `start` tokens of the cache, and replaces the rest."""


def _shared_length(first: Embeddings, second: Embeddings) -> int:
    """How many leading tokens are equal."""
    return sum(takewhile(bool, map(torch.equal, first, second)))


class TorchDecoder(Decoder):
    """Any backbone, on any device, at its own precision."""

    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        self._backbone = backbone
        # transformers renamed it during version 5.
        parameters = inspect.signature(backbone.forward).parameters
        self._keyword = "cache" if "cache" in parameters else "past_key_values"
        self._cache: Any = None

    def _can_rewind(self) -> bool:
        """A sliding window or a recurrent state has forgotten what came before."""
        return all(type(layer) is DynamicLayer for layer in self._cache.layers)

    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        surplus = self._cache.get_seq_length() - start if start else 0
        if surplus:
            self._cache.crop(-surplus)
        cache = {self._keyword: self._cache if start else None}
        output = self._backbone(
            inputs_embeds=fresh[None], use_cache=True, logits_to_keep=1, **cache
        )
        self._cache = output[self._keyword]
        return output.logits[0, -1].float().cpu().numpy()


class EightBitDecoder(Decoder):
    """A Llama in ONNX Runtime."""

    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        graph = Graph()
        llama = _LlamaWriter(graph, backbone)
        self._output = llama.write()
        self._pasts = llama.pasts
        self._presents = llama.presents
        self._session = graph.session([self._output, *self._presents])

        config = backbone.config
        self._logits = np.zeros((1, 1, backbone.lm_head.out_features), np.float32)
        # Keys and values of each layer, batch, heads, tokens, width.
        cache_shape = (len(self._pasts), 1, config.num_key_value_heads, 0, config.head_dim)
        self._cache = np.zeros(cache_shape, np.float32)

    @staticmethod
    def fits(backbone: Any) -> bool:
        """Whether this decoder can run the backbone."""
        config = backbone.config
        return (
            config.model_type == "llama"
            and config.hidden_act == "silu"
            and config.head_dim % _HEAD_WIDTH_MULTIPLE == 0
            and backbone.model.rotary_emb.rope_type in _STATIC_ROPE_TYPES
        )

    @property
    def _capacity(self) -> int:
        return self._cache.shape[3]

    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        total = start + len(fresh)
        if total > self._capacity:
            self._grow(total + _SPARE_CACHE_TOKENS)
        inputs = {
            "embeddings": fresh[None].float().contiguous().numpy(),
            "last": np.array([total - 1], np.int32),
            "total": np.array(total, np.int32),
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._session.run_with_iobinding(self._binding)
        return self._logits[0, 0].copy()

    def _grow(self, capacity: int) -> None:
        """Each layer writes its keys and values into the same memory that it reads them from."""
        more_tokens = (0, capacity - self._capacity)
        self._cache = np.pad(self._cache, [(0, 0), (0, 0), (0, 0), more_tokens, (0, 0)])
        self._binding = self._session.io_binding()
        logits = onnxruntime.OrtValue.ortvalue_from_numpy(self._logits)
        self._binding.bind_ortvalue_output(self._output, logits)
        for past, present, array in zip(self._pasts, self._presents, self._cache, strict=True):
            value = onnxruntime.OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(past, value)
            self._binding.bind_ortvalue_output(present, value)


class _LlamaWriter:
    """Writes a Llama into a graph.

    The graph's inputs are `embeddings`, the `total` number of tokens with those cached, the index
    of the `last`, and the cache. `pasts` and `presents` name the cache going in and coming out.
    """

    def __init__(self, graph: Graph, backbone: Any) -> None:
        self._graph = graph
        self._backbone = backbone
        self._config = config = backbone.config
        positions = torch.arange(config.max_position_embeddings)[None]
        tables = backbone.model.rotary_emb(torch.zeros(1), positions)
        self._cos_and_sin = [graph.constant(each[0, :, : config.head_dim // 2]) for each in tables]
        self._lengths = (graph.input("last", np.int32), graph.input("total", np.int32))
        self.pasts: list[str] = []
        self.presents: list[str] = []

    def write(self) -> str:
        """Write every layer, and return the name of the last token's logits."""
        graph = self._graph
        body = self._backbone.model
        # Each norm is fused with the residual sum before it, which ends the previous layer.
        norms = [*(layer.input_layernorm for layer in body.layers), body.norm]
        epsilon = self._config.rms_norm_eps
        stream = graph.input("embeddings")
        state = graph.apply(
            "SimplifiedLayerNormalization", stream, norms[0].weight, epsilon=epsilon
        )
        for index, layer in enumerate(body.layers):
            update = self._attention(index, layer.self_attn, state)
            stream, state = self._add_and_norm(stream, update, layer.post_attention_layernorm)
            update = self._mlp(layer.mlp, state)
            stream, state = self._add_and_norm(stream, update, norms[index + 1])
        last_state = graph.apply("Gather", state, np.array([-1]), axis=1)
        return graph.linear(last_state, self._backbone.lm_head)

    def _attention(self, index: int, attention: Any, state: str) -> str:
        graph = self._graph
        past = (graph.input(f"keys{index}"), graph.input(f"values{index}"))
        packed = graph.linear(state, attention.q_proj, attention.k_proj, attention.v_proj)
        # The keys and values are packed with the queries.
        inputs = (packed, OMITTED, OMITTED, *past, *self._lengths, *self._cos_and_sin)
        attended, *present = graph.apply_many(
            "GroupQueryAttention",
            3,
            *inputs,
            num_heads=self._config.num_attention_heads,
            kv_num_heads=self._config.num_key_value_heads,
            do_rotary=1,
        )
        self.pasts += past
        self.presents += present
        return graph.linear(attended, attention.o_proj)

    def _mlp(self, mlp: Any, state: str) -> str:
        gate, up = self._graph.linears(state, mlp.gate_proj, mlp.up_proj)
        gate = self._graph.apply("QuickGelu", gate, alpha=1.0)  # That alpha makes it SiLU.
        return self._graph.linear(self._graph.apply("Mul", gate, up), mlp.down_proj)

    def _add_and_norm(self, stream: str, update: str, norm: Any) -> tuple[str, str]:
        """The residual stream with the update added, and its RMS norm."""
        inputs = (stream, update, norm.weight)
        state, _, _, stream = self._graph.apply_many(
            "SkipSimplifiedLayerNormalization", 4, *inputs, epsilon=self._config.rms_norm_eps
        )
        return stream, state


def fastest_decoder(backbone: Any) -> Decoder:
    """It takes the backbone over: only its configuration and its embeddings stay usable."""
    if backbone.device.type != "cpu" or not EightBitDecoder.fits(backbone):
        return TorchDecoder(backbone)
    decoder = EightBitDecoder(backbone)
    backbone.model.layers = nn.ModuleList()
    return decoder
