import json
import subprocess
import sys

import pytest
from homes import ids, person, room

from his_gpt_core.cli.main import main
from his_gpt_core.formats.motion.motion_file import write_motion
from his_gpt_core.formats.scenes.scene_file import write_scene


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


def test_a_file_saved_on_windows_is_answered_and_one_bad_question_loses_no_other(folder, capsys):
    assert answer(folder, f"\ufeff{row(motion='gone.npz')}\r\n\r\n{row(id=7)}\r\n") == 2
    refused, answered = map(json.loads, (folder / "answers.jsonl").read_text().splitlines())
    assert "gone.npz" in refused["error"]
    assert (answered["id"], answered["answer"]) == (7, "He is on the sofa.")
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
