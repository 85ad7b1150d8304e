import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from homes import ids
from memory.care_home import (
    NOON,
    SAT,
    SITTING_S,
    changed_room,
    on_disk,
    play,
    sitting,
    standing,
    store_sitting,
    watching,
)
from pytest import approx

from his_gpt_core import HisError
from his_gpt_core.cli.main import main

HOUR_S = 3600


@pytest.fixture
def path(tmp_path):
    """Annabel from 12:00 to 15:00 and, under another id, at 16:00. Someone else at 13:00."""
    path = tmp_path / "m"
    store_sitting(path, 1, "Annabel", NOON, NOON + 3 * HOUR_S)
    store_sitting(path, 2, "", NOON + HOUR_S, NOON + HOUR_S + 60)
    store_sitting(path, 3, "Annabel", NOON + 4 * HOUR_S, NOON + 4 * HOUR_S + 60)
    return path


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main(["memory", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return run


def seen(run, path, *flags):
    rows = json.loads(run("export", path, "--format", "json", *flags))
    rows = [row for row in rows if row["channel"] == "seen"]
    return [(row["person_id"], row["start"][11:16], row["end"][11:16]) for row in rows]


def test_list_tells_who_was_seen_when_and_loads_no_network(path):
    code = "import sys; from his_gpt_core.cli.main import main; main(); print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", code, "memory", "list", path], text=True)
    row = "Annabel  '1'  2025-06-10T12:00:00+02:00  2025-06-10T15:00:00+02:00  180.0"
    assert row in out.splitlines()
    assert not {"torch", "scipy"} & set(out.split())


def test_an_export_is_narrowed_by_person_and_time(run, path):
    assert seen(run, path, "--person", "annabel") == [
        ("1", "12:00", "15:00"),
        ("3", "16:00", "16:01"),
    ]
    assert seen(run, path, "--person", "2") == [("2", "13:00", "13:01")]
    period = ["--since", "2025-06-10 14:00", "--until", NOON + 2.5 * HOUR_S]
    assert seen(run, path, *period) == [("1", "14:00", "14:30")]
    assert seen(run, path, "--until", "2025-06-10T10:30Z") == [("1", "12:00", "12:30")]


def test_an_export_has_stream_time_and_where_objects_stood(run, tmp_path):
    (plant,) = ids("plant")
    moved = changed_room(points=lambda item: np.add(item.points, (item.id == plant, 0, 0)))
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(6, 100))
        agent.observe_scene(moved)
        agent.observe_motion(sitting(2, 106))
    run("export", tmp_path / "m", "--out", tmp_path / "out.json")
    rows = json.loads((tmp_path / "out.json").read_text())
    (sat,) = (row for row in rows if row["value"] == "sit")
    assert (sat["label"], sat["stream_start_s"]) == ("sofa", approx(100, abs=0.01))
    assert sat["stream_end_s"] == approx(107.8, abs=0.02)
    first, second = (row for row in rows if row["label"] == "plant")
    assert (first["end"], second["end"]) == (second["start"], None)
    assert second["stream_start_s"] == approx(106, abs=1)
    assert second["x"] - first["x"] == approx(1, abs=0.02)
    assert (tmp_path / "out.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ['=HYPERLINK("x")', "+1", "-1", "@a"])
def test_users_text_stays_text_in_a_csv(run, tmp_path, name):
    store_sitting(tmp_path / "m", 1, name, NOON, NOON + 60, person_id='a,"b"')
    rows = csv.DictReader(io.StringIO(run("export", tmp_path / "m")))
    assert {(row["name"], row["person_id"]) for row in rows} == {(f"'{name}", 'a,"b"')}


def test_erasing_a_period_keeps_both_sides_of_it(run, path):
    run("erase", path, "--since", "2025-06-10 12:30", "--until", "2025-06-10 14:10")
    expected = [("1", "12:00", "12:30"), ("1", "14:10", "15:00"), ("3", "16:00", "16:01")]
    assert seen(run, path) == expected
    with watching(memory_file=path) as agent:
        assert agent.query(SITTING_S).value == 81 * 60


def test_erasing_a_person_leaves_no_trace_even_while_an_agent_runs(run, path):
    now_s = NOON + 5 * HOUR_S
    with watching(memory_file=path) as agent:
        agent.add_watch("up", "moving()", "Annabel")
        agent.observe_motion(sitting(6, now_s), "1")
        agent.update(now_s + 10)
        run("erase", path, "--person", "Annabel")
        assert b"Annabel" not in on_disk(path)
        play(agent, (standing(6, now_s + 600), "bo"), every_s=3)
        for who in ("Annabel", "1"):
            with pytest.raises(HisError, match="haven't seen"):
                agent.query(SAT, person_id=who)
    assert b"Annabel" not in on_disk(path)
    assert [row[0] for row in seen(run, path)] == ["2", "bo"]


def test_an_agent_does_not_bring_back_what_was_erased_of_someone_in_view(run, tmp_path):
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(10, NOON))
        agent.name_person("", "Annabel")
        run("erase", tmp_path / "m", "--everything")
        agent.observe_motion(sitting(5, NOON + 10))
    assert b"Annabel" not in on_disk(tmp_path / "m")
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query('when(doing("sit"))').value > NOON + 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "or else --everything"),
        (["--everything", "--person", "2"], "or else --everything"),
        (["--person", ""], "there is no ''"),
        (["--person", "Ann"], "there is 'Annabel', '2'"),
        (["--since", ""], "is no time"),
        (["--since", "30"], "is no time"),
        (["--until", "01/02/2026"], "is no time"),
        (["--since", "2025-07-01", "--until", "2025-06-01"], "must be before"),
    ],
)
def test_a_doubtful_erase_is_refused_and_erases_nothing(capsys, run, path, flags, cause):
    assert main(["memory", "erase", str(path), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert len(seen(run, path)) == 3


def test_an_export_never_overwrites_the_memory(run, path):
    assert main(["memory", "export", str(path), "--out", str(path)]) == 2
    assert len(seen(run, path)) == 3


def test_a_missing_file_is_not_created(capsys, tmp_path):
    assert main(["memory", "list", str(tmp_path / "home/m")]) == 2
    assert "there is no memory file" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
