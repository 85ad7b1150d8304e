"""Chat models that see only text: any on Hugging Face, or one on an OpenAI-compatible server."""

from __future__ import annotations

import http.client
import json
import os
import re
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from jinja2 import TemplateError

from his_gpt_core.model.runtime.hub import LOADING, model_folder
from his_gpt_core.world.errors import ErrorCode, HisError

Messages = Sequence[Mapping[str, Any]]  # in OpenAI's form, as are tools
Tools = Sequence[Mapping[str, Any]]
API_KEY_VARIABLE = "HIS_GPT_API_KEY"
_START_OF_A_CALL = re.compile(r"[<\[{`]")
_LONGEST_ERROR_BYTES = 2000
_BAD_REPLIES = (OSError, ValueError, KeyError, TypeError, AttributeError, http.client.HTTPException)


@dataclass
class ToolCall:
    """`arguments` is JSON as the model wrote it, and so may be broken."""

    id: str = ""
    name: str = ""
    arguments: str = ""


class ToolsRejectedError(HisError):
    """The model would not take a request with tools. It may still take one without."""


class Chat(Protocol):
    def reply(
        self, messages: Messages, max_tokens: int, temperature: float = 0.0
    ) -> Iterator[str]: ...


class ToolChat(Chat, Protocol):
    """`takes_tools` is true until the model is known not to."""

    takes_tools: bool

    def reply_with_tools(
        self, messages: Messages, tools: Tools, max_tokens: int
    ) -> Iterator[str | ToolCall]:
        """Pieces of text, and then any calls."""


def calls_in(text: str) -> list[ToolCall]:
    """The calls that a local model wrote as JSON, in whatever tags its template taught it."""
    calls = []
    for start in re.finditer(r'\{\s*"(name|arguments|parameters|type)"', text):
        with suppress(ValueError, KeyError):
            call, _ = json.JSONDecoder().raw_decode(text, start.start())
            arguments = call.get("arguments", call.get("parameters"))
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            calls.append(ToolCall(name=str(call["name"]), arguments=written))
    name = re.search(r'"name":\s*"(\w+)"', text)
    if name and not calls:  # The model is then told what is wrong with its JSON.
        return [ToolCall(name=name[1], arguments=text[text.find("{") :])]
    return calls


def _with_parsed_arguments(call: Mapping[str, Any]) -> dict[str, Any]:
    """Chat templates take a call's arguments as a mapping."""
    function = call["function"]
    return {**call, "function": {**function, "arguments": json.loads(function["arguments"])}}


