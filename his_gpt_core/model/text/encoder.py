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
from his_gpt_core.model.runtime.onnx_graph import Graph

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TEXT_WIDTH = 384
_UNSEEN = -1e4


def load_encoder(name: str) -> tuple[Any, Any]:
    """A pretrained tokenizer and network."""
    logging.disable_progress_bar()
    folder = model_folder(name)
    with LOADING:
        return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(
            folder
        ).eval().requires_grad_(False)


class EightBitEncoder(nn.Module):
    """Stands in for a BERT or an MPNet, and runs its layers in ONNX Runtime."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.config, graph = network.config, Graph()
        is_mpnet = self.config.model_type == "mpnet"
        state, bias = graph.input("embeddings"), graph.input("bias")

        def add_and_norm(state: str, update: str, norm: Any) -> str:
            return graph.apply(
                "SkipLayerNormalization", state, update, norm.weight, norm.bias, epsilon=norm.eps
            )

        for layer in network.encoder.layer:
            block = layer.attention
            if is_mpnet:
                inward, outward, norm = (
                    (block.attn.q, block.attn.k, block.attn.v),
                    block.attn.o,
                    block.LayerNorm,
                )
            else:
                inward = block.self.query, block.self.key, block.self.value
                outward, norm = block.output.dense, block.output.LayerNorm
            inputs = *graph.linears(state, *inward), "", "", bias
            seen = graph.apply(
                "MultiHeadAttention", *inputs, num_heads=self.config.num_attention_heads
            )
            state = add_and_norm(state, graph.linear(seen, outward), norm)
            wide = graph.apply("Gelu", graph.linear(state, layer.intermediate.dense))
            state = add_and_norm(
                state, graph.linear(wide, layer.output.dense), layer.output.LayerNorm
            )
        self._session = graph.session([state])
        network.encoder.layer = nn.ModuleList()
        network = copy.deepcopy(
            network
        )  # what is left would keep the whole file of weights mapped in memory
        self._embeddings = network.embeddings
        self._position_bias = network.encoder.compute_position_bias if is_mpnet else None

    def forward(
        self, input_ids: Int[Tensor, "batch tokens"], attention_mask: Tensor
    ) -> BaseModelOutput:
        embeddings, (batch, tokens) = self._embeddings(input_ids), input_ids.shape
        bias = _UNSEEN * (attention_mask[:, None, None] == 0)
        if self._position_bias:
            bias = bias + self._position_bias(embeddings)
        bias = bias.expand(batch, self.config.num_attention_heads, tokens, tokens).contiguous()
        (states,) = self._session.run(
            None, {"embeddings": embeddings.numpy(), "bias": bias.numpy()}
        )
        return BaseModelOutput(torch.from_numpy(states))  # type: ignore[arg-type]


class TextEncoder:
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
            summed = (
                self._network(tokens["input_ids"], mask).last_hidden_state * mask[..., None]
            ).sum(dim=1)
            vectors.append(nn.functional.normalize(summed, dim=-1).numpy())
        return np.concatenate(vectors)


@cache
def shared_text_encoder(name: str = TEXT_ENCODER) -> TextEncoder:
    return TextEncoder(name)


@lru_cache(maxsize=4096)
def name_feature(name: str) -> Float[np.ndarray, " width"]:
    """The embedding of a label, or of other words that come again and again."""
    return shared_text_encoder().embed([name])[0]
