import pytest
from motion_fixtures import write_small_library

from his_gpt_core.corpus.build import CorpusOptions, build_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A training room and another for validation. The stages also keep their scans in it."""
    folder = tmp_path_factory.mktemp("training")
    library = write_small_library(folder / "motion")
    sizes = {"rooms": 1, "validation_rooms": 1, "episodes_per_room": 4}
    build_corpus(CorpusOptions(library, out=folder / "corpus", catalogue=False, **sizes))
    return folder / "corpus"
