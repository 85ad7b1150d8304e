"""The language described for others: as a JSON schema, as a model's tool, and as a table.

All three come from the operators' declarations. Run as a module, it prints the table, or with
`--json-schema` the schema.
"""

import json
from collections.abc import Sequence
from typing import Any

import tyro

from his_gpt_core.query.language import (
    AMOUNT,
    ANSWERABLE,
    LONGEST_WORDS,
    QUESTION,
    Operator,
    Parameter,
    Words,
    type_fits,
)
from his_gpt_core.query.operators import LANGUAGE

QUERY_TOOL = "query"
WITH_EFFECTS = ("order", "watch", "alarm")  # These do something besides answering.
EXAMPLES = {
    "Is she sitting on the sofa?": 'now(doing("sit", objects("sofa")))',
    "Has anyone fallen in the last ten minutes?": 'anyone(ever(doing("fall"), last(600)))',
    "How many chairs are on her left?": 'count(on_side(objects("chair"), "left"))',
    "How long did Anna lie down today?": (
        'about(person("Anna"), duration(doing("lie"), day("today")))'
    ),
    "Is the lamp over 2 m away?": 'compare(distance(objects("lamp")), "more", 2)',
}
_SUMMARY = (
    "Measure something about the people in the room or its objects, now or in the past. Returns "
    "the answer in words, its value in metres and seconds, and the share of the time asked about "
    "that was observed. A null value means unknown, for the reason given: it never means no."
)
_NOTATION = (
    "One nested expression of the operators below, written as Python calls. Text is in double "
    "quotes, and an amount is a number of metres or seconds. An argument marked ? may be left out. "
    "Write `a and b`, `a or b` and `not a`. A period may stand for a state, and an amount for a "
    f"number. The whole must be a question, which is one of: {', '.join(ANSWERABLE)}."
)


def _by_result(operators: Sequence[Operator]) -> dict[str, list[Operator]]:
    """The types that answer come first."""
    groups: dict[str, list[Operator]] = {name: [] for name in (*ANSWERABLE, QUESTION)}
    for operator in operators:
        groups.setdefault(operator.result, []).append(operator)
    return groups


def _text_types(operators: Sequence[Operator]) -> list[Words]:
    parameters = (parameter for operator in operators for parameter in operator.parameters)
    return list(dict.fromkeys(parameter.words for parameter in parameters if parameter.words))


def _values_of(words: Words) -> str:
    if words.choices:
        return ", ".join(f'`"{choice}"`' for choice in words.choices)
    return f"text that matches `{words.pattern.pattern}`" if words.pattern else "any text"


def _text_schema(words: Words) -> dict[str, Any]:
    if words.choices:
        return {"enum": list(words.choices)}
    if words.pattern:
        return {"type": "string", "pattern": f"^(?:{words.pattern.pattern})$"}
    return {"type": "string", "pattern": r"\S", "maxLength": LONGEST_WORDS}


def _reference(type_name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{type_name}"}


def _operator_schema(operator: Operator, result: str) -> dict[str, Any]:
    """An operator whose result is its question's has that type for its question too."""

    def type_of(parameter: Parameter) -> str:
        is_passed_on = operator.result == parameter.type == QUESTION
        return result if is_passed_on else parameter.type

    parameters = operator.parameters
    return {
        "type": "object",
        "description": operator.help,
        "properties": {
            "op": {"const": operator.name},
            **{parameter.name: _reference(type_of(parameter)) for parameter in parameters},
        },
        "required": ["op", *(each.name for each in parameters if not each.is_optional)],
        "additionalProperties": False,
    }


def query_schema() -> dict[str, Any]:
    """A JSON schema of whole queries, in the form that `notation.to_json` gives."""
    groups = _by_result(LANGUAGE.operators)
    passing_on = groups.pop(QUESTION)
    definitions = {words.name: _text_schema(words) for words in _text_types(LANGUAGE.operators)}
    definitions[AMOUNT] = {"type": "number", "minimum": 0}
    for result, operators in {**groups, QUESTION: []}.items():
        members = [*operators, *(passing_on if result in ANSWERABLE else ())]
        narrower = [
            name for name in (*groups, AMOUNT) if name != result and type_fits(name, result)
        ]
        choices = [_operator_schema(operator, result) for operator in members]
        # The name of a text type, such as `day`, is never that of a result.
        assert result not in definitions
        definitions[result] = {"anyOf": [*choices, *map(_reference, narrower)]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "query",
        "type": "object",
        **_reference(QUESTION),
        "$defs": definitions,
    }


def _heading(result: str) -> str:
    return "whatever its question gives" if result == QUESTION else result


def query_tool(with_effects: bool = False) -> dict[str, Any]:
    """The one tool through which a model runs any operator: its name, description and parameters.

    The operators are listed under the parameter, since clients cap a tool's own description.
    """
    offered = [each for each in LANGUAGE.operators if with_effects or each.name not in WITH_EFFECTS]
    lines = [_NOTATION, "", "Examples:"]
    lines += [f"{question} {query}" for question, query in EXAMPLES.items()]
    for result, operators in _by_result(offered).items():
        lines += ["", f"Gives {_heading(result)}:"]
        lines += [f"{operator}: {operator.help}" for operator in operators]
    lines += ["", "Text arguments:"]
    lines += [f"{each.name}: {_values_of(each).replace('`', '')}" for each in _text_types(offered)]
    return {
        "name": QUERY_TOOL,
        "description": _SUMMARY,
        "parameters": {
            "type": "object",
            "properties": {QUERY_TOOL: {"type": "string", "description": "\n".join(lines)}},
            "required": [QUERY_TOOL],
        },
    }


def operator_table() -> str:
    """Markdown: a table for each type of result, and then the values of each type of text."""
    lines = []
    for result, operators in _by_result(LANGUAGE.operators).items():
        lines += [f"| Gives {_heading(result)} | |", "|---|---|"]
        lines += [f"| `{operator}` | {operator.help} |" for operator in operators]
        lines.append("")
    lines += [f"- `{each.name}`: {_values_of(each)}" for each in _text_types(LANGUAGE.operators)]
    return "\n".join(lines)


def _show(json_schema: bool = False) -> None:
    print(json.dumps(query_schema(), indent=2) if json_schema else operator_table())


if __name__ == "__main__":
    tyro.cli(_show)
