import pytest
from homes import room
from memory.care_home import FELL

from his_gpt_core.speed.memory import live_through
from his_gpt_core.speed.week import Week


@pytest.mark.slow
def test_a_week_of_three_people_is_answered_right_about_every_day(tmp_path):
    week = Week(room())
    *_, agent = live_through(week, tmp_path / "m", pose_minutes_each=1, names=["Anna"])
    with agent:
        verdicts = dict(week.verdicts(agent))
        assert len(verdicts) == 3 * 7 * 6
        assert [query for query, is_right in verdicts.items() if not is_right] == []
        assert agent.query(f"who({FELL})").value == ["0"]
    assert (tmp_path / "m").stat().st_size < 50e6
