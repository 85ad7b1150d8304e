"""What the parser is given, and what it gives back."""

from dataclasses import dataclass

from his_gpt_core.query.language import Query


@dataclass(frozen=True)
class RoomNames:
    """The names that mean something in this home. The parser sees these, and never geometry.

    Attributes:
        people: Names and ids.
        objects: Labels, and the names that users gave.
        areas: Likewise.
    """

    people: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()


@dataclass(frozen=True)
class ParsedQuestion:
    """A draft, or None where the parser is not sure enough of any.

    Attributes:
        unused: Words that set a condition which the likeliest draft left out, if that is why.
    """

    draft: Query | None
    unused: str = ""
