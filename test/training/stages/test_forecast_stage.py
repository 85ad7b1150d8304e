import pytest

from his_gpt_core.training.stages import forecast_stage


@pytest.mark.slow
def test_it_forecasts_walks_in_a_new_room_better_than_the_nearest_object_does(corpus, tmp_path):
    options = forecast_stage.ForecastOptions(
        corpus, tmp_path, steps=20, tiny=True, precision="fp32"
    )
    figures = forecast_stage.run(options)
    assert figures["goal_accuracy"] > figures["nearest_accuracy"] + 0.15
    assert figures["mean_confidence"] > 0.5  # An untrained scorer spreads it over all the objects.
    assert (tmp_path / "weights/forecast/model.safetensors").is_file()
