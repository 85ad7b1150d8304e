"""HIS-GPT: scene and motion tokens in the prompt of a frozen language model (section 4 of the paper)."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from his_gpt_core.formats.stored.weights_file import load_weights, save_weights
from his_gpt_core.model.his_gpt.aint import AuxiliaryInteraction
from his_gpt_core.model.his_gpt.classes import HisGptClasses
from his_gpt_core.model.his_gpt.config import EncoderSignature, HisGptConfig
from his_gpt_core.model.his_gpt.cue_reader import CueReader, Cues, CueWriter
from his_gpt_core.model.his_gpt.inputs import HisInputs
from his_gpt_core.model.his_gpt.lora import Lora
from his_gpt_core.model.his_gpt.ltp import LayoutTrajectoryEncoding, SineEncoding
from his_gpt_core.model.his_gpt.packing import TILED_ATTENTION, Pack
from his_gpt_core.model.his_gpt.projector import Projector
from his_gpt_core.model.his_gpt.prompt import MOTION_SLOT, SCENE_SLOT, Prompter
from his_gpt_core.model.runtime.hub import model_folder
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True, eq=False)
class Tokens:
    """`objects` and `steps` are the paper's f^s and f^m. `names` is `objects` before positions were added."""

    names: Float[Tensor, "batch objects width"]
    objects: Float[Tensor, "batch objects width"]
    steps: Float[Tensor, "batch steps width"]
    cues: Cues | None


def fastest_dtype() -> torch.dtype:
    """bfloat16 where the processor computes in it; emulated, it is far slower than float32."""
    if torch.cuda.is_available():
        return (
            torch.bfloat16
            if torch.cuda.is_bf16_supported(including_emulation=False)
            else torch.float32
        )
    processor = Path("/proc/cpuinfo")
    return (
        torch.bfloat16 if processor.exists() and "bf16" in processor.read_text() else torch.float32
    )


