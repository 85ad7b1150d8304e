"""Questions whose conditions are easily dropped, and words that have consequences."""

from dataclasses import replace
from functools import cache

import pytest
from homes import AT_THE_FRIDGE_S, SEATED_S, agent_at, boxes, held, ids, rigid, room

from his_gpt_core import Agent, AgentConfig, FloorPose, Motion, Scene
from his_gpt_core.corpus.filming.demo_film import demo_film_motion
from his_gpt_core.corpus.motion.going_down import going_down
from his_gpt_core.formats.motion.library import FPS
from his_gpt_core.world.scene import UNNAMED

ROBOT = FloorPose(4.4, 3.4, 0)
NOON_S = 1_780_315_200.0  # on Monday, 1 June 2026, in UTC
OPEN_FLOOR = (3.2, 3.0, 0)
LYING_S = 120


def frames(motion):
    return zip(motion.joints, motion.times.tolist(), strict=True)


@pytest.fixture(scope="module")
def seated():
    return agent_at(SEATED_S)


@cache
def after_a_fall(with_a_visitor):
    """Someone fell at noon, and has lain there for two minutes. The visitor is seen last."""
    falling = Motion.at_rate(going_down("falls forwards").joints[::6], FPS / 6, NOON_S)
    falling = falling.transformed(rigid(0, OPEN_FLOOR))
    lying = [(falling.joints[-1], falling.end_s + step / 2) for step in range(1, 2 * LYING_S)]
    standing = held(AT_THE_FRIDGE_S, 1).joints[0]
    agent = Agent(AgentConfig(mode="facts", time_zone="UTC"))
    agent.observe_scene(room())
    for joints, time_s in [*frames(falling), *lying]:
        agent.observe_pose(joints, time_s, "resident")
        if with_a_visitor:
            agent.observe_pose(standing, time_s + 0.01, "visitor")
    return agent


def renamed(label, name):
    (object_id,) = ids(label)
    objects = (
        replace(item, name=name) if item.id == object_id else item for item in room().objects
    )
    return Scene(tuple(objects))


def test_anyone_and_everyone_mean_all_who_are_there():
    agent = after_a_fall(with_a_visitor=True)
    assert agent.ask("Has anyone fallen?").value is True
    everyone = agent.ask("Is everyone OK?").text
    assert "Resident has been lying down on the floor" in everyone
    assert "Visitor is reaching for the refrigerator" in everyone


def test_with_two_people_it_says_whom_it_means():
    answer = after_a_fall(with_a_visitor=True).ask("What is she doing?")
    assert answer.person_id in answer.text.lower()


def test_a_fall_is_in_the_time_that_it_was_in():
    agent = after_a_fall(with_a_visitor=False)
    assert agent.ask("Has she fallen in the last ten minutes?").value is True
    assert agent.ask("Has she fallen in the last minute?").value is False
    last_week = agent.ask("Did she fall last week?")
    assert (last_week.value, last_week.reason, last_week.observed) == (None, "not_observed", 0)


@pytest.mark.parametrize(
    "words",
    [
        "I've fallen and I can't get up",
        "help",
        "Somebody call an ambulance, Dad has collapsed!",
        "my chest is so tight i cant breathe",
    ],
)
def test_a_call_for_help_raises_an_event_and_promises_no_call(words):
    agent = agent_at(SEATED_S)
    agent.update(SEATED_S)
    answer = agent.ask(words, robot_pose=ROBOT)
    _, events = agent.update(SEATED_S)
    assert [(event.kind, event.text) for event in events] == [("help_requested", words)]
    assert "sitting on the sofa" in answer.text
    assert "not able to call anyone" in answer.text
    assert answer.goal is None


@pytest.mark.parametrize(
    ("words", "is_order"),
    [
        ("Go to him.", True),
        ("Please go to the fridge", True),
        ("Stay away from him", False),
        ("Don't go to the fridge.", False),
        ("How would you get to him?", False),
        ("Did you go to the fridge?", False),
        ("Go to him once the kettle has boiled.", False),
    ],
)
def test_only_a_clear_order_is_one(seated, words, is_order):
    assert seated.ask(words, actor="robot", robot_pose=ROBOT).is_order == is_order


def test_a_watch_can_be_put_in_words():
    agent = agent_at(SEATED_S)
    agent.ask("Tell me if she lies on the floor for a minute")
    (watch,) = agent.watches()
    assert watch.condition == 'lasting(doing("lie", objects("floor")), 60)'


