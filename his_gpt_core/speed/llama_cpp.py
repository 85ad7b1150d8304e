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

_START_S = 120.0
_DIRECTLY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_gguf(backbone: Any, tokenizer: Any, path: Path) -> None:
    """A Llama with SmolLM's kind of tokenizer, at Q8_0."""
    import gguf

    config, pieces = backbone.config, json.loads(tokenizer.backend_tokenizer.to_str())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    ids, controls = range(config.vocab_size), {token["id"] for token in pieces["added_tokens"]}
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if index in controls else gguf.TokenType.NORMAL for index in ids]
    )
    writer.add_token_merges([" ".join(pair) for pair in pieces["model"]["merges"]])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)
    names, eight_bits = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, weight in backbone.named_parameters():
        if name.endswith(
            ("q_proj.weight", "k_proj.weight")
        ):  # llama.cpp rotates neighbours, and transformers halves
            weight = (
                weight.view(-1, 2, config.head_dim // 2, weight.shape[1])
                .transpose(1, 2)
                .reshape(weight.shape)
            )
        stored, values = (
            f"{names.get_name(name.removesuffix('.weight'))}.weight",
            weight.detach().float().numpy(),
        )
        if values.ndim == 1:
            writer.add_tensor(stored, values)
        else:
            writer.add_tensor(stored, gguf.quantize(values, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class LlamaServer:
    def __init__(self, port: int) -> None:
        self._url = f"http://127.0.0.1:{port}"

    def is_ready(self) -> bool:
        with suppress(OSError), _DIRECTLY.open(f"{self._url}/health", timeout=5):
            return True
        return False

    def reply(self, messages: Messages, tokens: int) -> str:
        """Exactly so many tokens. As by default, it reuses whatever the prompt shares with the last one."""
        body = {"messages": messages, "max_tokens": tokens, "temperature": 0, "ignore_eos": True}
        request = urllib.request.Request(
            f"{self._url}/v1/chat/completions",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with _DIRECTLY.open(request, timeout=_START_S) as response:
            return str(json.load(response)["choices"][0]["message"]["content"])


@contextmanager
def llama_server(program: str, backbone: Any, tokenizer: Any) -> Iterator[LlamaServer]:
    """On a free port of this computer, with as many threads as PyTorch has."""
    with tempfile.TemporaryDirectory() as folder:
        write_gguf(backbone, tokenizer, model := Path(folder) / "backbone.gguf")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        flags = {"--model": model, "--host": "127.0.0.1", "--port": port, "--threads": torch.get_num_threads(),
                 "--ctx-size": 2048, "--parallel": 1, "--cache-ram": 0}  # fmt: skip
        if not torch.cuda.is_available():
            flags["--flash-attn"] = "off"  # on a CPU, it is twice as fast without
        command = [program, *(str(word) for pair in flags.items() for word in pair)]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                server, deadline_s = LlamaServer(port), time.monotonic() + _START_S
                while not server.is_ready():
                    if process.poll() is not None or time.monotonic() > deadline_s:
                        raise HisError(
                            ErrorCode.MODEL_UNAVAILABLE, f"this did not start: {' '.join(command)}"
                        )
                    time.sleep(0.1)
                yield server
            finally:
                process.kill()
