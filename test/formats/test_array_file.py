import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse

from his_gpt_core.formats.array_file import read_arrays, read_plain_pickle
from his_gpt_core.world.errors import HisError

TABLE = np.arange(6.0).reshape(2, 3)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_tensors_and_sparse_matrices_come_out_of_a_pickle_as_arrays(tmp_path, protocol):
    tables = [
        TABLE,
        np.asfortranarray(TABLE),
        TABLE.astype(">f4"),
        torch.tensor(TABLE),
        sparse.csc_matrix(TABLE),
    ]
    (tmp_path / "a.pkl").write_bytes(
        pickle.dumps({"tables": tables, "rate": np.float32(30), "name": "x"}, protocol)
    )
    found = read_plain_pickle(tmp_path / "a.pkl")
    np.testing.assert_array_equal(found.pop("tables"), [TABLE] * 5)
    assert found == {"rate": 30, "name": "x"}


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.pkl", read_plain_pickle), ("a.npy", read_plain_pickle), ("a.npy", read_arrays)],
)
def test_code_in_a_pickle_is_not_run(tmp_path, name, read):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(Touches(tmp_path / "ran")))
    np.save(tmp_path / "a.npy", np.array([Touches(tmp_path / "ran")]))
    with pytest.raises(HisError, match=r"numpy\.savez"):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()
