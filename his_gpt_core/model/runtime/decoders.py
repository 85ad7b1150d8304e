"""A language model as something that reads embeddings, remembers them, and scores the next token."""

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

from his_gpt_core.model.runtime.onnx_graph import Graph

Embeddings = Float[Tensor, "tokens width"]
_SPARE_CAPACITY = 512  # tokens


class Decoder(ABC):
    """Keeps the keys and values of the last sequence, and reads only from where the next one differs.

    Logits are NumPy's: after PyTorch has worked on an array so large, its threads spin on the cores that we need.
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
        with self._lock:
            held, self._prompt = self._prompt, None  # if reading fails, nothing is held
            words = self._embeddings(torch.tensor(written, dtype=torch.long, device=prompt.device))
            if held is prompt and written and tuple(written[:-1]) == self._written:
                logits = self._read(words[-1:], len(prompt) + len(self._written))
            else:
                start = (
                    _shared_length(held, prompt[:-1])
                    if held is not None and self._can_rewind()
                    else 0
                )
                logits = self._read(torch.cat([prompt[start:], words]), start)
            self._prompt, self._written = prompt, tuple(written)
            return logits

    def forget(self) -> None:
        with self._lock:
            self._prompt = None

    def _can_rewind(self) -> bool:
        return True

    @abstractmethod
    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        """`fresh` follows the first `start` tokens of the cache, and replaces the rest."""


def _shared_length(first: Embeddings, second: Embeddings) -> int:
    return sum(takewhile(bool, map(torch.equal, first, second)))


class TorchDecoder(Decoder):
    """Any backbone, on any device, at its own precision."""

    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        self._backbone = backbone
        # transformers renamed it during version 5.
        self._keyword = (
            "cache"
            if "cache" in inspect.signature(backbone.forward).parameters
            else "past_key_values"
        )
        self._cache: Any = None

    def _can_rewind(self) -> bool:
        """A sliding window or a recurrent state has forgotten what came before."""
        return all(type(layer) is DynamicLayer for layer in self._cache.layers)

    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        if start and (surplus := self._cache.get_seq_length() - start):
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
        config, body, graph = backbone.config, backbone.model, Graph()
        tables = body.rotary_emb(torch.zeros(1), torch.arange(config.max_position_embeddings)[None])
        angles = [graph.constant(table[0, :, : config.head_dim // 2]) for table in tables]
        lengths = graph.input("last", np.int32), graph.input("total", np.int32)
        heads = {
            "num_heads": config.num_attention_heads,
            "kv_num_heads": config.num_key_value_heads,
            "do_rotary": 1,
        }
        epsilon, stream = config.rms_norm_eps, graph.input("embeddings")

        def add_and_norm(stream: str, update: str, norm: Any) -> tuple[str, str]:
            inputs = stream, update, norm.weight
            state, _, _, stream = graph.apply_many(
                "SkipSimplifiedLayerNormalization", 4, *inputs, epsilon=epsilon
            )
            return stream, state

        norms = [*(layer.input_layernorm for layer in body.layers), body.norm]
        state = graph.apply(
            "SimplifiedLayerNormalization", stream, norms[0].weight, epsilon=epsilon
        )
        self._pasts: list[str] = []
        self._presents: list[str] = []
        for index, layer in enumerate(body.layers):
            attention, mlp = layer.self_attn, layer.mlp
            past = graph.input(f"keys{index}"), graph.input(f"values{index}")
            packed = (
                graph.linear(state, attention.q_proj, attention.k_proj, attention.v_proj),
                "",
                "",
            )
            seen, *present = graph.apply_many(
                "GroupQueryAttention", 3, *packed, *past, *lengths, *angles, **heads
            )
            self._pasts += past
            self._presents += present
            stream, state = add_and_norm(
                stream, graph.linear(seen, attention.o_proj), layer.post_attention_layernorm
            )
            gate, up = graph.linears(state, mlp.gate_proj, mlp.up_proj)
            gated = graph.apply(
                "Mul", graph.apply("QuickGelu", gate, alpha=1.0), up
            )  # that alpha makes it SiLU
            stream, state = add_and_norm(
                stream, graph.linear(gated, mlp.down_proj), norms[index + 1]
            )
        self._output = graph.linear(
            graph.apply("Gather", state, np.array([-1]), axis=1), backbone.lm_head
        )
        self._session = graph.session([self._output, *self._presents])
        self._logits = np.zeros((1, 1, backbone.lm_head.out_features), np.float32)
        self._cache = np.zeros(
            (len(self._pasts), 1, config.num_key_value_heads, 0, config.head_dim), np.float32
        )

    @staticmethod
    def fits(backbone: Any) -> bool:
        config = backbone.config
        return (
            config.model_type == "llama"
            and config.hidden_act == "silu"
            and config.head_dim % 16 == 0
            and backbone.model.rotary_emb.rope_type in ("default", "linear", "llama3")
        )

    def _read(self, fresh: Embeddings, start: int) -> Float[np.ndarray, " vocabulary"]:
        if (total := start + len(fresh)) > self._cache.shape[3]:
            self._grow(total + _SPARE_CAPACITY)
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
        self._cache = np.pad(
            self._cache, [(0, 0)] * 3 + [(0, capacity - self._cache.shape[3]), (0, 0)]
        )
        self._binding = self._session.io_binding()
        self._binding.bind_ortvalue_output(
            self._output, onnxruntime.OrtValue.ortvalue_from_numpy(self._logits)
        )
        for past, present, array in zip(self._pasts, self._presents, self._cache, strict=True):
            value = onnxruntime.OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(past, value)
            self._binding.bind_ortvalue_output(present, value)


def fastest_decoder(backbone: Any) -> Decoder:
    """It takes the backbone over: only its configuration and its embeddings stay usable."""
    if backbone.device.type != "cpu" or not EightBitDecoder.fits(backbone):
        return TorchDecoder(backbone)
    decoder = EightBitDecoder(backbone)
    backbone.model.layers = nn.ModuleList()
    return decoder
