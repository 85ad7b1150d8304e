"""Questions about the scene that ask for an opinion, and replies that stay within what is seen. Model-written."""

import random

from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.captions import inventory
from his_gpt_core.corpus.text.phrasing import Pronouns, doing_now, sentence, split_list, whereabouts
from his_gpt_core.corpus.text.questions import Exchange
from his_gpt_core.world.activities import ACTIVITY_TABLE, OTHER
from his_gpt_core.world.kinds import KINDS

_DEEDS = {name: row.asked_why for name, row in ACTIVITY_TABLE.items() if row.asked_why}
_ROOMS = {name: kind.marks_room for name, kind in KINDS.items() if kind.marks_room}
_PLEASURES = {name: kind.pastime for name, kind in KINDS.items() if kind.pastime}
_QUESTIONS = {
    "why": "Why might {he} be doing that?; Why do you think {he_is} there?; What could explain {his} behaviour?; "
    "Why {is_he} doing that?; What's the reason for it, do you reckon?",
    "deed": "Why did {he} {do}?; Why do you think {he} {did}?; What made {him} {do}?; Any idea why {he} {did}?; "
    "How come {he} {did}?; Why would {he} {do}?",
    "mood": "How do you think {he} might feel?; Would you say {he_is} tired?; What mood might {he} be in?; "
    "What kind of person {is_he}?; Might {he} be bored?; What could be on {his} mind?; {is_he} happy?",
    "disturb": "Is this a good time to talk to {him}?; Should I disturb {him}?; Would {he} mind if I vacuumed now?; "
    "Can I interrupt {him}?; Would it be rude to ring {him} now?",
    "note": "Write a short note about {him} for the carer.; Describe the scene in one line.; "
    "Tell a short story about {him}.; Write a line about {him}.; Give this moment a caption.; "
    "Text {his} daughter an update.; How would you describe {him} to a friend?",
    "room": "What do you think of this room?; Is this place cosy?; What is this room used for?; "
    "Would this room be good for a party?; What sort of person lives here?; Do you like it here?; "
    "How would an estate agent describe this place?; What is the atmosphere like?",
    "enjoy": "What is nice about this room?; How could {he} pass the time here?; What makes this a good place to be?; "
    "Why would anyone like living here?; What could a guest do here?; What is there to enjoy on a rainy day here?",
    "improve": "How could we improve this room?; How should I rearrange the furniture?; Any tips for decorating here?; "
    "What would make it more homely?; What would you change about this place?",
    "safety": "Is this room safe for a toddler?; Are there any hazards for {him}?; What should {he} be careful of?; "
    "Could an elderly person trip here?; Would a wheelchair user manage here?",
    "remark": "Say something nice to {him}.; What would you say to {him} now?; Start a conversation with {him}.; "
    "Greet {him}.; Cheer {him} up.",
}


def open_question(facts: Annotation, rng: random.Random) -> Exchange:
    deeds = [moment.activity for moment in facts.story if moment.activity in _DEEDS]
    topic = rng.choice([topic for topic in _QUESTIONS if deeds or topic != "deed"])
    deed = rng.choice(deeds or ["walk"])
    person, (do, did) = (
        Pronouns.in_reply_to(rng.choice(["he", "she", "they", "person"])),
        _DEEDS[deed],
    )
    words = {
        "he_is": person.he_is,
        "is_he": " ".join(reversed(person.he_is.rsplit(" ", 1))),
        "do": do,
        "did": did,
    }
    question = sentence(
        rng.choice(split_list(_QUESTIONS[topic], ";")).format(**vars(person), **words)
    )

    person, activity = Pronouns.in_reply_to(question), facts.now.activity
    state, at_rest = f"{person.he_is} {doing_now(facts)}", activity in ("sit", "lie", "stand")
    room = next((room for note in facts.objects if (room := _ROOMS.get(note.kind))), "living space")
    near = getattr(facts.pointed("near"), "kind", "furniture")
    place = "" if facts.note(facts.now.object_id) else f" {whereabouts(facts)}"
    pleasures = [
        f"{_PLEASURES[note.kind]} the {note.kind}"
        for note in facts.objects
        if note.kind in _PLEASURES
    ]
    answers = {
        "why": f"{state}, perhaps {ACTIVITY_TABLE[activity or OTHER].reason}",
        "deed": f"perhaps {person.he} {did} {ACTIVITY_TABLE[deed].reason}",
        "mood": f"I can't be sure, but {state}, which looks {'relaxed' if at_rest else 'active'}",
        "disturb": f"{state}, so "
        + ("now seems fine" if activity in ("sit", "stand") else "it may be better to wait"),
        "note": f"{state}{place}",
        "room": f"it looks like a {room}. {inventory(facts, 3)}",
        "enjoy": f"one could {' or '.join(list(dict.fromkeys(pleasures))[:2]) or 'enjoy the quiet'}",
        "improve": f"you could leave more space around the {near}, and add a plant or a lamp",
        "safety": f"I can't judge that fully, but take care around the {near}",
        "remark": f"I see that you are {doing_now(facts)}. Let me know if I can help",
    }
    return Exchange("open", question, sentence(answers[topic]))
