import math
from typing import get_type_hints

from his_gpt_core.answering.parsing.understanding import Understanding
from his_gpt_core.training.stages import linear_probe_stage as second_opinion_stage
from his_gpt_core.training.stages import parser_stage


def test_tiny_runs_give_weights_that_the_product_loads(tmp_path):
    for stage in (parser_stage, second_opinion_stage):
        assert math.isfinite(
            stage.run(get_type_hints(stage.run)["options"](out=tmp_path, tiny=True))[
                "slots_accuracy"
            ]
        )
    assert (
        Understanding(tmp_path / "weights").parse("Where is the sofa?").text == "Where is the sofa?"
    )
