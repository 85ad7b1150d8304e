import pytest
import torch

from his_gpt_core.formats.stored.weights_file import load_weights, save_weights
from his_gpt_core.world.errors import HisError

STATE = {"small": torch.tensor([0.5, -2.0]), "large": torch.tensor([1e6]), "count": torch.tensor(3)}


def test_weights_come_back_even_where_float16_would_overflow(tmp_path):
    save_weights(tmp_path, {"width": 4}, STATE)
    config, state = load_weights(tmp_path)
    assert config == {"width": 4}
    torch.testing.assert_close(state, STATE)


def test_missing_newer_and_damaged_weights_are_refused(tmp_path):
    with pytest.raises(HisError, match="missing"):
        load_weights(tmp_path)
    save_weights(tmp_path, {}, STATE, version=2)
    with pytest.raises(HisError, match="format 2"):
        load_weights(tmp_path)
    (tmp_path / "model.safetensors").write_text("a Git LFS pointer")
    with pytest.raises(HisError, match="damaged"):
        load_weights(tmp_path, version=2)
