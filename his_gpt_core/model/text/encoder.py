"""Sentence embeddings, shared by the question parser and the scene encoder's names."""

import copy
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import logging

from his_gpt_core.model.runtime.hub import LOADING, model_folder
from his_gpt_core.model.runtime.onnx_graph import OMITTED, Graph

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TEXT_WIDTH = 384
MASKED_LOGIT = -1e4  # Gives padding no weight in a softmax.
_CACHED_NAMES = 4096


def load_encoder(name: str) -> tuple[Any, Any]:
    """A pretrained tokenizer and its frozen network, by Hugging Face name or from a folder."""
    logging.disable_progress_bar()
    folder = model_folder(name)
    with LOADING:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        network = AutoModel.from_pretrained(folder)
    return tokenizer, network.eval().requires_grad_(False)


class EightBitEncoder(nn.Module):
    """Stands in for a BERT, whose layers it takes away and runs in ONNX Runtime."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.config = network.config
        graph = Graph()
        state = graph.input("embeddings")
        bias = graph.input("bias")
        for layer in network.encoder.layer:
            state = self._write_attention(graph, layer.attention, state, bias)
            hidden = graph.apply("Gelu", graph.linear(state, layer.intermediate.dense))
            update = graph.linear(hidden, layer.output.dense)
            state = _add_and_norm(graph, state, update, layer.output.LayerNorm)
        self._session = graph.session([state])

        network.encoder.layer = nn.ModuleList()
        # Without a copy, what is left would keep the whole file of weights mapped in memory.
        self._embeddings = copy.deepcopy(network.embeddings)

    def forward(
        self,
        input_ids: Int[Tensor, "batch tokens"],
        attention_mask: Int[Tensor, "batch tokens"],
        token_type_ids: Int[Tensor, "batch tokens"] | None = None,
    ) -> BaseModelOutput:
        batch, tokens = input_ids.shape
        embeddings = self._embeddings(input_ids, token_type_ids)
        bias = MASKED_LOGIT * (attention_mask[:, None, None] == 0)
        bias = bias.expand(batch, self.config.num_attention_heads, tokens, tokens).contiguous()
        inputs = {"embeddings": embeddings.numpy(), "bias": bias.numpy()}
        (states,) = self._session.run(None, inputs)
        return BaseModelOutput(torch.from_numpy(states))  # type: ignore[arg-type]

    def _write_attention(self, graph: Graph, block: Any, state: str, bias: str) -> str:
        projections = (block.self.query, block.self.key, block.self.value)
        query, key, value = graph.linears(state, *projections)
        inputs = (query, key, value, OMITTED, OMITTED, bias)  # No projection bias, no padding mask.
        heads = self.config.num_attention_heads
        attended = graph.apply("MultiHeadAttention", *inputs, num_heads=heads)
        update = graph.linear(attended, block.output.dense)
        return _add_and_norm(graph, state, update, block.output.LayerNorm)


def _add_and_norm(graph: Graph, state: str, update: str, norm: nn.LayerNorm) -> str:
    inputs = (state, update, norm.weight, norm.bias)
    return graph.apply("SkipLayerNormalization", *inputs, epsilon=norm.eps)


class TextEncoder:
    """A sentence-transformers model at 8 bits, with mean pooling."""

    def __init__(self, name: str = TEXT_ENCODER) -> None:
        self._tokenizer, network = load_encoder(name)
        self._network = EightBitEncoder(network)

    @torch.no_grad()
    def embed(self, texts: Sequence[str], batch_size: int = 64) -> Float[np.ndarray, "texts width"]:
        """A unit vector for each text."""
        vectors = [np.empty((0, self._network.config.hidden_size), np.float32)]
        for start in range(0, len(texts), batch_size):
            batch = list(texts[start : start + batch_size])
            tokens = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            mask = tokens["attention_mask"]
            states = self._network(tokens["input_ids"], mask).last_hidden_state
            summed = (states * mask[..., None]).sum(dim=1)
            vectors.append(nn.functional.normalize(summed, dim=-1).numpy())
        return np.concatenate(vectors)


@cache
def shared_text_encoder(name: str = TEXT_ENCODER) -> TextEncoder:
    """One encoder of each name for the whole process."""
    return TextEncoder(name)


@lru_cache(maxsize=_CACHED_NAMES)
def name_feature(name: str) -> Float[np.ndarray, " width"]:
    """The embedding of a label, or of other words that come again and again."""
    return shared_text_encoder().embed([name])[0]
