"""From a question to an answer: parse it, run its query, and put the result into words."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.parsing.grounding import Request, requests_of
from his_gpt_core.answering.parsing.question_reader import shipped_reader
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.answering.wording.english import sentence
from his_gpt_core.answering.wording.remarks import REMARKS, REPLIES
from his_gpt_core.answering.wording.render import render
from his_gpt_core.answering.wording.telling import Telling
from his_gpt_core.answering.wording.voice import YOU, Voice, mentions_someone, voice_of
from his_gpt_core.memory.history import History
from his_gpt_core.query.context import Context, evaluate_about
from his_gpt_core.query.facts import About, Absent, each_fact
from his_gpt_core.query.language import Query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.results import NOT_OBSERVED, NOT_VISIBLE, Persons, Result
from his_gpt_core.space.areas import areas_of
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.areas import AREA_SYNONYMS
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import UNNAMED

_GENERATED = ("open", "chat")
_UNREAD = ("unsure", "unsupported")
_NOT_UNDERSTOOD = (*_UNREAD, "foreign", "no last question")
# These need no room, so they are answered before one has been seen.
_ABOUT_PEOPLE_ALONE = {"who", "exists", "count", "alarm"}
_CHOOSE_THEIR_OWN_PEOPLE = ("about", "who", "anyone", "everyone", "alarm", "watch")
_PERSONAL_TYPES = ("state", "period", "plan")
_PERSONAL_OPERATORS = (
    "activity", "summary", "where", "wellbeing", "forecast", "speed", "on_side", "in_the_way",
)  # fmt: skip
_FROM_THE_PERSON_BY_DEFAULT = ("distance", "pick", "within", "locate")
# These do not make the asker the person who is seen.
_JUST_ASKING = re.compile(r"\bi('d| was| just)? (wonder|like to know|want to know|need to know)")
_MOST_NAMES = 64


class Effects(Protocol):
    """What the agent does besides answering."""

    def __call__(self, result: Result, context: Context, asked_as: str) -> None:
        """Register a watch, or raise a call for help."""


def require_scene(context: Context) -> None:
    if not context.has_scene:
        raise HisError(ErrorCode.NO_SCENE, "I haven't seen the room yet: no scene has arrived")


def room_names(context: Context) -> RoomNames:
    """The people, the objects and the areas that this home has."""
    titles = (area.title for area in areas_of(context.scene).areas if area.title)
    return _names_with(context, titles)


def _names_to_read(context: Context) -> RoomNames:
    """Until a user names an area, each title is a kind of room, so none need be found to read."""
    return room_names(context) if context.scene.area_names else _names_with(context, AREA_SYNONYMS)


def _names_with(context: Context, areas: Iterable[str]) -> RoomNames:
    people = context.everyone()
    named = [each.name for each in people if each.name]
    ids = [each.id for each in people[:_MOST_NAMES] if each.id]
    called = (name for item in context.scene.objects for name in (item.label, item.name))
    objects = (name for name in called if name and name != UNNAMED)
    return RoomNames(*(tuple(dict.fromkeys(names)) for names in (named + ids, objects, areas)))


def person_named_in(question: str, people: Sequence[History]) -> tuple[History | None, str]:
    """For a language model: whoever the question names, and it with `the person` there."""
    names = [(name, each) for each in people for name in (each.name, each.id) if name]
    for name, person in sorted(names, key=lambda pair: -len(pair[0])):
        words = re.escape(name.replace("_", " ")).replace(r"\ ", "[ _]")
        # An id such as "2" or "a" is also a plain word, so it counts only as "person 2".
        lead = "(?:person )?" if len(name) > 2 and not name.isdigit() else "person "
        match = re.search(rf"\b(?:the )?{lead}{words}\b", question, re.IGNORECASE)
        if match and name != "person":
            return person, f"{question[: match.start()]}the person{question[match.end() :]}"
    return None, question


def _about_whom(answer: Answer, person: History | None) -> Answer:
    if person is None:
        return answer
    return replace(answer, person_id=person.id, last_seen_s=person.last_seen_s)


def _uses_the_default_person(query: Query) -> bool:
    if query.name in _CHOOSE_THEIR_OWN_PEOPLE or query.type == Persons.type_name:
        return False
    is_personal = query.type in _PERSONAL_TYPES or query.name in _PERSONAL_OPERATORS
    is_from_them = query.name in _FROM_THE_PERSON_BY_DEFAULT and "of" not in query.arguments
    parts = (each for each in query.arguments.values() if isinstance(each, Query))
    return is_personal or is_from_them or any(map(_uses_the_default_person, parts))


def _is_about_people(request: Request, question: str) -> bool:
    if request.query is None:
        is_chat = request.reply == "chat"
        return request.people is not None or (mentions_someone(question) and not is_chat)
    parts = list(request.query.walk())
    chooses_people = any(
        part.name in _CHOOSE_THEIR_OWN_PEOPLE or part.type == Persons.type_name for part in parts
    )
    return chooses_people or _uses_the_default_person(request.query)


def seeing_nobody(asking: Asking) -> Answer | None:
    """For a model that is shown no person, and would make one up: the answer, if it needs one."""
    context, question = asking.context, asking.question
    draft = shipped_reader().read(question, _names_to_read(context)).draft
    requests = requests_of(context.scene, draft) if draft else [Request()]
    if not any(_is_about_people(request, question) for request in requests):
        return None
    return Answer(sentence(REMARKS["nobody now"]), observed=0.0, reason=NOT_OBSERVED)


def _saying_whom(answer: Answer, query: Query, context: Context) -> Answer:
    """Where `she` could be either of two, say whom it means."""
    person = context.person
    if person is None or context.is_person_named or not _uses_the_default_person(query):
        return answer
    if sum(each.is_present for each in context.everyone()) < 2:
        return answer
    name = Telling(context, Voice()).name_of(person)
    return replace(answer, text=f"{answer.text} I see more than one person, and mean {name}.")


def run_query(
    query: Query, context: Context, voice: Voice, effects: Effects, asked_as: str
) -> Answer:
    """The one path from a query to an Answer, for questions and for programs."""
    needs_a_room = any(part.name not in _ABOUT_PEOPLE_ALONE for part in query.walk())
    if needs_a_room:
        require_scene(context)
    result = evaluate_about(context, context.person, query)
    effects(result, context, asked_as)
    answer = _saying_whom(render(result, context, voice), query, context)
    if needs_a_room and context.scene.is_misplaced:
        answer = replace(answer, text=f"{answer.text} {REPLIES['misplaced']}", is_order=False)
    named = [
        fact.person
        for fact in result.facts
        if isinstance(fact, About) and not fact.is_maybe_the_same
    ]
    return _about_whom(answer, named[0] if named else context.person)


def _without_unknown_name(query: Query, context: Context) -> tuple[Query, str]:
    """With one nameless person, a name that nobody has must mean them. Also gives that name."""
    if query.name != "about" or query.part("people").name != "person":
        return query, ""
    found = evaluate_about(context, context.person, query.part("people"))
    if not any(isinstance(fact, Absent) for fact in each_fact(found.facts)):
        return query, ""
    name, people = str(query.part("people").arguments["name"]), context.everyone()
    if len(people) == 1 and not people[0].name:
        return query.part("question"), name
    if not people:
        raise HisError(ErrorCode.NO_PERSON, "I haven't seen anybody yet")
    known = ", ".join(repr(each.name or each.id) for each in people[:_MOST_NAMES])
    raise HisError(ErrorCode.UNKNOWN_PERSON, f"I haven't seen {name!r}; I have seen {known}")


def _voice_for(question: str, query: Query | None, so_far: Voice | None) -> Voice:
    """A request that names nobody is the asker's own."""
    if query is not None and (query.type == "plan" or query.name == "alarm"):
        return voice_of(question, so_far or YOU)
    if query is not None:
        question = _JUST_ASKING.sub("", question.lower())
    return voice_of(question, so_far)


