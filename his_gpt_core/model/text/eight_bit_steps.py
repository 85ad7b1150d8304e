"""The draft decoder's steps for one question, in ONNX Runtime at 8 bits.

A step is many small products, each of which costs PyTorch more to start than to compute.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import nn

from his_gpt_core.model.runtime.onnx_graph import Graph
from his_gpt_core.model.text.draft_decoder import (
    HEADS,
    DecoderLayer,
    DecoderState,
    DraftDecoder,
    EncodedQuestion,
)


@dataclass(frozen=True)
class BeamState:
    """Like `DecoderState`, with a row for each hypothesis."""

    hidden: Float[np.ndarray, "layers beam width"]
    pointed: Float[np.ndarray, "beam positions"]

    @classmethod
    def first(cls, state: DecoderState) -> BeamState:
        return cls(state.hidden.numpy(), state.pointed.numpy())

    def of_rows(self, rows: list[int]) -> BeamState:
        return BeamState(self.hidden[:, rows], self.pointed[rows])


def _gates(recurrence: nn.GRU, source: str) -> nn.Linear:
    """A GRU's weights from its input (`ih`) or from its hidden state (`hh`), as a layer."""
    layer = nn.Linear(1, 1, device="meta")
    layer.weight = getattr(recurrence, f"weight_{source}_l0")
    layer.bias = getattr(recurrence, f"bias_{source}_l0")
    return layer


def _write_recurrence(graph: Graph, recurrence: nn.GRU, states: str, hidden: str) -> str:
    widths = np.array([2, 1]) * recurrence.hidden_size
    from_input = graph.linear(states, _gates(recurrence, "ih"))
    from_hidden = graph.linear(hidden, _gates(recurrence, "hh"))
    input_gates, input_new = graph.apply_many("Split", 2, from_input, widths, axis=-1)
    hidden_gates, hidden_new = graph.apply_many("Split", 2, from_hidden, widths, axis=-1)
    gates = graph.apply("Sigmoid", graph.apply("Add", input_gates, hidden_gates))
    reset, keep = graph.apply_many("Split", 2, gates, axis=-1)
    new = graph.apply("Tanh", graph.apply("Add", input_new, graph.apply("Mul", reset, hidden_new)))
    return graph.apply("Add", new, graph.apply("Mul", keep, graph.apply("Sub", hidden, new)))


def _write_layer(graph: Graph, layer: DecoderLayer, index: int, states: str) -> tuple[str, str]:
    hidden = _write_recurrence(graph, layer.recurrence, states, graph.input(f"hidden{index}"))
    states = graph.apply("Add", states, hidden)
    inputs = (graph.input(f"keys{index}"), graph.input(f"values{index}"))
    queries = graph.linear(states, layer.query)
    attended = graph.apply("MultiHeadAttention", queries, *inputs, num_heads=HEADS)
    update = graph.linear(attended, layer.output)
    norm = (layer.norm.weight, layer.norm.bias)
    states = graph.apply("SkipLayerNormalization", states, update, *norm, epsilon=layer.norm.eps)
    return states, hidden


def _write_logits(graph: Graph, decoder: DraftDecoder, states: str) -> str:
    heads = (decoder.queries, decoder.token_head, decoder.reuse)
    queries, token_logits, reuse = graph.linears(states, *heads)
    scale = np.array(decoder.token_head.in_features**-0.5, np.float32)
    pointing, weighing = graph.apply_many("Split", 2, graph.apply("Mul", queries, scale), axis=-1)
    attention = graph.apply(
        "Softmax", graph.apply("MatMul", weighing, graph.input("evidence_keys"))
    )
    evidence = graph.apply("MatMul", attention, graph.input("evidence"))
    positions = graph.apply("MatMul", pointing, graph.input("pointers"))
    positions = graph.apply("Add", positions, graph.apply("Mul", reuse, graph.input("pointed")))
    return graph.apply("Concat", graph.apply("Add", token_logits, evidence), positions, axis=-1)


def _joined_heads(heads: torch.Tensor) -> np.ndarray:
    return heads.transpose(1, 2).flatten(2).contiguous().numpy()


class EightBitSteps:
    """Computes what `DraftDecoder.forward` does, for one step of a beam."""

    def __init__(self, decoder: DraftDecoder) -> None:
        self._tokens = decoder.token_embeddings.weight.detach().numpy()
        self._slots = decoder.slot_embeddings.weight.detach().numpy()
        graph = Graph()
        states = graph.input("states")
        hidden = []
        for index, layer in enumerate(decoder.layers):
            assert isinstance(layer, DecoderLayer)
            states, last = _write_layer(graph, layer, index, states)
            hidden.append(last)
        first, _, second = decoder.mix
        assert isinstance(first, nn.Linear) and isinstance(second, nn.Linear)
        update = graph.linear(graph.apply("Gelu", graph.linear(states, first)), second)
        logits = _write_logits(graph, decoder, graph.apply("Add", states, update))
        self._session = graph.session([logits, *hidden])

    def inputs_of(self, question: EncodedQuestion) -> dict[str, np.ndarray]:
        """What every step reads of a batch of one question, with no padding."""
        inputs = {
            "embeddings": np.concatenate([self._tokens, question.inputs[0].numpy()]),
            "salience": question.salience[0].numpy(),
            "evidence": question.evidence.numpy(),
            "evidence_keys": question.evidence_keys.mT.contiguous().numpy(),
            "pointers": question.pointers.mT.contiguous().numpy(),
        }
        for index, (keys, values) in enumerate(zip(question.keys, question.values, strict=True)):
            inputs |= {f"keys{index}": _joined_heads(keys), f"values{index}": _joined_heads(values)}
        return inputs

    def step(
        self,
        question: dict[str, np.ndarray],
        state: BeamState,
        previous: list[int],
        slots: list[int],
    ) -> tuple[Float[np.ndarray, "beam outputs"], BeamState]:
        """The logits and the next state. `question` is from `inputs_of`."""
        inputs = dict(question)
        embeddings = inputs.pop("embeddings")
        positions = np.arange(len(self._tokens), len(embeddings))
        pointed = np.maximum(state.pointed, np.array(previous)[:, None] == positions)
        unused = (inputs.pop("salience") * (1 - pointed)) @ embeddings[len(self._tokens) :]
        inputs["states"] = (embeddings[previous] + self._slots[slots] + unused)[None]
        inputs["pointed"] = pointed
        for index, hidden in enumerate(state.hidden):
            inputs[f"hidden{index}"] = np.ascontiguousarray(hidden[None])
        logits, *next_hidden = self._session.run(None, inputs)
        return logits[0], BeamState(np.concatenate(next_hidden), pointed)
