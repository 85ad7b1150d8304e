import csv
import multiprocessing
import shutil
import signal
import socket
from dataclasses import replace

import pytest
import torch
from training.loop.toy_stage import SCHEDULE, Points, Toy, train_in_this_process

from his_gpt_core.formats.stored import checkpoint_file
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.training.loop.trainer import to_device, train
from his_gpt_core.world.errors import HisError

# Importing these takes longer than training, so the children are forked from a process that has.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["torch", "torch._dynamo", "accelerate"])


def started(*arguments):
    process = PROCESSES.Process(target=train_in_this_process, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def trained(out, schedule=SCHEDULE, **options):
    stage = Toy()
    return stage, train("toy", stage, schedule, StageOptions(out=out, **{"tiny": True} | options))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    stage, _ = trained(out)
    return out, stage.network


@pytest.fixture
def finished(first_run, tmp_path):
    """The network of an uninterrupted run, whose folder is copied into `tmp_path`."""
    out, network = first_run
    shutil.copytree(out / "toy", tmp_path / "toy")
    return network


def assert_same_weights(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_it_learns_and_leaves_curves(tmp_path, precision):
    _, figures = trained(tmp_path, precision=precision, tiny=precision == "bf16")
    rows = list(csv.DictReader((tmp_path / "toy/curves.csv").read_text().splitlines()))
    assert figures["error"] < 0.25
    assert float(rows[-1]["loss"]) < float(rows[0]["loss"]) / 5
    assert [row["step"] for row in rows if row["validation/error"]] == ["20", "40"]
    assert (tmp_path / "toy/curves.png").exists() == (precision == "fp32")


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, finished):
    threads = torch.get_num_threads()  # Another count sums in another order.
    assert exit_code(started(tmp_path / "killed", threads, {}, 13)) == -signal.SIGKILL
    assert (tmp_path / "killed/toy/step-00000013.safetensors").exists()
    resumed, _ = trained(tmp_path / "killed")
    assert_same_weights(resumed.network, finished)


@pytest.mark.slow
def test_two_processes_share_their_gradients(tmp_path, finished):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        group = {
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(probe.getsockname()[1]),
            "GLOO_SOCKET_IFNAME": "lo",
        }
    group |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "CUDA_VISIBLE_DEVICES": ""}
    out = tmp_path / "pair"
    processes = [started(out, 1, group | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
    assert [exit_code(process) for process in processes] == [0, 0]
    first, second = ((out / f"weights-{rank}.txt").read_text() for rank in "01")
    assert first == second
    assert first != str(finished[3].weight.tolist())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b'"format_version":"1"', b'"format_version":"7"'), "format 7"),
    ],
)
def test_a_damaged_checkpoint_is_refused_and_the_one_before_still_serves(
    tmp_path, finished, damage, cause
):
    newest = tmp_path / "toy/step-00000040.safetensors"
    newest.write_bytes(damage(newest.read_bytes()))
    with pytest.raises(HisError, match=cause):
        trained(tmp_path)
    newest.unlink()
    resumed, _ = trained(tmp_path)
    assert_same_weights(resumed.network, finished)


def test_other_settings_do_not_resume_a_run(tmp_path, finished):
    with pytest.raises(HisError, match="steps was 40, now 50"):
        trained(tmp_path, replace(SCHEDULE, steps=50))


def test_checkpoints_leave_out_frozen_parameters(tmp_path, finished):
    names = checkpoint_file.load_checkpoint(tmp_path / "toy/step-00000040.safetensors").tensors
    assert {"network/1.running_mean", "network/3.weight"} <= names.keys()
    assert "network/0.weight" not in names


def test_divergence_stops_the_run(tmp_path):
    with pytest.raises(HisError, match="diverged"):
        trained(tmp_path, replace(SCHEDULE, learning_rate=1e30))


def test_batches_of_any_shape_reach_the_device():
    moved = to_device(
        {"a": [Points(torch.ones(1), torch.ones(1))], "b": "text"}, torch.device("meta")
    )
    assert moved["a"][0].targets.is_meta
    assert moved["b"] == "text"
