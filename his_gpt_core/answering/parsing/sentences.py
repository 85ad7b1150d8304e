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
_OPEN_WORD = r"\b(?:wh(?:at|ere|en|ich|o)|how)(?:'?s)?\b"
_OPEN_QUESTION = re.compile(rf"{_FILLER}(?!when (?:s?he|i|they)\b){_OPEN_WORD}", re.IGNORECASE)
_CLOSED_QUESTION = re.compile(rf"{_FILLER}(?:is|are|was|were|has|have|did|does)\b", re.IGNORECASE)
_NOT_PLAIN = re.compile(r"[,;:?.] | or ")
_CLAUSE_BREAK = re.compile(r"[,:;] | [-\u2013\u2014] | so (?!far|long|much|many)")
_STATEMENT = re.compile(
    rf"{_FILLER}(?:(?:before|since|as) (?=i |the )|never mind )?"
    r"(?:i|im|we|s?he|they|it|there|my|our|the|her|his|mum|mom|dad|gran)\b",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"\b(?:because|cause|cos|so (?:that|i|we|s?he)|in case|now that|as i|, i)\b.*", re.IGNORECASE
)
_LONGEST_TAG_WORDS = 2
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
    r"|^(?:i|s?he|mum|mom|dad)(?:'s|'ve| has| have| is)? (?:just )?"
    r"(?:passed out|collapsed|fainted|unconscious|not breathing)\b[^?.]*[.!]*$"
    r"|(?:^|[.!,] |and )i (?:can'?t|cannot) (?:get up|breathe)(?:$|[.!,])",
    re.IGNORECASE,
)
_LEAST_LATIN_SHARE = 0.5
_FEWEST_FOREIGN_WORDS = 2
_FOREIGN_WORDS = {
    "der", "das", "ist", "sie", "wie", "wo", "und", "nicht", "ich", "ein", "eine", "gibt", "es",
    "le", "les", "est", "elle", "il", "où", "que", "qu", "une", "des", "dans", "je", "la",
    "el", "está", "esta", "qué", "dónde", "donde", "hay", "los", "las", "una", "en", "se", "ella",
    "hola", "buenos", "días", "cosa", "dove", "sta", "che", "è", "di", "onde", "ela", "não", "de",
    "het", "een", "waar", "zij", "hij", "hoe", "niet", "och", "är", "hon", "hun", "jest", "czy",
}  # fmt: skip


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_BREAK.split(text)


def _is_a_question(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_QUESTION.match(sentence))


def asks_something(sentence: str) -> bool:
    return _is_a_question(sentence) or bool(_REQUEST.match(sentence))


def _without_reasons(sentence: str) -> str:
    """Without any statement before the clause that asks, or any reason after it."""
    clauses = _CLAUSE_BREAK.split(sentence)
    asks = [bool(_QUESTION.match(each) or _REQUEST.match(each)) for each in clauses]
    if not any(asks):
        return sentence
    first = asks.index(True)
    is_a_tag = len(clauses[first].split()) <= _LONGEST_TAG_WORDS  # "She fell, didn't she?"
    kept = [each for each in clauses[:first] if is_a_tag or not _STATEMENT.match(each)]
    return _REASON.sub("", ", ".join(kept + clauses[first:]))


def asking_part(text: str) -> str:
    """What is left of a message without the talk around its question."""
    sentences = sentences_of(text)
    asking = [each for each in sentences if asks_something(each) or _has_a_clause_that_asks(each)]
    return " ".join(map(_without_reasons, asking or sentences))


def _has_a_clause_that_asks(sentence: str) -> bool:
    return any(map(asks_something, _CLAUSE_BREAK.split(sentence)))


def excluded_types(text: str) -> tuple[str, ...]:
    """The types of draft that cannot answer a plain question of this form."""
    asked = asking_part(text)
    if _NOT_PLAIN.search(asked):
        return ()
    if _OPEN_QUESTION.match(asked):
        return ("truth",)
    is_closed = _CLOSED_QUESTION.match(asked) and not re.search(_OPEN_WORD, asked, re.IGNORECASE)
    return ("objects", "people") if is_closed else ()


def may_be_an_order(text: str) -> bool:
    """False for a question, a negation, or anything put off or made to depend on something."""
    questions = filter(_is_a_question, sentences_of(text))
    return all(map(_POLITE_ORDER.search, questions)) and not _NOT_AN_ORDER.search(text)


def is_a_call_for_help(text: str) -> bool:
    """The plainest calls, which must never rest on a network. That knows the other wordings."""
    return bool(_CALL_FOR_HELP.search(text))


def is_in_another_language(text: str) -> bool:
    """By its script, or by small words that English lacks. The network knows subtler cases."""
    words = re.findall(r"[^\W\d]+", text.lower())
    if len(_FOREIGN_WORDS.intersection(words)) >= _FEWEST_FOREIGN_WORDS:
        return True
    letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    return sum("LATIN" in name for name in letters) < _LEAST_LATIN_SHARE * len(letters)
