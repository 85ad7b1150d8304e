import json

import pytest
from homes import SEATED_S, agent_at
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from his_gpt_core import ErrorCode, HisError
from his_gpt_core.query.language import ANSWERABLE, QUESTION, type_fits
from his_gpt_core.query.notation import read_query, to_json
from his_gpt_core.query.operators import LANGUAGE

SAMPLE_WORDS = {
    "name": ["sofa", "chair", "floor", "piano", "kitchen", "it's {odd}"],
    "time": ["00:00", "15:30"],
    "day": ["today", "monday", "every", "last week", "2 days ago", "05-17"],
}


@st.composite
def queries(draw, wanted=QUESTION, depth=3):
    """Any well-formed query, drawn from the operators' declarations alone."""

    def is_shallow(operator):
        needed = [each for each in operator.parameters if not (each.is_optional or each.words)]
        return all(each.type in ("amount", "number") for each in needed)

    fitting = [
        each
        for each in LANGUAGE.operators
        if type_fits(each.result, wanted) or (each.result == QUESTION and wanted in ANSWERABLE)
    ]
    if depth <= 0:
        fitting = [each for each in fitting if is_shallow(each) or each.name == "now"]
    operator = draw(st.sampled_from(fitting))
    arguments = {}
    for parameter in operator.parameters:
        if parameter.is_optional and (depth <= 0 or draw(st.booleans())):
            continue
        if parameter.words:
            argument = st.sampled_from(parameter.words.choices or SAMPLE_WORDS[parameter.type])
        elif parameter.type == "amount":
            argument = st.sampled_from([0.0, 2.0, 5.5, 3600.0, 1e9])
        else:
            passes_through = operator.result == QUESTION and parameter.type == QUESTION
            argument = queries(wanted if passes_through else parameter.type, depth - 1)
        arguments[parameter.name] = draw(argument)
    return LANGUAGE.make(operator.name, **arguments)


plenty = settings(max_examples=400, suppress_health_check=list(HealthCheck))


@settings(plenty, max_examples=100)
@given(queries())
def test_text_and_json_read_back_as_the_same_query(query):
    for source in (str(query), to_json(query), json.dumps(to_json(query))):
        assert to_json(read_query(LANGUAGE, source)) == to_json(query)


@pytest.fixture(scope="module")
def agent():
    return agent_at(SEATED_S)


@pytest.mark.slow
@plenty
@given(query=queries(), now_s=st.sampled_from([SEATED_S, 1000.0]))
def test_every_well_formed_query_runs_and_is_told_in_a_sentence(agent, query, now_s):
    try:
        answer = agent.query(str(query), now_s=now_s)
    except HisError as refusal:
        assert refusal.code == ErrorCode.NO_ROBOT_POSE or "units differ" in str(refusal)
        return
    finally:
        for watch in agent.watches():
            agent.remove_watch(watch.name)
    assert not answer.text[0].islower()
    assert answer.text[-1] in ".?"
    assert not [flaw for flaw in ("None ", "  ", " ,", "..", ";.", ":.") if flaw in answer.text]
    assert answer.value is None or not answer.reason
    assert 0 <= answer.observed <= 1
    json.dumps(answer.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot read"),
        ("is she sitting?", "cannot read"),
        ("now(doing(sit))", "'sit' is no text in quotes"),
        ('now(doing("fly"))', "activity is one of stand, walk"),
        ('now(objects("sofa"))', r"now\(state\) cannot take \(objects\)"),
        ("teleport()", "unknown operator 'teleport'; choose from about"),
        ('doing("sit")', r"ask now\(doing"),
        ('__import__("os").system("true")', "is no text in quotes, number or operator call"),
        ("ever(moving(), last(-5))", "is no text in quotes"),
        ("ever(moving(), last(1e999))", "cannot take"),
        ('ever(moving(), hours("25:00"))', "cannot take"),
        ('{"activity": "sit"}', "has no 'op'"),
        ("not " * 900 + "now(moving())", "cannot read|may have"),
        ("x" * 5000, "may have 4000 characters"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(agent, text, cause):
    with pytest.raises(HisError, match=cause):
        agent.query(text)
