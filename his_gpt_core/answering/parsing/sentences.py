"""Which sentences of a message ask something, and which words have consequences."""

import re
import unicodedata

_SENTENCE_BREAK = re.compile(r"(?<=[.?!])(?<!\b[ap]\.m\.)(?<!\bMr\.)(?<!\bMrs\.)(?<!\bDr\.) +")
_FILLER = r"(?:(?:and|so|but|ok|okay|um|er|hey|hi|well|anyway|right|now|robot|please|also),? )*"
_QUESTION_WORD = (
    r"(?:wh(?:at|ere|en|ich|o|y)|how|is|are|was|were|has|have|did|does|do (?:you|i|we|they)"
    r"|can|could|should|would|will|shall|am|any)(?:n'?t|'?s)?\b"
)
_REQUEST_WORD = (
    r"(?:tell|let me|show|list|give|count|check|describe|name|alert|warn|notify|go|come|guide"
    r"|i(?:'d| would)? (?:like|want|need) to know|i wonder|summari[sz]e)\b"
)
_QUESTION = re.compile(rf"{_FILLER}{_QUESTION_WORD}", re.IGNORECASE)
_REQUEST = re.compile(rf"{_FILLER}{_REQUEST_WORD}", re.IGNORECASE)
# "Could you come here, please?" is an order, and "Can you get to the sofa?" is not.
_POLITE_ORDER = re.compile(
    r"\b(?:could|would|will) you\b(?! (?:be able|manage|reach|get to|ever|know|have to))"
    r"|\bcan you\b(?=.*\bplease\b| (?:come|bring|fetch|get (?:me|her|him))\b)",
    re.IGNORECASE,
)
_NOT_AN_ORDER = re.compile(
    r"\b(?:not|never|no|nobody|dont|cannot|without|avoid|away from|unless|if|when|until|after"
    r"|before|later|tomorrow|tonight|maybe|suppose|imagine|whether|how|why|except|instead|refrain"
    r"|cancel|said|says|told|(?:in|at) (?:\d+|an hour|a minute|\w+ (?:minutes|o'clock)))\b|n't\b",
    re.IGNORECASE,
)
_CRY = r"help(?: me| us)?|sos|emergency|mayday|hilfe|socorro|au secours|aiuto|помогите|救命|助けて"
_CALL_FOR_HELP = re.compile(
    rf"^\W*(?:(?:please|oh|somebody|someone|robot)\W+)*(?:(?:{_CRY})\W*)+"
    r"(?:(?:please|now|quick(?:ly)?)\W*)*$"
    r"|(?:^|[.!,] |please )(?:call|ring|phone|dial|get|send) (?:for )?(?:me |us )?(?:an? |the )?"
    r"(?:ambulance|paramedics?|911|999|112|emergency services)\b"
    r"|(?:^|[.!,] |and )i (?:can'?t|cannot) (?:get up|breathe)(?:$|[.!,])",
    re.IGNORECASE,
)
_LEAST_LATIN_SHARE = 0.5


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_BREAK.split(text)


def _is_a_question(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_QUESTION.match(sentence))


def asks_something(sentence: str) -> bool:
    return _is_a_question(sentence) or bool(_REQUEST.match(sentence))


def asking_part(text: str) -> str:
    """The sentences that ask something, or else all."""
    return " ".join(filter(asks_something, sentences_of(text))) or text


def may_be_an_order(text: str) -> bool:
    """False for a question, a negation, or anything put off or made to depend on something."""
    questions = filter(_is_a_question, sentences_of(text))
    return all(map(_POLITE_ORDER.search, questions)) and not _NOT_AN_ORDER.search(text)


def is_a_call_for_help(text: str) -> bool:
    """The plainest calls, which must never rest on a network. That knows the other wordings."""
    return bool(_CALL_FOR_HELP.search(text))


def is_in_another_script(text: str) -> bool:
    letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    return sum("LATIN" in name for name in letters) < _LEAST_LATIN_SHARE * len(letters)
