"""Sentence embeddings, shared by the question parser and the scene encoder's names."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from jaxtyping import Float
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from his_gpt_core.model.hub import LOADING, model_folder

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TEXT_WIDTH = 384


class TextEncoder:
    def __init__(self, name: str = TEXT_ENCODER) -> None:
        logging.disable_progress_bar()
        folder = model_folder(name)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        with LOADING:
            self.network = AutoModel.from_pretrained(folder).eval()

    @torch.no_grad()
    def embed(self, texts: Sequence[str], batch_size: int = 64) -> Float[np.ndarray, "texts width"]:
        """A unit vector for each text."""
        vectors = [np.empty((0, self.network.config.hidden_size), np.float32)]
        for start in range(0, len(texts), batch_size):
            tokens = self.tokenizer(
                list(texts[start : start + batch_size]), padding=True, truncation=True, return_tensors="pt"
            )
            summed = (self.network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(dim=1)
            vectors.append(torch.nn.functional.normalize(summed, dim=-1).numpy())
        return np.concatenate(vectors)


@cache
def shared_text_encoder(name: str = TEXT_ENCODER) -> TextEncoder:
    return TextEncoder(name)
