"""What a user would run instead: the same backbone at 8 bits in llama.cpp's server."""

import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from his_gpt_core.answering.generation.chat import Messages
from his_gpt_core.world.errors import ErrorCode, HisError

_START_TIMEOUT_S = 120.0
_REPLY_TIMEOUT_S = 120.0
_HEALTH_TIMEOUT_S = 5
_POLL_S = 0.1
_CONTEXT_TOKENS = 2048
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_gguf(backbone: Any, tokenizer: Any, path: Path) -> None:
    """A Llama with SmolLM's kind of tokenizer, at Q8_0."""
    import gguf

    writer = gguf.GGUFWriter(path, "llama")
    _add_architecture(writer, backbone.config)
    _add_tokenizer(writer, tokenizer, backbone.config.vocab_size)
    _add_weights(writer, backbone)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_architecture(writer: Any, config: Any) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])


def _add_tokenizer(writer: Any, tokenizer: Any, vocab_size: int) -> None:
    from gguf import TokenType

    definition = json.loads(tokenizer.backend_tokenizer.to_str())
    ids = list(range(vocab_size))
    control_ids = {token["id"] for token in definition["added_tokens"]}
    types = [TokenType.CONTROL if index in control_ids else TokenType.NORMAL for index in ids]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(ids))
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) for pair in definition["model"]["merges"]])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)


def _add_weights(writer: Any, backbone: Any) -> None:
    import gguf

    config = backbone.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for name, weight in backbone.named_parameters():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weight = _interleave_halves(weight, config.head_dim)
        stored_name = f"{names.get_name(name.removesuffix('.weight'))}.weight"
        values = weight.detach().float().numpy()
        if values.ndim == 1:
            writer.add_tensor(stored_name, values)
        else:
            writer.add_tensor(stored_name, gguf.quantize(values, q8_0), raw_dtype=q8_0)


def _interleave_halves(weight: torch.Tensor, head_dim: int) -> torch.Tensor:
    """RoPE pairs a head's neighbouring rows in llama.cpp, and its two halves in transformers."""
    halves = weight.view(-1, 2, head_dim // 2, weight.shape[1])
    return halves.transpose(1, 2).reshape(weight.shape)


class LlamaServer:
    """A client of a `llama-server` on this computer."""

    def __init__(self, port: int) -> None:
        self._url = f"http://127.0.0.1:{port}"

    def is_ready(self) -> bool:
        with suppress(OSError), _NO_PROXY.open(f"{self._url}/health", timeout=_HEALTH_TIMEOUT_S):
            return True
        return False

    def reply(self, messages: Messages, tokens: int) -> str:
        """Exactly so many tokens. As by default, it reuses what the prompt shares with the last."""
        body = {"messages": messages, "max_tokens": tokens, "temperature": 0, "ignore_eos": True}
        request = urllib.request.Request(
            f"{self._url}/v1/chat/completions",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with _NO_PROXY.open(request, timeout=_REPLY_TIMEOUT_S) as response:
            return str(json.load(response)["choices"][0]["message"]["content"])


@contextmanager
def llama_server(program: str, backbone: Any, tokenizer: Any) -> Iterator[LlamaServer]:
    """On a free port of this computer, with as many threads as PyTorch has."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "backbone.gguf"
        write_gguf(backbone, tokenizer, model)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = _command(program, model, port)
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
            try:
                server = LlamaServer(port)
                deadline_s = time.monotonic() + _START_TIMEOUT_S
                while not server.is_ready():
                    if process.poll() is not None or time.monotonic() > deadline_s:
                        cause = f"this did not start: {' '.join(command)}"
                        raise HisError(ErrorCode.MODEL_UNAVAILABLE, cause)
                    time.sleep(_POLL_S)
                yield server
            finally:
                process.kill()


def _command(program: str, model: Path, port: int) -> list[str]:
    flags = {
        "--model": model,
        "--host": "127.0.0.1",
        "--port": port,
        "--threads": torch.get_num_threads(),
        "--ctx-size": _CONTEXT_TOKENS,
        "--parallel": 1,
        "--cache-ram": 0,
    }
    if not torch.cuda.is_available():
        flags["--flash-attn"] = "off"  # On a CPU, it is twice as fast without.
    command = [program]
    for flag, value in flags.items():
        command += [flag, str(value)]
    return command
