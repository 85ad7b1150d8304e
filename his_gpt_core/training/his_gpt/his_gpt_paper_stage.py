"""Train HIS-GPT as published: Vicuna-7B, frozen, with no cue reader and no LoRA. It needs GPUs."""

from dataclasses import dataclass

from his_gpt_core.model.his_gpt.config import PAPER, HisGptConfig
from his_gpt_core.training.his_gpt import his_gpt_stage
from his_gpt_core.training.his_gpt.options import FitOptions, HisOptions, LanguageOptions


@dataclass(frozen=True)
class HisGptPaperOptions(HisOptions):
    model: HisGptConfig = PAPER
    rooms: int = 1_000_000
    fit: FitOptions = FitOptions(steps=0)  # noqa: RUF009
    stage1: LanguageOptions = LanguageOptions(100_000, 1e-4, 500, 16, 1, lora=False)  # noqa: RUF009
    stage2: LanguageOptions = LanguageOptions(50_000, 5e-5, 500, 16, 1, lora=False)  # noqa: RUF009


def run(options: HisGptPaperOptions) -> dict[str, float]:
    return his_gpt_stage.run(options)
