import subprocess
import sys

import jsonschema
import pytest

from his_gpt_core import HisError
from his_gpt_core.query.notation import read_query, to_json
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.schema import (
    EXAMPLES,
    WITH_EFFECTS,
    operator_table,
    query_schema,
    query_tool,
)

VALIDATOR = jsonschema.Draft202012Validator(query_schema())
SITS = {"op": "doing", "activity": "sit"}


def test_the_schema_is_one():
    jsonschema.Draft202012Validator.check_schema(query_schema())


@pytest.mark.parametrize(
    "text",
    [
        *EXAMPLES.values(),
        'not about(person("Anna"), now(moving()))',
        'ever(moving() and hours("22:00", "6:00", "every"))',
        'plan("steps", objects=objects("sofa") or it())',
    ],
)
def test_the_schema_takes_what_the_language_does(text):
    VALIDATOR.validate(to_json(read_query(LANGUAGE, text)))


@pytest.mark.parametrize(
    "query",
    [
        {"op": "now"},
        {"op": "now", "state": {"op": "objects"}},
        {"op": "now", "state": {"op": "doing", "activity": "juggle"}},
        {"op": "now", "state": SITS, "colour": "red"},
        {"op": "ever", "state": SITS, "period": SITS},
        {"op": "ever", "state": SITS, "period": {"op": "last", "seconds": -1}},
        {"op": "ever", "state": SITS, "period": {"op": "day", "day": "today or so"}},
        {"op": "not", "truth": {"op": "about", "people": {"op": "who"}, "question": {"op": "who"}}},
    ],
)
def test_the_schema_refuses_what_the_language_does(query):
    assert not VALIDATOR.is_valid(query)
    with pytest.raises(HisError):
        read_query(LANGUAGE, query)


def test_the_tool_lists_every_operator_that_may_be_run():
    for with_effects in (False, True):
        listed = query_tool(with_effects)["parameters"]["properties"]["query"]["description"]
        for operator in LANGUAGE.operators:
            is_offered = with_effects or operator.name not in WITH_EFFECTS
            assert (f"\n{operator}: {operator.help}\n" in listed) == is_offered


@pytest.mark.slow
def test_the_module_prints_a_row_for_each_operator_and_the_choices():
    command = [sys.executable, "-m", "his_gpt_core.query.schema"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == f"{operator_table()}\n"
    assert printed.count("\n| `") == len(LANGUAGE.operators)
    assert '- `occasion`: `"first"`, `"last"`\n' in printed
