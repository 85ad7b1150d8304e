import json
import runpy
from pathlib import Path

import pytest
from his_fixtures import tiny_llama, write_corpus

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_encoder_and_loss.py"
LEAST_WORK = """
    --tiny --steps 1 --cuts-per-episode 1 --fit.scenes-per-step 1
    --stage1.texts-per-scene 2 --stage2.texts-per-scene 2"""


@pytest.mark.slow
def test_the_example_swaps_an_encoder_and_adds_a_loss(tmp_path, capsys):
    corpus = write_corpus(tmp_path / "corpus")
    llama = tiny_llama(tmp_path / "llama")
    out = tmp_path / "run"
    paths = ["--corpus", str(corpus), "--model.backbone", str(llama), "--out", str(out)]
    runpy.run_path(str(EXAMPLE))["main"]([*paths, *LEAST_WORK.split()])
    assert capsys.readouterr().out.strip()
    config = json.loads((out / "weights" / "his_gpt" / "config.json").read_text())
    assert config["scene_encoder"] == {"name": "height profile", "width": 16}
    for phase, has_it in (("fit", True), ("stage1", True), ("stage2", False)):
        assert ("smoothness" in (out / f"his_gpt_{phase}" / "curves.csv").read_text()) == has_it
