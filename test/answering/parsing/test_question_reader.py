"""The shipped parser."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from his_gpt_core.answering.parsing.drafts import read_example
from his_gpt_core.answering.parsing.meaning import meaning_of
from his_gpt_core.answering.parsing.question_reader import QuestionReader, shipped_reader
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.corpus.text.examples.example import written_examples
from his_gpt_core.evaluation.parsing import outcome_shares
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.world.errors import HisError

NAMES = RoomNames(("ann", "bo_2", "3"), ("sofa", "charging station", "Dad's chair"), ("kitchen",))
CHATTER = "I went to the market on Tuesday. It rained for two hours. My sister bought a bed. "
LINES = f"""
Has anyone fallen? => anyone(ever(doing("fall")))
Is everyone OK? => about(who(), wellbeing())
Has she fallen in the last ten minutes? => ever(doing("fall"), period("in the last ten minutes"))
Did she fall last week? => ever(doing("fall"), period("last week"))
I've fallen and I can't get up => alarm()
Stay away from him => reply("stay")
Go to the sofa. => order(route(objects("sofa")))
Is there any milk in the fridge? => exists(placed(objects("milk"), "in", objects("fridge")))
Where is the charging station? => locate(objects("charging station"))
Is she in Dad's chair? => now(on(objects("Dad's chair")))
{CHATTER}How many chairs are there? => count(objects("chairs"))
{CHATTER}She has collapsed and won't wake up. {CHATTER} => alarm()
Has she been sitting for more than an hour? \
=> compare(duration(doing("sit")), "more", amount("an hour"))
Is she sitting and drinking? => now(doing("sit") and doing("drink"))
How many chairs are on her left? => count(on_side(objects("chairs"), "left"))
How many chairs are behind her? => count(on_side(objects("chairs"), "behind"))
Which is closer to the fridge, the sofa or the dining table? \
=> pick(objects("sofa") or objects("dining table"), "nearest", objects("fridge"))
How can I get better at drawing? => reply("chat")
Is Ann asleep? => about(person("ann"), now(doing("sleep")))
what is bo_2 doing => about(person("bo_2"), activity())
Where is person 3? => about(person("3"), where())
Wie lange sitzt sie schon? => reply("foreign")
Она сегодня ела? => reply("foreign")
"""


def read(question):
    return shipped_reader().read(question, NAMES).draft


@pytest.mark.parametrize("line", LINES.strip().splitlines())
def test_it_reads(line):
    question, expected = read_example(line)
    assert meaning_of(read(question)) == meaning_of(expected)


def test_a_slip_in_a_span_comes_back_corrected():
    assert str(read("where is the firdge")) == 'locate(objects("fridge"))'


@pytest.mark.parametrize(
    "text", ["", " ?! ", "\x00\ud800", "🙂" * 500, "a" * 2000, "x, " * 660, "go to " * 330]
)
def test_noise_is_never_measured(text):
    draft = read(text)
    assert draft is None or draft.name == "reply"


@pytest.mark.slow
def test_threads_get_what_one_would():
    questions = [example.text for example in written_examples(held_back=True)[::40]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, questions)) == list(map(read, questions))


@pytest.mark.slow
def test_few_held_back_lines_are_misread():
    shares = outcome_shares(shipped_reader(), written_examples(held_back=True)[::3])
    assert shares["right"] > 0.8
    assert shares["wrong"] < 0.06


def test_the_first_releases_weights_are_refused(tmp_path):
    config = {"slot_values": {"intent": ["activity"]}, "tags": [], "spellings": [], "rank": 24}
    save_weights(tmp_path / "question_parser", config, {})
    with pytest.raises(HisError, match="retrain with `his-gpt train parser`"):
        QuestionReader(tmp_path)
