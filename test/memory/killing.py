"""Kills agents that are writing one memory file. `python -m memory.killing` does so 50 times."""

import multiprocessing
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
from memory.care_home import HZ, NOON, demo, watching

_RUN_EVERY_S = 3600
_LATEST_KILL_S = 0.7


def _run(path, start_s, with_updates, running, reached_s):
    import torch

    torch.set_num_threads(1)  # A fork has none of its parent's threads.
    joints = np.concatenate([demo().joints, demo(backwards=True).joints])
    agent = watching(memory_file=path)
    for frame in count():
        time_s = start_s + frame / HZ
        reached_s.value = time_s  # The pose that is being taken counts as lost, too.
        agent.observe_pose(joints[frame % len(joints)], time_s)
        if with_updates and frame % 2 == 0:
            agent.update(time_s)
        if frame == 6 * HZ:  # Until now, even losing everything would pass.
            running.send(True)


def losses_s(path, kills):
    """For each SIGKILL, the seconds that the file lacks. Every other run calls `update`."""
    with watching() as warm:
        warm.observe_motion(demo())
        warm.update(14)
    forking = multiprocessing.get_context("fork")
    rng = np.random.default_rng(0)
    for kill in range(kills):
        start_s = NOON + kill * _RUN_EVERY_S
        ours, theirs = forking.Pipe()
        reached_s = forking.RawValue("d")
        child = forking.Process(target=_run, args=(path, start_s, kill % 2, theirs, reached_s))
        child.start()
        theirs.close()
        try:
            ours.recv()
            time.sleep(rng.uniform(0, _LATEST_KILL_S))
        finally:
            child.kill()
            child.join()
        assert child.exitcode == -9
        played_s = reached_s.value - start_s
        with watching(memory_file=path) as agent:
            kept = agent.query(f"duration(in_view(), last({played_s}))", now_s=reached_s.value)
            assert agent.problems() == []
        yield played_s - kept.value


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        losses = np.array(list(losses_s(Path(folder, "memory.sqlite"), kills=50)))
    print(f"Most lost: {losses[::2].max():.1f} s, and with updates {losses[1::2].max():.1f} s")
