import numpy as np
import pytest
from motion_fixtures import write_small_library

from his_gpt_core.corpus.build import CorpusOptions, build_corpus
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.world.errors import HisError


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return write_small_library(tmp_path_factory.mktemp("library"))


def built(library, out, **changes):
    settings = {
        "rooms": 2,
        "validation_rooms": 0,
        "episodes_per_room": 2,
        "catalogue": False,
    } | changes
    build_corpus(CorpusOptions(motion=library, out=out, **settings))
    return Corpus(out)


@pytest.mark.slow
def test_resumed_and_parallel_builds_give_the_same_episodes(library, tmp_path):
    first_room = built(library, tmp_path / "resumed", rooms=1).scene_path("train", "train00000")
    written_at = first_room.stat().st_mtime_ns
    resumed, parallel = (
        built(library, tmp_path / "resumed"),
        built(library, tmp_path / "parallel", workers=2),
    )
    assert first_room.stat().st_mtime_ns == written_at
    pairs = list(zip(resumed.episodes("train"), parallel.episodes("train"), strict=True))
    assert {episode.room for episode, _ in pairs} == {"train00000", "train00001"}
    for one, other in pairs:
        np.testing.assert_array_equal(one.whole.joints, other.whole.joints)
        assert (one.spans, one.goal_id) == (other.spans, other.goal_id)


def test_only_training_actors_without_share_alike_terms_train(library, tmp_path):
    corpus = built(library, tmp_path, rooms=0)
    assert {clip.actor for clip in corpus.clips("train")} == {"ann"}
    assert {clip.actor for clip in corpus.clips("train", share_alike=True)} == {"ann", "dan"}


def test_other_settings_do_not_mix_into_a_corpus(library, tmp_path):
    built(library, tmp_path, rooms=0)
    with pytest.raises(HisError, match="--seed 0"):
        built(library, tmp_path, seed=1)


def test_missing_inputs_are_named(tmp_path):
    with pytest.raises(HisError, match="give --motion"):
        build_corpus(CorpusOptions(out=tmp_path))
    with pytest.raises(HisError, match="--body-model"):
        build_corpus(CorpusOptions(out=tmp_path, gimo=tmp_path))
    with pytest.raises(HisError, match="his-gpt corpus"):
        Corpus(tmp_path)