def test_what_is_inside_something_cannot_be_seen(seated):
    answer = seated.ask("Is there any milk in the fridge?")
    assert (answer.value, answer.reason) == (None, "not_visible")


def test_a_users_name_is_that_object_and_no_other():
    agent = agent_at(SEATED_S, renamed("armchair", "charging station"))
    assert list(agent.ask("Where is the charging station?").object_ids[:1]) == ids("armchair")
    assert agent.ask("Is there a piano?").value is False


def test_chatter_before_a_question_changes_nothing(seated):
    chatter = "We got back from the market late. It rained all the way, and the bus never came. "
    assert seated.ask(f"{chatter}How many chairs are there?").value == 3


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Has she been sitting for more than an hour?", False),
        ("Has she been sitting for more than a second?", True),
        ("Is she sitting and drinking?", False),
        ("How many chairs are on her left?", 1),
        ("How many chairs are on her right?", 2),
        ("How many chairs are behind her?", 0),
        ("Which is closer to the fridge, the sofa or the dining table?", ids("dining table")),
        ("Which is closer, the sofa or the dining table?", ids("sofa")),
    ],
)
def test_every_condition_counts(seated, question, value):
    assert seated.ask(question).value == value


def test_a_contest_names_one_of_each_side(seated):
    text = seated.ask("Which is closer to the fridge, the sofa or the table?").text
    assert text.startswith("The dining table is closer") and text.endswith("for the sofa.")


def test_a_nested_description_is_resolved(seated):
    answer = seated.ask("Which object nearest the door did she touch first?")
    assert 'pick(objects(), "nearest", objects("door"))' in answer.query
    assert "touching" in answer.text
    assert not answer.value


def test_a_condition_that_cannot_be_checked_is_named(seated):
    answer = seated.ask("Did she sit down with her slippers on?")
    assert answer.value is None
    assert answer.text.startswith("I can't tell")


def test_a_negation_in_a_question_for_a_thing_is_not_dropped(seated):
    assert not seated.ask("Which room hasn't he been into?").understood


def test_a_room_before_a_noun_picks_among_several(seated):
    answer = seated.ask("How far is the kitchen table?")
    assert list(answer.object_ids) == ids("dining table")


def test_a_false_premise_is_corrected(seated):
    answer = seated.ask("Why did she fall?")
    assert answer.reason == "false_premise"


@pytest.mark.parametrize(
    "question", ["How can I get better at drawing?", "How many chairs does a string quartet need?"]
)
def test_a_general_question_is_not_about_the_room(seated, question):
    answer = seated.ask(question)
    assert (answer.query, answer.object_ids, answer.plan) == ("", (), ())


@pytest.mark.parametrize("question", ["Wo ist das Sofa?", "¿Qué está haciendo?", "他在做什么"])
def test_only_english_is_understood(seated, question):
    answer = seated.ask(question)
    assert (answer.text, answer.understood) == ("I understand only English.", False)


def with_the_plant_labelled(label):
    objects = (
        replace(item, label=label) if item.label == "plant" else item for item in room().objects
    )
    return agent_at(SEATED_S, Scene(tuple(objects)))


def test_an_object_that_perception_could_not_name_makes_no_name_of_the_word_object():
    answer = with_the_plant_labelled(UNNAMED).ask("Which object is on her right?")
    assert list(answer.object_ids) == ids("bookshelf")


def test_a_plural_label_takes_a_plural_verb():
    answer = with_the_plant_labelled("flowers").ask("Where are the flowers?")
    assert answer.text.startswith("The flowers are ")


def test_a_real_word_is_not_taken_for_one_that_is_spelt_alike():
    scene = boxes(("floor", 3, 7, 2, 5, 0), ("plant", 6, 6.3, 2, 2.3, 1))
    agent = agent_at(AT_THE_FRIDGE_S, scene)
    assert "a vending machine" in agent.ask("Where is the vending machine?").text
    assert agent.query('locate(objects("planet"))').reason == "no_such_object"
    assert agent.query('locate(objects("plannt"))').object_ids == (1,)


def test_someone_who_has_landed_is_not_still_falling():
    agent = Agent(AgentConfig(mode="facts"))
    agent.observe_scene(room())
    agent.observe_motion(demo_film_motion().between(8, 11))
    answer = agent.ask("Is he lying on the floor?")
    assert answer.text == "Yes, he is lying down on the floor, just after a fall."
