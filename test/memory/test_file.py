import resource
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest
from memory.care_home import (
    NOON,
    SAT,
    SITTING_S,
    demo,
    on_disk,
    play,
    sitting,
    standing,
    store_sitting,
    watching,
)
from memory.killing import losses_s
from pytest import approx

from his_gpt_core import ErrorCode, HisError


def test_without_a_memory_file_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with watching() as agent:
        agent.add_watch("sits", 'doing("sit")')
        play(agent, (sitting(6), ""), every_s=5)
        agent.name_person("", "Anna")
        files = agent._household.store.database.select("PRAGMA database_list")
    assert [path for *_, path in files] == [""]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("was_copied", [False, True])
def test_only_the_owner_can_read_the_file_and_its_log(tmp_path, was_copied):
    if was_copied:
        store_sitting(tmp_path / "m", 1, "Anna", NOON - 60, NOON)
        (tmp_path / "m").chmod(0o644)
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(6, NOON))
        modes = {each.name: each.stat().st_mode & 0o777 for each in tmp_path.iterdir()}
    assert modes == {"m": 0o600, "m-wal": 0o600, "m-shm": 0o600}


def test_the_file_holds_intervals_and_no_frames(tmp_path):
    motion = demo(NOON)
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(motion)
    with closing(sqlite3.connect(tmp_path / "m")) as file:
        assert file.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert file.execute("PRAGMA user_version").fetchone() == (1,)
        assert file.execute("SELECT count(*) FROM intervals").fetchone()[0] < len(motion) / 2
        dump = "\n".join(file.iterdump())
    assert "X'" not in dump  # No blob.
    assert len(dump) < motion.joints.size


@contextmanager
def full_disk():
    """No file of this process can be written beyond its first byte."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_a_problem_that_stops_no_answer_and_heals(tmp_path):
    with watching(memory_file=tmp_path / "m") as agent:
        play(agent, (sitting(6, NOON), ""), every_s=5)
        with full_disk():
            play(agent, (sitting(6, NOON + 6), ""), every_s=5)
            agent.name_person("", "Anna")
            agent.add_watch("sits", 'doing("sit")')
            problems = agent.problems()
            answer = agent.query(SITTING_S, person_id="Anna")
        assert [problem.split(":")[0] for problem in problems] == [f"cannot write {tmp_path}/m"]
        assert answer.value == approx(11.8, abs=0.1)
        agent.update(NOON + 13)
        assert agent.problems() == []
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(SITTING_S, person_id="Anna").value == approx(11.8, abs=0.1)
        assert [watch.name for watch in agent.watches()] == ["sits"]


def test_a_folder_that_comes_late_brings_its_past_and_gets_the_present(tmp_path):
    store_sitting(tmp_path / "disk/m", 1, "Anna", NOON - 60, NOON)
    with watching(memory_file=tmp_path / "disk/m") as agent:
        agent.add_watch("lies", 'doing("lie")')
    (tmp_path / "home").touch()  # Not even root can write beneath a file.
    with watching(memory_file=tmp_path / "home/m") as agent:
        agent.observe_motion(sitting(6, NOON), "bo")
        assert "cannot write" in agent.problems()[0]
        assert agent.query(SAT).value is True
        (tmp_path / "home").unlink()
        (tmp_path / "disk").rename(tmp_path / "home")
        agent.update(NOON + 7)
        assert agent.problems() == []
        assert [watch.name for watch in agent.watches()] == ["lies"]
        assert agent.query(SITTING_S, person_id="Anna").value == 60
    with watching(memory_file=tmp_path / "home/m") as agent:
        assert agent.query(SITTING_S, person_id="bo").value == approx(5.8, abs=0.1)


def test_a_deleted_file_is_begun_again(tmp_path):
    with watching(memory_file=tmp_path / "home/m") as agent:
        agent.observe_motion(standing(6, NOON))
        shutil.rmtree(tmp_path / "home")
        agent.observe_motion(sitting(6, NOON + 60))
    with watching(memory_file=tmp_path / "home/m") as agent:
        assert agent.query(SITTING_S).value == approx(5.8, abs=0.1)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as file:
        file.execute(statement)


def overwrite_a_page(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + bytes([255]) * 4096 + content[8192:])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("Dear diary\n" * 99), "not a memory file"),
        (lambda path: path.write_text("\n"), "not a memory file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (overwrite_a_page, "damaged"),
        (lambda path: run_sql(path, "DROP TABLE people"), "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a memory file"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "has format 2"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_untouched(tmp_path, spoil, cause):
    store_sitting(tmp_path / "m", 1, "Anna", NOON, NOON + 60)
    spoil(tmp_path / "m")
    before = on_disk(tmp_path / "m")
    with pytest.raises(HisError, match=cause) as refusal:
        watching(memory_file=tmp_path / "m")
    assert refusal.value.code == ErrorCode.BAD_FILE
    assert "\n" not in str(refusal.value)
    assert on_disk(tmp_path / "m") == before


def test_two_agents_on_one_file_lose_nothing(tmp_path):
    first = watching(memory_file=tmp_path / "m")
    second = watching(memory_file=tmp_path / "m")
    with first, second:
        for start_s in (NOON, NOON + 5):
            first.observe_motion(sitting(5, start_s), "ann")
            second.observe_motion(standing(5, start_s), "bo")
        assert second.query(SAT, person_id="ann").value is True
        second.name_person("ann", "Anna")
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(SITTING_S, person_id="Anna").value == approx(9.8, abs=0.1)
        stood = agent.query('duration(doing("stand"))', person_id="bo")
        assert stood.value == approx(9.8, abs=0.1)


def test_another_programs_long_write_only_delays_the_rows(tmp_path):
    agent = watching(memory_file=tmp_path / "m")
    with agent, closing(sqlite3.connect(tmp_path / "m")) as other:
        other.execute("BEGIN IMMEDIATE")
        agent.observe_motion(sitting(5, NOON))
        assert "locked" in agent.problems()[0]
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(SITTING_S).value == approx(4.8, abs=0.1)


@pytest.mark.slow
def test_a_kill_leaves_a_sound_file_and_loses_at_most_five_seconds(tmp_path):
    assert all(loss_s <= 5 for loss_s in losses_s(tmp_path / "m", kills=4))
