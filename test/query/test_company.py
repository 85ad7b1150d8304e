"""In the scenario `fall`, Anna sits for 25 s, and falls in the living room at 10:30:50. Ben is in
the kitchen throughout, and sits there from 10:32:14."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from query.timelines import context_of, seen_steps, states, value_of

from his_gpt_core.evaluation.everyday.scenarios import agent_after, scenario_named

ANNA, BEN = 'person("Anna")', 'person("Ben")'
ANNAS_ID, BENS_ID = "1", "2"
SIT, FALL, KETTLE = 'doing("sit")', 'doing("fall")', 'objects("kettle")'


@pytest.fixture(scope="module")
def ask():
    scenario = scenario_named("fall")
    with agent_after(scenario) as agent:
        yield lambda query: agent.query(query, now_s=scenario.now_s)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "value", "words"),
    [
        (f"distance({ANNA}, {BEN})", pytest.approx(2.5, abs=0.1), "Anna and Ben are about 2.5 m"),
        (f"distance({ANNA}, {ANNA})", None, "nobody else"),
        (f'pick({BEN} or {ANNA}, "nearest", objects("sofa"))', [ANNAS_ID], "Anna: "),
        ('pick(who(), "farthest", objects("sofa"))', [BENS_ID], "Ben: "),
        (f'rank(who(), {SIT}, "first")', [ANNAS_ID], "Anna: "),
        (f'rank({ANNA} or {BEN}, {SIT}, "longest")', [BENS_ID], "46 seconds"),
        ('rank(who(), doing("crawl"), "oftenest")', None, "haven't seen"),
        (f"about({BEN}, ever({SIT}, by({ANNA}, during({FALL}))))", False, "Ben was standing"),
        (f"about({BEN}, ever({SIT}, by({ANNA}, after({FALL}))))", True, "Ben sat down"),
        (f"about({BEN}, ever({SIT}, by({ANNA}, before({FALL}))))", False, "before Anna fell"),
        (f"about({ANNA}, ever({SIT}, by({BEN}, after({FALL}))))", None, "haven't seen Ben falling"),
        (f'about({ANNA}, always(doing("lie"), after({FALL})))', True, "all the time"),
        (f"about({BEN}, times(starts(in_view())))", 1, "came into view"),
        ("now(together())", False, "in the kitchen"),
        (f"about({ANNA}, ever(together({BEN})))", False, "Anna with Ben"),
        (f"exists(but(who(ever(touching({KETTLE}))), {BEN}))", False, "nobody else"),
        (f"but(who(ever(touching({KETTLE}))), {ANNA})", [BENS_ID], "Ben touched the kettle"),
        (
            f'about({BEN}, parts(touching(objects("fridge")), so_far()))',
            ["left hand"],
            "Ben's left",
        ),
        (f'about({ANNA}, compare(duration(in_view()), "more", 600))', False, "3 minutes"),
    ],
)
def test_two_people(ask, query, value, words):
    answer = ask(query)
    assert answer.value == value
    assert words in answer.text


two_people = st.lists(st.lists(seen_steps, min_size=5, max_size=5), min_size=2, max_size=2)


@given(two_people, states)
def test_who_did_something_longest(people, state):
    text, truth_in = state
    truths = [list(map(truth_in, steps)) for steps in people]
    if None in truths[0] + truths[1]:
        return
    first, second = (each.count(True) for each in truths)
    wanted = None if first == second else [f"p{int(second > first)}"]
    assert value_of(context_of(*people), f'rank(who(), {text}, "longest")') == wanted


@given(two_people)
def test_a_time_that_someone_else_sets(people):
    both = [one.drinks and other.posture == "walk" for one, other in zip(*people, strict=True)]
    has_walked = any(step.posture == "walk" for step in people[1])
    found = value_of(
        context_of(*people), 'ever(doing("drink"), by(person("P1"), during(doing("walk"))))'
    )
    assert found == (any(both) if has_walked else None)
