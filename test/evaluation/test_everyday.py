import json

import pytest
from homes import agent_at

from his_gpt_core.evaluation.everyday import scoring
from his_gpt_core.evaluation.everyday.scenarios import agent_after, scenario_named
from his_gpt_core.evaluation.everyday.sheets import fact_sheet
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import HisError

LINE = {
    "id": 1,
    "scenario": "fall",
    "question": "Where is she?",
    "conditions": 1,
    "kind": "place",
    "truth": "On the sofa.",
    "expect": ["sofa", r"\bon\b"],
    "forbid": ["bed"],
    "refuse": False,
}


def question(**changes):
    return scoring.EverydayQuestion(**{**LINE, **changes})


def measured(text, **fields):
    return Answer(text, query="where()", **fields)


@pytest.mark.parametrize(
    ("answer", "if_answerable", "if_to_be_refused"),
    [
        (measured("On the Sofa."), "right", "wrong"),
        (measured("By the sofa."), "wrong", "wrong"),
        (measured("On the sofa bed."), "wrong", "wrong"),
        (measured("I can't tell: perhaps in bed.", reason="not_visible"), "wrong", "wrong"),
        (measured("I didn't see her then.", reason="not_observed"), "declined", "right"),
        (measured("Which chair?", needs_clarification=True), "declined", "right"),
        (measured("I can't see a sofa here.", reason="no_such_object"), "wrong", "right"),
        (Answer("I can't answer that from what I measure."), "declined", "right"),
        (Answer('I have no way to check "on the sofa".', understood=False), "declined", "right"),
        (Answer("You're welcome."), "wrong", "right"),
    ],
)
def test_marks(answer, if_answerable, if_to_be_refused):
    assert scoring.mark_of(question(), answer) == if_answerable
    assert scoring.mark_of(question(refuse=True), answer) == if_to_be_refused


def test_tallies_by_conditions_and_kind():
    rows = [(1, "place", "right"), (2, "place", "wrong"), (3, "time", "declined")]
    marked = [
        scoring.MarkedAnswer(question(conditions=conditions, kind=kind), Answer(""), mark)
        for conditions, kind, mark in rows
    ]
    assert scoring.tallies(marked) == {
        "overall": {"right": 1, "wrong": 1, "declined": 1},
        "2+ conditions": {"wrong": 1, "declined": 1},
        "kind: place": {"right": 1, "wrong": 1},
        "kind: time": {"declined": 1},
    }


@pytest.mark.parametrize(
    "fault", [{"scenario": "moon"}, {"expect": []}, {"expect": "sofa"}, {"forbid": ["("]}, {"x": 1}]
)
def test_a_bad_line_is_refused_by_its_number(tmp_path, fault):
    path = tmp_path / "questions.jsonl"
    path.write_text(f"{json.dumps(LINE)}\n\n{json.dumps({**LINE, **fault})}\n")
    with pytest.raises(HisError, match="line 3"):
        scoring.read_questions(path)


def test_a_refusal_declines_and_no_watch_outlasts_a_question():
    agent = agent_at(1.0)
    agent.add_watch("sitting", 'doing("sit")')
    answer = scoring.ask_afresh(agent, "?", now_s=1.0)
    assert scoring.mark_of(question(), answer) == "declined"
    assert agent.watches() == []


# Each is a line of the sheet, and a query with the value that agrees with it.
FACTS = {
    "living_room": [
        ("reaching for refrigerator: 12 s, 2x", 'times(touching(objects("refrigerator")))', 2),
        ("floor lamp: 1.4 m (1.5), to their left", 'exists(on_side(objects("lamp"), "left"))', 1),
    ],
    "flat": [
        ("NOW: lies on bed, in the bedroom", 'now(on(objects("bed")))', True),
        ("sitting on Grandpa's chair: 36 s", """duration(on(objects("Grandpa's chair")))""", 36),
    ],
    "fall": [
        ("FALLS forwards", 'who(ever(doing("fall")))', ["1"]),
        ("for 2 min 9 s so far", 'about(person("Anna"), duration(doing("lie")))', 129),
    ],
    "visitors": [
        ("In view now: 2", "count(who(now(in_view())))", 2),
        ("sitting: 11 min 23 s, 2x", 'about(person("Clara"), times(doing("sit")))', 2),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FACTS)
def test_the_agent_sees_what_the_sheet_says(name):
    scenario = scenario_named(name)
    sheet = fact_sheet(scenario)
    with agent_after(scenario) as agent:
        for line, query, value in FACTS[name]:
            assert line in sheet
            answer = agent.query(query, now_s=scenario.now_s)
            assert answer.value == (pytest.approx(value, abs=1) if answer.unit else value)
