from homes import ids, person, room

from his_gpt_core.corpus.store import Corpus, Performance
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.training.stages import forecast_stage
from his_gpt_core.world.activities import Span


def test_it_learns_where_a_walk_leads(tmp_path):
    corpus = Corpus.create(tmp_path / "corpus", {})
    clip = Clip("walk", person().joints, (Span("walk", 0.6, 2.4, *ids("refrigerator")),))
    for split in ("train", "validation"):
        corpus.add_room(split, "home", room(), [Performance(clip, 13.0)])
    figures = forecast_stage.run(
        forecast_stage.ForecastOptions(corpus.folder, tmp_path, steps=20, tiny=True)
    )
    assert figures["goal_accuracy"] == 1
    assert (tmp_path / "weights/forecast/model.safetensors").is_file()
