"""Chat models that see only text: any on Hugging Face, or one behind an OpenAI-compatible server."""

from __future__ import annotations

import http.client
import json
import os
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from his_gpt_core.model.runtime.hub import LOADING, model_folder
from his_gpt_core.world.errors import ErrorCode, HisError

Messages = Sequence[Mapping[str, str]]
API_KEY_VARIABLE = "HIS_GPT_API_KEY"


class Chat(Protocol):
    def reply(
        self, messages: Messages, max_tokens: int, temperature: float = 0.0
    ) -> Iterator[str]: ...


class LocalChat:
    def __init__(self, name: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from his_gpt_core.model.runtime.text_generator import TextGenerator

        folder, on_gpu = model_folder(name), torch.cuda.is_available()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
            with LOADING:
                model = AutoModelForCausalLM.from_pretrained(
                    folder, dtype="auto" if on_gpu else torch.float32
                )
        except (OSError, ValueError) as error:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE, f"{name!r} is not a chat model: {str(error)[:200]}"
            ) from error
        if not self.tokenizer.chat_template:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE,
                f"{name!r} is not a chat model: it has no chat template",
            )
        self._model: Any = model.to("cuda" if on_gpu else "cpu").eval().requires_grad_(False)  # type: ignore[arg-type]
        stops = torch.tensor(
            self._model.generation_config.eos_token_id or self.tokenizer.eos_token_id
        )
        self._continuer = TextGenerator(
            self._model, self.tokenizer, stops.reshape(-1).tolist(), may_repeat=True
        )

    def _plain(self, text: str) -> str:
        """Typed control tokens must not start a turn of their own."""
        for token in self.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def reply(self, messages: Messages, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        turns = [{**message, "content": self._plain(message["content"])} for message in messages]
        prompt = self.tokenizer.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=False
        )
        ids = self.tokenizer(prompt, add_special_tokens=False, return_tensors="pt")["input_ids"][0]
        embeddings = self._model.get_input_embeddings()(ids.to(self._model.device))
        yield from self._continuer.text(embeddings, max_tokens, temperature)


class ServerChat:
    """`url` is the server's base, such as `http://localhost:11434/v1`."""

    def __init__(self, url: str, model: str = "", timeout_s: float = 30.0) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self._url = f"{base}{'/v1' if base.count('/') == 2 else ''}/chat/completions"
        self._model, self._timeout_s = model, timeout_s

    def reply(self, messages: Messages, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        body = {
            "model": self._model,
            "messages": messages,
            "max_tokens": max_tokens,
            "temperature": temperature,
            "stream": True,
        }
        request = urllib.request.Request(
            self._url, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        if key := os.environ.get(API_KEY_VARIABLE):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urllib.request.urlopen(request, timeout=self._timeout_s) as response:
                for line in response:
                    if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
                        for choice in json.loads(data)["choices"]:
                            yield choice["delta"].get("content") or ""
        except TimeoutError as error:
            raise HisError(
                ErrorCode.TIMEOUT, f"{self._url} was silent for {self._timeout_s:g} s"
            ) from error
        except (OSError, ValueError, KeyError, http.client.HTTPException) as error:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE, f"{self._url} gave no answer: {error}"
            ) from error


def is_server(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def open_chat(name: str, server_model: str = "", timeout_s: float = 30.0) -> Chat:
    return ServerChat(name, server_model, timeout_s) if is_server(name) else LocalChat(name)
