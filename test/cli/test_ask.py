import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from homes import ids, person, room

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.cli.main import main
from his_gpt_core.formats.motion.motion_file import write_motion
from his_gpt_core.formats.scenes.scene_file import write_scene
from his_gpt_core.world.motion import Motion


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    write_scene(room(), folder / "scene.ply")
    write_motion(person(), folder / "motion.npz")
    return folder


def ask(folder, *arguments):
    return main(
        [
            "ask",
            "--scene",
            str(folder / "scene.ply"),
            "--motion",
            str(folder / "motion.npz"),
            "--mode",
            "facts",
            *arguments,
        ]
    )


def answer(folder, text):
    (folder / "questions.jsonl").write_bytes(text.encode())
    return main(
        [
            "answer",
            str(folder / "questions.jsonl"),
            "--out",
            str(folder / "answers.jsonl"),
            "--mode",
            "facts",
        ]
    )


def row(**fields):
    return json.dumps(
        {
            "id": "a",
            "scene": "scene.ply",
            "motion": "motion.npz",
            "question": "Where is he?",
            **fields,
        }
    )


def test_nothing_after_the_end_is_seen(folder, capsys):
    assert ask(folder, "--end", "4", "--json", "Where is he?") == 0
    assert json.loads(capsys.readouterr().out)["object_ids"] == ids("refrigerator")


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["--start", "99", "Where?"], "runs from 0 to 14 s"), ([" "], "empty")]
)
def test_a_refusal_is_one_line_with_status_two(folder, capsys, arguments, cause):
    assert ask(folder, *arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_query_runs_on_files(folder, capsys):
    assert ask(folder, "--json", "--query", 'duration(doing("sit"))') == 0
    answer = json.loads(capsys.readouterr().out)
    assert 1 < answer["value"] < 14
    rest = [answer[key] for key in ("query", "unit", "observed", "understood", "reason")]
    assert rest == ['duration(doing("sit"))', "s", 1, True, ""]


def ask_memory(folder, path, *arguments):
    return main(["ask", "--scene", str(folder / "scene.ply"), "--memory", str(path), *arguments])


def test_a_memory_file_is_asked_about_and_not_changed_in_use_or_not(folder, tmp_path, capsys):
    path, motion = tmp_path / "a memory?.sqlite", person()

    def is_remembered_and_unchanged():
        before = path.read_bytes(), sorted(tmp_path.iterdir())
        assert ask_memory(folder, path, "--query", 'watch(doing("fall"))') == 0
        assert ask_memory(folder, path, "--json", "--query", 'ever(doing("walk"), last(900))') == 0
        assert (path.read_bytes(), sorted(tmp_path.iterdir())) == before
        return json.loads(capsys.readouterr().out.splitlines()[-1])["value"]

    with Agent(AgentConfig(mode="facts", memory_file=path)) as agent:
        agent.observe_scene(room())
        agent.observe_motion(Motion(motion.joints, motion.times + time.time() - 600))
        assert is_remembered_and_unchanged() is True
    assert is_remembered_and_unchanged() is True
    with Agent(AgentConfig(mode="facts", memory_file=path)) as agent:
        assert agent.watches() == []


def test_what_is_no_memory_file_is_refused_by_its_own_path(folder, tmp_path, capsys):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name TEXT)")
    for path in (tmp_path / "missing", tmp_path / "other.db", folder / "motion.npz", tmp_path):
        assert ask_memory(folder, path, "--query", "who()") == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert str(path) in line
    assert [path.name for path in tmp_path.iterdir()] == ["other.db"]
    assert ask(folder, "--memory", "any", "Where is he?") == 2
    assert "no --motion" in capsys.readouterr().err


def test_a_file_saved_on_windows_is_answered_and_one_bad_question_loses_no_other(folder, capsys):
    assert answer(folder, f"\ufeff{row(motion='gone.npz')}\r\n\r\n{row(id=7)}\r\n") == 2
    refused, answered = map(json.loads, (folder / "answers.jsonl").read_text().splitlines())
    assert "gone.npz" in refused["error"]
    assert refused.keys() - answered.keys() == {"error"} and refused["value"] is None
    assert (answered["id"], answered["answer"]) == (7, "He is on the sofa, in the living room.")
    assert "1 of 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (row(end="soon"), "'end' must be a number"),
        (f"{row()}\n{row()}", "line 2"),
        ("", "no questions"),
    ],
)
def test_a_faulty_question_file_names_the_cause(folder, capsys, text, cause):
    assert answer(folder, text) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_help_and_facts_load_no_language_model(folder):
    files = ["--scene", str(folder / "scene.ply"), "--motion", str(folder / "motion.npz")]
    program = f"""
import sys
from his_gpt_core.cli.main import main
main(["--help"])
assert "torch" not in sys.modules
assert not main(["ask", *{files!r}, "--mode", "facts", "Why is the sky blue?"])
assert not [name for name in sys.modules if "modeling_llama" in name]
assert not [name for name in sys.modules if name.endswith("model.his_gpt")]
print("none was loaded")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "none was loaded" in result.stdout, result.stderr


@pytest.mark.slow
def test_the_real_benchmark(shared, tmp_path):
    bench, out = shared / "bench", tmp_path / "answers.jsonl"
    assert (
        main(["answer", str(bench / "questions.jsonl"), "--out", str(out), "--mode", "facts"]) == 0
    )
    report = subprocess.check_output(
        [sys.executable, "-B", bench / "score.py", bench / "key.jsonl", out], text=True
    )
    *tasks, average = report.splitlines()
    assert float(average) >= 95
    assert min(float(line.split()[1]) for line in tasks) >= 80