@dataclass(frozen=True)
class Responder:
    """Answers one question.

    Attributes:
        generate: Has a language model answer. None where there is to be none.
        has_tools: That model can run queries, so it also gets what the parser could not read.
    """

    asking: Asking
    effects: Effects
    generate: Callable[[Asking], Answer] | None
    has_tools: bool = False

    def answer(self) -> tuple[Answer, Voice]:
        context, conversation = self.asking.context, self.asking.conversation
        parsed = shipped_reader().read(self.asking.question, _names_to_read(context))
        requests: Sequence[Request] = [
            Request(reply="unsupported" if parsed.unused else "unsure", words=parsed.unused)
        ]
        if parsed.draft is not None:
            is_choosing = bool(conversation.offered_ids)
            requests = requests_of(context.scene, parsed.draft, conversation.query, is_choosing)
        voice = _voice_for(self.asking.question, requests[0].query, conversation.voice)
        answers = [self._one(request, voice) for request in requests]
        conversation.query = requests[-1].query or conversation.query
        text = " ".join(dict.fromkeys(answer.text for answer in answers))
        understood = all(answer.understood for answer in answers)
        is_order = answers[0].is_order and len(answers) == 1
        return replace(answers[0], text=text, understood=understood, is_order=is_order), voice

    def _one(self, request: Request, voice: Voice) -> Answer:
        context = self.asking.context
        if request.query is not None:
            return self._measured(request.query, voice)
        if request.premise is not None:
            checked = LANGUAGE.make("given", request.premise, request.premise)
            premise = run_query(checked, context, voice, self.effects, self.asking.question)
            if premise.reason:
                return premise
        is_for_its_tools = self.has_tools and request.reply in _UNREAD
        goes_to_the_model = request.reply in _GENERATED or is_for_its_tools
        if goes_to_the_model and self.generate is not None:
            return self._generated(request, voice)
        text = REPLIES[request.reply].format(words=request.words)
        reason = NOT_VISIBLE if request.reply == "unknowable" else ""
        answer = Answer(text, understood=request.reply not in _NOT_UNDERSTOOD, reason=reason)
        return _about_whom(answer, context.person)

    def _measured(self, query: Query, voice: Voice) -> Answer:
        context = self.asking.context
        query, stranger = _without_unknown_name(query, context)
        answer = run_query(query, context, voice, self.effects, self.asking.question)
        if not stranger:
            return answer
        note = f"I don't know {stranger} by name, so this is about the only person I have seen."
        return replace(answer, text=f"{answer.text} {note}")

    def _generated(self, request: Request, voice: Voice) -> Answer:
        assert self.generate is not None
        context = self.asking.context
        require_scene(context)
        named, question = person_named_in(self.asking.question, context.everyone())
        if named is None and request.people is not None:
            chosen = evaluate_about(context, context.person, request.people)
            named = chosen.members[0] if isinstance(chosen, Persons) and chosen.members else None
        if named is not None and not context.is_person_named:
            context = replace(context, person=named, is_person_named=True)
        question = self.asking.question if self.has_tools else question
        asking = replace(self.asking, question=question, context=context, voice=voice)
        is_about_the_room, is_unread = request.reply != "chat", request.reply in _UNREAD
        answer = self.generate(
            replace(asking, is_about_the_room=is_about_the_room, is_unread=is_unread)
        )
        return _about_whom(answer, context.person)
