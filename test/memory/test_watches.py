import numpy as np
import pytest
from memory.care_home import (
    LANDS_S,
    NOON,
    changed_room,
    demo,
    falling,
    paris,
    play,
    sitting,
    standing,
    store_sitting,
    watching,
)
from pytest import approx

from his_gpt_core import ErrorCode, HisError, Motion, Watch

pytestmark = pytest.mark.slow

EXAMPLES = {
    "floor": 'lasting(on(objects("floor")), 60)',
    "still": "lasting(not moving(), 7200)",
    "bed": 'ends(on(objects("bed"))) and hours("22:00", "07:00", "every")',
    "kitchen": 'starts(inside(area("kitchen")))',
}
BEDROOM = changed_room(label=lambda item: "bed" if item.label == "sofa" else item.label)
TWO_HOURS_S = 7200


def alarms(events):
    fired = [event for event in events if event.kind == "watch"]
    return [(event.watch, event.person_id, event.time_s) for event in fired]


def guarding(name, person="", **config):
    agent = watching(BEDROOM, **config)
    agent.add_watch(name, EXAMPLES[name], person)
    return agent


@pytest.mark.parametrize("source", ["api", "yaml"])
def test_a_minute_on_the_floor_fires_once_after_a_restart_for_the_one_who_fell(tmp_path, source):
    config = {"memory_file": tmp_path / "m"}
    if source == "yaml":
        config["watch_file"] = tmp_path / "watches.yaml"
        config["watch_file"].write_text(f"- name: floor\n  condition: {EXAMPLES['floor']}\n")
    else:
        guarding("floor", **config).close()
    with watching(**config) as agent:
        bystander = standing(2, NOON + 62, (0, -2, 0))
        events = play(agent, (falling(72, NOON), "ann"), (bystander, "bo"), every_s=4)
        assert agent.problems() == []
    assert alarms(events) == [("floor", "ann", approx(NOON + LANDS_S + 60, abs=0.7))]


def test_time_out_of_view_is_not_time_on_the_floor():
    agent = guarding("floor")
    events = play(agent, (falling(8), ""), every_s=4)
    events += agent.update(70)[1]
    events += play(agent, (falling(8, 100).between(104, None), ""), every_s=2)
    assert alarms(events) == []


@pytest.mark.parametrize(("away_s", "fires"), [(0, True), (600, False)])
def test_two_hours_without_movement_count_only_while_seen(tmp_path, away_s, fires):
    store_sitting(tmp_path / "m", 1, "Anna", NOON, NOON + 3600)
    store_sitting(tmp_path / "m", 1, "Anna", NOON + 3600 + away_s, NOON + TWO_HOURS_S - 5)
    with guarding("still", "Anna", memory_file=tmp_path / "m") as agent:
        events = play(agent, (sitting(12, NOON + TWO_HOURS_S - 4), "1"), every_s=2)
    assert alarms(events) == [("still", "1", approx(NOON + TWO_HOURS_S, abs=0.1))] * fires


@pytest.mark.parametrize(("time", "fires"), [("03:00", True), ("23:30", True), ("15:00", False)])
def test_leaving_the_bed_fires_at_night(time, fires):
    start_s = paris(f"2025-06-10 {time}")
    events = play(guarding("bed"), (demo(start_s, 7, backwards=True), "ann"))
    assert alarms(events) == [("bed", "ann", approx(start_s + 2.8, abs=0.5))] * fires


def test_to_be_lost_from_view_in_bed_is_not_to_leave_it():
    agent = guarding("bed")
    night_s = paris("2025-06-10 03:00")
    events = play(agent, (sitting(4, night_s), ""), every_s=2)
    events += agent.update(night_s + 10)[1]
    events += play(agent, (sitting(4, night_s + 60), ""), every_s=2)
    assert alarms(events) == []


