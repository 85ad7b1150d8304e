"""What stands between the network's drafts and an answer. No network runs here."""

import pytest

from his_gpt_core.answering.parsing.beam_search import ScoredDraft
from his_gpt_core.answering.parsing.drafts import DRAFTS
from his_gpt_core.answering.parsing.meaning import meaning_of
from his_gpt_core.answering.parsing.question_reader import chosen_draft
from his_gpt_core.answering.parsing.reading import ParsedQuestion, RoomNames
from his_gpt_core.answering.parsing.sentences import is_a_call_for_help
from his_gpt_core.answering.parsing.spelling import Speller
from his_gpt_core.answering.parsing.stand_ins import StandIns
from his_gpt_core.query.notation import read_query

NAMES = RoomNames(people=("Anna",), objects=("charging station",), areas=("snug",))
FELL = 'ever(doing("fall"))'
SITS = 'now(doing("sit"))'
GO = 'order(route(objects("sofa")))'


def draft(text):
    return read_query(DRAFTS, text)


def chosen(question, probabilities):
    drafts = [ScoredDraft(draft(text), value) for text, value in probabilities.items()]
    return chosen_draft(question, drafts, NAMES)


@pytest.mark.parametrize(
    ("question", "partial", "unused"),
    [
        ("Did she fall last week?", FELL, "last week"),
        ("Has she been sitting for an hour?", SITS, "an hour"),
        ("Is she sitting and drinking?", SITS, "drinking"),
        ("Is Anna sitting?", SITS, "Anna"),
        ("I mean Anna. Is she sitting?", SITS, "Anna"),
        ("Is she sitting in the snug?", SITS, "snug"),
        ("Where is the charging station?", "where()", "charging station"),
        ("How many chairs are behind her?", 'count(objects("chairs"))', "behind"),
        ("How many red chairs are there?", 'count(objects("chairs"))', "red"),
        ("Has she sat non-stop?", 'ever(doing("sit"))', "non-stop"),
        ("Has anyone fallen?", FELL, "anyone"),
        ("Who is not sitting?", f"who({SITS})", "not"),
    ],
)
def test_a_draft_that_drops_a_condition_is_declined_however_likely(question, partial, unused):
    assert chosen(question, {partial: 0.99}) == ParsedQuestion(None, unused)


def test_the_next_draft_is_taken_if_it_uses_the_condition():
    whole = 'ever(doing("fall"), period("today"))'
    assert chosen("Did she fall today?", {FELL: 0.5, whole: 0.45}).draft == draft(whole)


def test_talk_around_a_question_sets_no_condition():
    question = "I bought a lamp yesterday. Is she sitting?"
    assert chosen(question, {SITS: 0.95}).draft == draft(SITS)


def test_a_reason_in_the_same_sentence_sets_no_condition():
    touched = 'ever(touching(objects("sink")))'
    question = "She is careless with the cooker: did she touch the sink?"
    assert chosen(question, {touched: 0.95}).draft == draft(touched)


def test_it_is_the_object_that_the_message_names():
    found = chosen("I want my guitar. Where is it?", {"locate(it())": 0.95})
    assert found.draft == draft('locate(objects("guitar"))')
    assert chosen("My guitar was on the bed. Where is it?", {"locate(it())": 0.95}).draft is None


def test_the_form_of_a_question_decides_between_things_and_a_yes_or_no():
    things = 'on_side(objects(), "left")'
    split = {f"exists({things})": 0.48, things: 0.48}
    assert chosen("What is on her left?", split).draft == draft(things)
    assert chosen("Is anything on her left?", split).draft == draft(f"exists({things})")


def test_an_invented_side_is_declined():
    assert chosen("What is there?", {'on_side(objects(), "left")': 0.99}).draft is None


def test_an_unlikely_draft_is_declined_and_an_order_needs_more_than_a_question():
    assert chosen("Is she sitting?", {SITS: 0.3}) == ParsedQuestion(None)
    assert chosen("Is she sitting?", {SITS: 0.75}).draft == draft(SITS)
    assert chosen("Go to the sofa.", {GO: 0.75}).draft is None
    assert chosen("Go to the sofa.", {GO: 0.95}).draft == draft(GO)


