import pytest

from his_gpt_core.answering.parsing.time_words import read_amount, read_period


@pytest.mark.parametrize(
    ("words", "query"),
    [
        ("this morning", 'hours("00:00", "12:00", "today")'),
        ("last night", 'hours("22:00", "07:00", "yesterday")'),
        ("at 2 am last night", 'hours("02:00", "today")'),
        ("at 3 P.M.", 'hours("15:00")'),
        ("at half past three", 'hours("15:30")'),
        ("at quarter to nine this evening", 'hours("20:45", "today")'),
        ("between 2 and 4 yesterday", 'hours("14:00", "16:00", "yesterday")'),
        ("between 11 and 1", 'hours("11:00", "13:00")'),
        ("between midnight and six", 'hours("00:00", "06:00")'),
        ("between noon and six", 'hours("12:00", "18:00")'),
        ("from 10 pm to 6 am", 'hours("22:00", "06:00")'),
        ("after 11 pm", 'hours("23:00", "07:00")'),
        ("since 8", 'after(hours("08:00"))'),
        ("since Monday", 'after(day("monday"))'),
        ("before ten last night", 'hours("18:00", "22:00", "yesterday")'),
        ("between breakfast and lunch", 'hours("09:00", "12:00")'),
        ("all day yesterday", 'day("yesterday")'),
        ("in the middle of the night", 'hours("22:00", "07:00")'),
        ("earlier than 11:30", 'hours("00:00", "11:30")'),
        ("when you first saw her", "into(0)"),
        ("between 9 and 12 this morning", 'hours("09:00", "12:00", "today")'),
        ("between 12 and 6 this morning", 'hours("00:00", "06:00", "today")'),
        ("before lunch", 'hours("00:00", "12:00")'),
        ("in the last ten minutes", "last(600)"),
        ("over the past half hour", "last(1800)"),
        ("an hour and a half ago", "ago(5400)"),
        ("two days ago", 'day("2 days ago")'),
        ("the day before yesterday", 'day("2 days ago")'),
        ("last week", 'day("last week")'),
        ("on 3 May", 'day("05-03")'),
        ("this time yesterday", "ago(86400)"),
        ("at first", "into(0)"),
        ("during the ads", "None"),
        ("at 27", "None"),
        ("tomorrow", "None"),
        ("on Monday and Tuesday", "None"),
    ],
)
def test_a_time_is_read_whole_or_not_at_all(words, query):
    assert str(read_period(words)) == query


def test_a_watchs_hours_come_every_day():
    assert str(read_period("at night", is_recurring=True)) == 'hours("22:00", "07:00", "every")'


@pytest.mark.parametrize(
    ("words", "amount"),
    [
        ("an hour", (3600, "s")),
        ("a quarter of an hour", (900, "s")),
        ("an hour and ten minutes", (4200, "s")),
        ("twenty-five seconds", (25, "s")),
        ("half a metre", (0.5, "m")),
        ("1,5 m", (1.5, "m")),
        ("50cm", (0.5, "m")),
        ("twice", (2, "")),
        ("three times", (3, "")),
        ("a while", None),
        ("2 metres 3 minutes", None),
    ],
)
def test_an_amount_comes_with_its_unit(words, amount):
    assert read_amount(words) == amount
