"""From a question to a draft."""

from functools import cache

from his_gpt_core.answering.parsing.reading import ParsedQuestion, RoomNames


class QuestionReader:
    def read(self, question: str, names: RoomNames) -> ParsedQuestion:
        return ParsedQuestion(None)

    def warm_up(self) -> None:
        pass


@cache
def shipped_reader() -> QuestionReader:
    return QuestionReader()


def required_models() -> list[str]:
    return []