class HisGpt(nn.Module):
    def __init__(
        self,
        config: HisGptConfig,
        scene: EncoderSignature,
        motion: EncoderSignature,
        dtype: torch.dtype | None = None,
        classes: HisGptClasses | None = None,
    ) -> None:
        super().__init__()
        self.classes = classes or HisGptClasses()
        self.config, self.scene_signature, self.motion_signature = config, scene, motion
        logging.disable_progress_bar()
        folder = model_folder(config.backbone)
        self.prompter = Prompter(AutoTokenizer.from_pretrained(folder))
        self.backbone: Any = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype or fastest_dtype()
        )
        self.backbone.requires_grad_(False)
        table: Any = self.backbone.get_input_embeddings().weight
        width, sample = table.shape[1], table[:2048].bfloat16().float()
        self.backbone_digest = hashlib.sha256(sample.numpy().tobytes()).hexdigest()[:16]
        self.token_scale = float(sample.std())

        self.scene_projector = Projector(scene.width, config.projector_width or width, width)
        self.motion_projector = Projector(motion.width, config.projector_width or width, width)
        self.positions: nn.Module = SineEncoding(width)
        if config.positions == "ltp":
            self.positions = LayoutTrajectoryEncoding(
                width, 0.15 if config.frame == "person" else 1.0
            )
        self.aint = AuxiliaryInteraction(
            width, config.aint_width, config.neighbours, len(self.classes.activities)
        )
        self.reader = (
            CueReader(width, config.positions == "ltp", len(self.classes.cue_words))
            if config.cues
            else None
        )
        self.writer = CueWriter(self.embed_phrases, self.classes.cue_words)
        self.lora = Lora(self.backbone, config.lora_rank, config.lora_targets, config.lora_skip)

    @property
    def device(self) -> torch.device:
        return self.backbone.device

    def train(self, mode: bool = True) -> HisGpt:
        super().train(mode)
        self.backbone.eval()
        return self

    def embed(self, ids: Sequence[int] | Tensor) -> Float[Tensor, "tokens width"]:
        return self.backbone.get_input_embeddings()(
            torch.as_tensor(ids, dtype=torch.long, device=self.device)
        )

    def embed_phrases(self, phrases: Sequence[str]) -> Float[Tensor, "phrases width"]:
        """One vector for each phrase: the mean of its tokens, at their usual length."""
        vectors = []
        for phrase in phrases:
            tokens = self.embed(
                self.prompter.words(phrase if phrase[0].isdigit() else f" {phrase}")
            ).float()
            vectors.append(
                nn.functional.normalize(tokens.mean(dim=0), dim=0) * tokens.norm(dim=1).mean()
            )
        return torch.stack(vectors)

    def encode(self, inputs: HisInputs) -> Tokens:
        """Projectors, then positions, both at the scale of the backbone's embeddings; then the cues."""
        layout, trajectory = self.positions(inputs)
        names = self.scene_projector(inputs.objects).float() * self.token_scale
        objects = names + layout * self.token_scale / 2
        steps = (self.motion_projector(inputs.motion).float() + trajectory / 2) * self.token_scale
        return Tokens(
            names, objects, steps, self.reader(objects, steps, inputs) if self.reader else None
        )

    def prefix(
        self, ids: Sequence[int], tokens: Tokens, inputs: HisInputs, row: int = 0
    ) -> Float[Tensor, "n width"]:
        """A template's embeddings, with one row's scene and motion tokens in its slots."""
        if tokens.cues is None:
            scene, motion = (
                tokens.objects[row, inputs.object_mask[row]],
                tokens.steps[row, inputs.step_mask[row]],
            )
        else:
            scene, motion = self.writer(tokens.cues, tokens.names, inputs, row)
        words, slots = (
            self.embed([max(token, 0) for token in ids]),
            {SCENE_SLOT: scene, MOTION_SLOT: motion},
        )
        parts = [
            slots[token] if token in slots else word[None]
            for token, word in zip(ids, words, strict=True)
        ]
        return torch.cat([part.to(words.dtype) for part in parts])

    def answer_logits(
        self, prefix: Float[Tensor, "n width"], pack: Pack
    ) -> Float[Tensor, "answer_tokens vocabulary"]:
        """One pass over all of a pack's questions, with logits only where an answer's token is predicted."""
        embeddings = torch.cat([prefix, self.embed(pack.ids)])
        mask = torch.where(pack.visible(), 0.0, torch.finfo(embeddings.dtype).min).to(
            embeddings.dtype
        )
        settings = self.backbone.config
        usual, tiled = (
            settings._attn_implementation,
            self.device.type == "cpu" and settings.model_type == "llama",
        )
        settings._attn_implementation = TILED_ATTENTION if tiled else usual
        try:
            return self.backbone(
                inputs_embeds=embeddings[None],
                attention_mask=mask[None, None],
                position_ids=pack.positions[None],
                logits_to_keep=pack.answer_rows,
                use_cache=False,
                **({"tile_edges": pack.tile_edges()} if tiled else {}),
            ).logits[0]
        finally:
            settings._attn_implementation = usual

    def own_state(self) -> dict[str, Tensor]:
        """Everything but the backbone."""
        return {
            name: tensor
            for name, tensor in self.state_dict().items()
            if not name.startswith("backbone.")
        }

    def save_pretrained(self, folder: Path) -> None:
        made_for = {
            "scene_encoder": asdict(self.scene_signature),
            "motion_encoder": asdict(self.motion_signature),
        }
        config = {**asdict(self.config), "backbone_digest": self.backbone_digest, **made_for}
        config["classes"] = asdict(self.classes)
        save_weights(folder, config, self.own_state())

    @classmethod
    def from_pretrained(
        cls, folder: Path, backbone: str | None = None, dtype: torch.dtype | None = None
    ) -> HisGpt:
        """`backbone` is another place to find the backbone. It must be the one that the weights were made for."""
        saved, state = load_weights(folder)
        try:
            scene, motion = (
                EncoderSignature(**saved.pop(key)) for key in ("scene_encoder", "motion_encoder")
            )
            digest = saved.pop("backbone_digest")
            classes = HisGptClasses.from_stored(saved.pop("classes", {}))
            config = replace(HisGptConfig(**saved), lora_targets=tuple(saved["lora_targets"]))
        except (KeyError, TypeError) as error:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE, f"{folder} holds no HIS-GPT weights: {error!r}"
            ) from error
        model = cls(
            replace(config, backbone=backbone or config.backbone), scene, motion, dtype, classes
        )
        if model.backbone_digest != digest:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE,
                f"the weights in {folder} were made for another backbone ({config.backbone}, embeddings {digest}) "
                f"than {model.config.backbone} (embeddings {model.backbone_digest}): use that one, or train again",
            )
        if {name: t.shape for name, t in state.items()} != {
            name: t.shape for name, t in model.own_state().items()
        }:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE, f"the weights in {folder} do not fit their config.json"
            )
        model.load_state_dict(state, strict=False)
        return model.eval()

    def require_encoders(self, scene: EncoderSignature, motion: EncoderSignature) -> None:
        for what, wanted, given in (
            ("scene", self.scene_signature, scene),
            ("motion", self.motion_signature, motion),
        ):
            if wanted != given:
                raise HisError(
                    ErrorCode.MODEL_UNAVAILABLE,
                    f"these HIS-GPT weights were made for the {what} encoder {wanted}, not {given}: "
                    "use that encoder, or train again",
                )
