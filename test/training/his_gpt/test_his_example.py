import json
import runpy
from pathlib import Path

from his_fixtures import tiny_llama, write_corpus


def test_the_example_swaps_an_encoder_and_adds_a_loss(tmp_path, capsys):
    example = runpy.run_path(
        str(Path(__file__).parents[3] / "examples" / "own_encoder_and_loss.py")
    )
    corpus, llama, out = (
        write_corpus(tmp_path / "corpus"),
        tiny_llama(tmp_path / "llama"),
        tmp_path / "run",
    )
    example["main"](
        ["--corpus", str(corpus), "--model.backbone", str(llama), "--out", str(out), "--tiny"]
    )
    assert capsys.readouterr().out.strip()
    config = json.loads((out / "weights" / "his_gpt" / "config.json").read_text())
    assert config["scene_encoder"] == {"name": "height profile", "width": 16}
    for phase, has_it in (("fit", True), ("stage1", True), ("stage2", False)):
        assert ("smoothness" in (out / f"his_gpt_{phase}" / "curves.csv").read_text()) == has_it