class LocalChat:
    """A Hugging Face chat model. It takes tools if its chat template shows them to it."""

    def __init__(self, name: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from his_gpt_core.model.runtime.text_generator import TextGenerator

        folder = model_folder(name)
        on_gpu = torch.cuda.is_available()
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
            with LOADING:
                dtype = "auto" if on_gpu else torch.float32
                model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        except (OSError, ValueError) as error:
            message = f"{name!r} is not a chat model: {str(error)[:200]}"
            raise HisError(ErrorCode.MODEL_UNAVAILABLE, message) from error
        if not self.tokenizer.chat_template:
            message = f"{name!r} is not a chat model: it has no chat template"
            raise HisError(ErrorCode.MODEL_UNAVAILABLE, message)
        self._model = model.to("cuda" if on_gpu else "cpu").eval().requires_grad_(False)
        stop_ids = self._model.generation_config.eos_token_id or self.tokenizer.eos_token_id
        stops = torch.tensor(stop_ids).reshape(-1).tolist()
        self._continuer = TextGenerator(self._model, self.tokenizer, stops, may_repeat=True)
        self.takes_tools = True

    def _plain(self, text: str) -> str:
        """Typed control tokens must not start a turn of their own."""
        for token in self.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _prompt(self, messages: Messages, tools: Tools | None = None) -> str:
        turns = [{**message, "content": self._plain(message["content"])} for message in messages]
        for turn in turns:
            if "tool_calls" in turn:
                turn["tool_calls"] = list(map(_with_parsed_arguments, turn["tool_calls"]))
        return self.tokenizer.apply_chat_template(
            turns, tools, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )

    def _continued(self, prompt: str, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        ids = self.tokenizer(prompt, add_special_tokens=False, return_tensors="pt")["input_ids"][0]
        embeddings = self._model.get_input_embeddings()(ids.to(self._model.device))
        yield from self._continuer.text(embeddings, max_tokens, temperature)

    def reply(self, messages: Messages, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        yield from self._continued(self._prompt(messages), max_tokens, temperature)

    def reply_with_tools(
        self, messages: Messages, tools: Tools, max_tokens: int
    ) -> Iterator[str | ToolCall]:
        try:
            prompt = self._prompt(messages, tools)
            is_shown_tools = prompt != self._prompt(messages)
        except TemplateError as error:  # Some take only one call at a time, for example.
            raise ToolsRejectedError(ErrorCode.MODEL_UNAVAILABLE, str(error)) from error
        if not is_shown_tools:
            self.takes_tools = False
            raise ToolsRejectedError(ErrorCode.MODEL_UNAVAILABLE, "the template takes no tools")
        held = ""
        for piece in self._continued(prompt, max_tokens):
            if held or _START_OF_A_CALL.search(piece):
                held += piece
            yield "" if held else piece
        calls = calls_in(held)
        yield from calls
        if not calls:
            yield held


def _add_piece(calls: dict[int, list[ToolCall]], piece: Mapping[str, Any]) -> None:
    """A call is streamed in pieces that share an index. Some servers give each only a new id."""
    same_index = calls.setdefault(piece.get("index") or 0, [])
    call_id = str(piece.get("id") or "")
    if not same_index or call_id not in ("", same_index[-1].id):
        same_index.append(ToolCall(call_id))
    call = same_index[-1]
    function = piece.get("function") or {}
    arguments = function.get("arguments") or ""
    call.name = str(function.get("name") or call.name)
    call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)


class ServerChat:
    """`url` is the server's base, such as `http://localhost:11434/v1`."""

    def __init__(self, url: str, model: str = "", timeout_s: float = 30.0) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self._url = f"{base}{'/v1' if base.count('/') == 2 else ''}/chat/completions"
        self._model = model
        self._timeout_s = timeout_s
        self.takes_tools = True

    def reply(self, messages: Messages, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        pieces = self._stream(messages=messages, max_tokens=max_tokens, temperature=temperature)
        return (piece for piece in pieces if isinstance(piece, str))

    def reply_with_tools(
        self, messages: Messages, tools: Tools, max_tokens: int
    ) -> Iterator[str | ToolCall]:
        return self._stream(messages=messages, max_tokens=max_tokens, temperature=0.0, tools=tools)

    def _stream(self, **fields: Any) -> Iterator[str | ToolCall]:
        body = json.dumps({"model": self._model, **fields, "stream": True}).encode()
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        key = os.environ.get(API_KEY_VARIABLE)
        if key:
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        calls: dict[int, list[ToolCall]] = {}
        try:
            with urllib.request.urlopen(request, timeout=self._timeout_s) as response:
                for delta in _deltas(response):
                    for piece in delta.get("tool_calls") or ():
                        _add_piece(calls, piece)
                    yield str(delta.get("content") or "")
        except TimeoutError as error:
            message = f"{self._url} was silent for {self._timeout_s:g} s"
            raise HisError(ErrorCode.TIMEOUT, message) from error
        except _BAD_REPLIES as error:
            raise self._refusal(error, had_tools="tools" in fields) from error
        for same_index in calls.values():
            yield from same_index

    def _refusal(self, error: Exception, had_tools: bool) -> HisError:
        """Tools are given up for good only if the server says that they are what it rejects."""
        message = f"{self._url} gave no answer: {error}"
        if not had_tools or not isinstance(error, urllib.error.HTTPError):
            return HisError(ErrorCode.MODEL_UNAVAILABLE, message)
        with error, suppress(OSError, http.client.HTTPException):
            self.takes_tools = b"tool" not in error.read(_LONGEST_ERROR_BYTES).lower()
        return ToolsRejectedError(ErrorCode.MODEL_UNAVAILABLE, message)


def _deltas(lines: Iterator[bytes]) -> Iterator[Mapping[str, Any]]:
    """Of a stream of server-sent events."""
    for line in lines:
        data = line.removeprefix(b"data:").strip()
        if line.startswith(b"data:") and data != b"[DONE]":
            yield from (choice["delta"] for choice in json.loads(data)["choices"])


def is_server(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def open_chat(name: str, server_model: str = "", timeout_s: float = 30.0) -> ToolChat:
    return ServerChat(name, server_model, timeout_s) if is_server(name) else LocalChat(name)
