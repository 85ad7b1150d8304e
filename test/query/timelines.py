"""Random days in a store, and what is so in each of their seconds."""

from dataclasses import dataclass

from homes import ids, room
from hypothesis import strategies as st

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.clock import Clock
from his_gpt_core.memory.history import History, Viewpoint
from his_gpt_core.memory.records import Record
from his_gpt_core.memory.store import Store
from his_gpt_core.query.context import Context, evaluate_about
from his_gpt_core.query.notation import read_query
from his_gpt_core.query.operators import LANGUAGE

START_S = 1_700_000_000
STEP_S = 40  # Longer than any gap that is bridged or overlooked, so a step is all that counts.


@dataclass(frozen=True)
class Step:
    posture: str
    seat: str = ""
    drinks: bool = False


POSTURES = [("stand", ""), ("walk", ""), ("sit", "sofa"), ("sit", "armchair"), ("lie", "sofa")]
seen_steps = st.builds(
    lambda pair, drinks: Step(*pair, drinks), st.sampled_from(POSTURES), st.booleans()
)
days = st.builds(
    lambda first, rest: [first, *rest], seen_steps, st.lists(st.none() | seen_steps, max_size=14)
)


def _records(step, start_s):
    times = start_s, start_s + STEP_S
    seat = (ids(step.seat)[0], step.seat) if step.seat else ()
    yield Record(channels.SEEN, "", *times)
    yield Record(channels.POSTURE, step.posture, *times, *seat)
    if step.drinks:
        yield Record(channels.ACTIVITY, "drink", *times)


def context_of(*people):
    """Each person is a list of steps of one length, with None for a step out of view."""
    store = Store()
    now_s = START_S + len(people[0]) * STEP_S - 0.01
    viewpoint = Viewpoint(store, room(), now_s, 0.0)
    histories = []
    for key, steps in enumerate(people):
        seen = [index for index, step in enumerate(steps) if step]
        for index in seen:
            store.add(key, _records(steps[index], START_S + index * STEP_S))
        last_s = START_S + (seen[-1] + 1) * STEP_S
        histories.append(History(viewpoint, (key,), f"p{key}", f"P{key}", START_S, last_s))
    return Context(room(), now_s, Clock(), lambda: histories, histories[0])


def value_of(context, text):
    result = evaluate_about(context, context.person, read_query(LANGUAGE, text))
    return None if result.reason else result.plain()


def kleene_and(*values):
    if False in values:
        return False
    return None if None in values else True


def kleene_not(value):
    return None if value is None else not value


def kleene_or(*values):
    return kleene_not(kleene_and(*map(kleene_not, values)))


def _seen(test):
    return lambda step: None if step is None else test(step)


# A state's text, and its truth in a step.
_simple_states = st.sampled_from(
    [
        ('doing("sit")', _seen(lambda step: step.posture == "sit")),
        ('doing("walk")', _seen(lambda step: step.posture == "walk")),
        ('doing("drink")', _seen(lambda step: step.drinks)),
        ('on(objects("couch"))', _seen(lambda step: step.seat == "sofa")),
        ('doing("sit", objects("chair"))', _seen(lambda step: step.seat == "armchair")),
        ('on(objects("piano"))', lambda step: None),
    ]
)


def _negated(state):
    return f"(not {state[0]})", lambda step: kleene_not(state[1](step))


def _joined(first, second, word):
    join = {"and": kleene_and, "or": kleene_or}[word]
    return f"({first[0]} {word} {second[0]})", lambda step: join(first[1](step), second[1](step))


states = st.recursive(
    _simple_states,
    lambda inner: (
        inner.map(_negated) | st.builds(_joined, inner, inner, st.sampled_from(["and", "or"]))
    ),
    max_leaves=4,
)