@pytest.mark.parametrize(
    "text",
    [
        "Don't go to the sofa.",
        "Never go to the sofa",
        "Stay away from the sofa.",
        "Did you go to the sofa",
        "Can you get to the sofa?",
        "Go to the sofa?",
        "Go to the sofa if she calls.",
        "Go to the sofa in ten minutes.",
        "Go to the sofa behind her.",
    ],
)
def test_no_order_comes_from_a_question_a_negation_or_part_of_a_sentence(text):
    assert chosen(text, {GO: 1.0}).draft is None


def test_a_call_for_help_need_not_be_the_likeliest_draft():
    drafts = {'plan("advice", "rest")': 0.6, "alarm()": 0.35}
    assert chosen("My legs have gone", drafts).draft == draft("alarm()")


def test_only_the_plainest_calls_for_help_bypass_the_network():
    assert all(map(is_a_call_for_help, ["HELP!!", "please help me", "Call an ambulance", "救命"]))
    assert is_a_call_for_help("He passed out at the table.")
    assert not is_a_call_for_help("He collapsed last year. Has he fallen since?")
    assert not any(map(is_a_call_for_help, ["Help me sit", "Did she call an ambulance?", "helper"]))


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ('now(doing("sit") and doing("eat"))', f'now(doing("eat")) and {SITS}', True),
        ('ever(doing("fall"), so_far())', FELL, True),
        ('where(period("at 3 pm"))', 'where(period("at 15:00"))', True),
        ('where(period("at 3 pm"))', 'where(period("at 3 am"))', False),
        ('duration(doing("sit"), so_far())', 'duration(doing("sit"))', False),
        ('ever(doing("sit") and doing("fall"))', f'ever(doing("sit")) and {FELL}', False),
    ],
)
def test_drafts_have_one_meaning_only_if_they_measure_the_same(first, second, is_same):
    assert (meaning_of(draft(first)) == meaning_of(draft(second))) == is_same


@pytest.mark.parametrize(
    ("text", "name", "is_named"),
    [
        ("is ANN sitting", "ann", True),
        ("Is bo 2 sitting?", "bo_2", True),
        ("Is my mum sitting?", "Mum", True),
        ("Is person 3 sitting?", "3", True),
        ("Is Edith sitting?", "Edith Lane", True),
        ("is will sitting", "Will", True),
        ("Are there 3 chairs?", "3", False),
        ("What will she do?", "Will", False),
        ("Is there a chair?", "a", False),
        ("Is the annex empty?", "ann", False),
        ("Where is Dad's chair?", "Dad", False),
    ],
)
def test_a_name_gets_a_stand_in_and_comes_back_as_the_home_spells_it(text, name, is_named):
    stand_ins = StandIns(text, RoomNames(people=(name,), objects=("Dad's chair",)))
    assert (stand_ins.text != text) == is_named
    assert stand_ins.as_typed(stand_ins.text) == text
    for stand_in in stand_ins.names.people:
        assert stand_ins.restored(DRAFTS.make("person", stand_in)) == DRAFTS.make("person", name)


def test_slips_are_corrected_but_not_words_names_or_other_languages():
    speller = Speller(["is", "the", "where", "sofa", "dock"], english={"soda"})
    assert speller.corrected("wher is the sfoa") == "where is the sofa"
    assert speller.corrected("where is the soda") == "where is the soda"
    assert speller.corrected("where is the dokc", names=["dokc"]) == "where is the dokc"
    assert speller.corrected("waar staat mijn sfoa") == "waar staat mijn sfoa"


@pytest.mark.parametrize(
    ("word", "near"), [("vending", "bending"), ("urn", "run"), ("moped", "mopped"), ("wok", "work")]
)
def test_a_rare_word_is_no_slip_for_a_common_one(word, near):
    assert Speller([near], english=()).corrected(word) == word
