import math

from his_gpt_core.answering.understanding import Understanding
from his_gpt_core.training import parser_stage, second_opinion_stage


def test_tiny_runs_give_weights_that_the_product_loads(tmp_path):
    for stage in (parser_stage, second_opinion_stage):
        assert math.isfinite(stage.run(stage.Options(out=tmp_path, tiny=True))["slots_accuracy"])
    assert Understanding(tmp_path / "weights").parse("Where is the sofa?").text == "Where is the sofa?"