@pytest.mark.parametrize(("whose", "fires"), [("", True), ("ann", True), ("bo", False)])
def test_entering_the_kitchen_fires_once_for_the_one_who_is_watched(whose, fires):
    walk = demo(0, 5, 9.6, backwards=True)
    to_and_fro = np.concatenate([walk.joints, walk.joints[::-1], walk.joints])
    bodies = [(Motion.at_rate(to_and_fro, 5), "ann"), (standing(2, shift=(-2, 0, 0)), "bo")]
    events = play(guarding("kitchen", whose), *bodies, every_s=2)
    assert alarms(events) == [("kitchen", "ann", approx(2.4, abs=0.5))] * fires


def test_a_watch_fires_again_on_a_new_occasion_but_not_for_a_name_or_a_stray_stamp():
    agent = watching()
    agent.add_watch("sits", 'doing("sit")')
    events = play(agent, (sitting(4), ""), every_s=2)
    agent.name_person("", "Anna")
    agent.add_watch("sits", 'doing("sit")')
    events += play(agent, (sitting(4, 30), ""), every_s=2)
    assert len(alarms(events)) == 1
    events += play(agent, (sitting(0.2, 1e6), ""))
    events += play(agent, (sitting(4, 34), ""), every_s=2)
    assert len(alarms(events)) == 1
    assert alarms(play(agent, (sitting(4, 3000), ""), every_s=2)) == [("sits", "", approx(3000))]


@pytest.mark.parametrize(
    ("condition", "whose", "cause"),
    [
        (EXAMPLES["bed"], "", "no such object"),
        ('inside(area("garage"))', "", "no such object"),
        ('doing("sit")', "Ana", "nobody who has been seen is called 'Ana'"),
        ('doing("sit") and day("2025-02-30")', "", "there is no date"),
    ],
)
def test_a_watch_that_cannot_fire_is_a_problem(condition, whose, cause):
    agent = watching()
    agent.add_watch("blind", condition, whose)
    assert alarms(play(agent, (sitting(3, NOON), ""), every_s=2)) == []
    (problem,) = agent.problems()
    assert problem.startswith(f"the watch 'blind' cannot fire: {cause}")


def test_watches_are_replaced_and_removed_for_good_and_the_yaml_file_stays_in_charge(tmp_path):
    (tmp_path / "w.yaml").write_text("- {name: listed, condition: moving()}")
    with guarding("floor", memory_file=tmp_path / "m", watch_file=tmp_path / "w.yaml") as agent:
        agent.add_watch("kept", "moving()")
        agent.add_watch("kept", "in_view()", "Anna")
        agent.remove_watch("floor")
        with pytest.raises(HisError, match="there are: 'listed', 'kept'"):
            agent.remove_watch("floor")
        with pytest.raises(HisError, match="takes a state"):
            agent.add_watch("kept", "where()")
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.watches() == [Watch("kept", "in_view()", "Anna")]


_ENTRY = "- name: Zoë\n  condition: moving()\n  person: 007\n"


@pytest.mark.parametrize(
    "content",
    [
        _ENTRY.encode("utf-8-sig"),
        _ENTRY.replace("ë", "e\N{COMBINING DIAERESIS}").encode(),
        _ENTRY.replace("\n", "\r\n").encode("utf-16"),
        f"---\n# Watches\n{_ENTRY.replace('name', 'Name')}---\n".encode(),
    ],
)
def test_a_watch_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "w.yaml").write_bytes(content)
    assert watching(watch_file=tmp_path / "w.yaml").watches() == [Watch("Zoë", "moving()", "007")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (_ENTRY + "  name: b\n  condition: moving()\n", "line 1: give a list"),
        (_ENTRY + _ENTRY, "line 4: two watches are called"),
        (_ENTRY.replace("person", "persn"), "'persn'"),
        (_ENTRY.replace("007", "[a, b]"), "as text"),
        (_ENTRY.replace("moving", "movin"), "line 1: .*movin"),
        (_ENTRY.replace("  ", "\t"), "line 2"),
    ],
)
def test_a_bad_watch_file_is_refused_in_one_line(tmp_path, text, cause):
    (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(HisError, match=cause) as refusal:
        watching(watch_file=tmp_path / "w.yaml")
    assert refusal.value.code == ErrorCode.BAD_FILE
    assert "\n" not in str(refusal.value)
