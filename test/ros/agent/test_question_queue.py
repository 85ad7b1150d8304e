import threading
from concurrent.futures import as_completed

import pytest

from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.agent.question_queue import QuestionQueue


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def code_of(outcome):
    return outcome.exception(30).code


def test_generations_take_turns_and_facts_overtake_them(release):
    queue, generating = QuestionQueue(4, 2), []

    def generate(ticket):
        queue.wait_for_the_model(ticket)
        generating.append(ticket)
        release.wait()
        return Answer("generated")

    outcomes = [queue.submit(generate, 60) for _ in range(3)]
    refused = next(as_completed(outcomes, 30))
    assert code_of(refused) == ErrorCode.BUSY
    assert queue.submit(lambda _: Answer("measured"), 60).result(30).text == "measured"
    assert len(generating) <= 1
    release.set()
    assert [outcome.result(30).text for outcome in outcomes if outcome is not refused] == [
        "generated"
    ] * 2


def test_one_question_too_many_is_refused_at_once(release):
    queue = QuestionQueue(2, 1)
    for _ in range(2):
        queue.submit(lambda _: release.wait(), 60)
    with pytest.raises(HisError, match="limit of 2"):
        queue.submit(lambda _: Answer(""), 60)


def test_a_stuck_worker_holds_back_neither_a_deadline_nor_a_cancellation(release):
    queue = QuestionQueue(3, 1)
    overdue = queue.submit(lambda _: release.wait(), -1)
    cancelled = queue.submit(lambda _: release.wait(), 60, is_cancelled=lambda: True)
    queue.expire()
    assert (code_of(overdue), code_of(cancelled)) == (ErrorCode.TIMEOUT, ErrorCode.CANCELLED)


def test_a_generation_that_fails_gives_up_its_turn():
    queue = QuestionQueue(2, 1)

    def fail(ticket):
        queue.wait_for_the_model(ticket)
        raise ValueError("broken")

    for _ in range(3):
        assert isinstance(queue.submit(fail, 60).exception(30), ValueError)
