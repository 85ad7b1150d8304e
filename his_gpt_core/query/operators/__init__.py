"""Every operator, declared once: its annotations are its types, and its docstring is its help."""

from his_gpt_core.query.context import LANGUAGE
from his_gpt_core.query.operators import (
    logic,
    measures,
    objects,
    people,
    periods,
    plans,
    reports,
    senses,
    states,
    times,
)

__all__ = [
    "LANGUAGE", "logic", "measures", "objects", "people", "periods", "plans", "reports", "senses",
    "states", "times",
]  # fmt: skip
