"""Conversation that is not a measurable question, so that tuning does not make every reply one about the room."""

import random
from collections.abc import Sequence

from his_gpt_core.corpus.annotations import Annotation
from his_gpt_core.corpus.captions import inventory
from his_gpt_core.corpus.phrasing import Person, doing_now, sentence, whereabouts
from his_gpt_core.corpus.questions import Exchange

# Model-written. Any prompt on the left gets the reply on the right.
_PLEASANTRIES = """
Hello!; Hi there.; Hey, robot.; Good morning!; hi; Good evening. = Hello! How can I help?
How are you?; How is your day going?; Are you well? = I'm doing well, thank you. How are you?
Thanks!; Thank you very much.; Cheers, that helps.; great, thanks = You're welcome!
Goodbye.; See you later!; Good night.; bye = Goodbye! Take care.
Who are you?; What are you?; What's your name?; Introduce yourself. = I'm a home assistant that can see this room.
What can you do?; What can I ask you? = I can tell you what someone is doing, and where things are.
I had a long day.; I feel sad.; I feel lonely.; Today was awful. = I'm sorry to hear that. Do you want to talk?
I had a great day!; I passed my exam.; I feel happy.; I got the job! = That's wonderful! Tell me more.
It's my birthday.; I turn forty today. = Happy birthday! I hope you have a lovely day.
Tell me a joke.; Say something funny.; Know any jokes? = Why did the robot go on holiday? It needed to recharge.
You are wrong.; That's not right. = I'm sorry, I do make mistakes. Please ask me again.
What's your favourite colour?; What is your favourite film? = I have no favourites. What is yours?
asdf; blah blah; qwerty uiop = Sorry, I didn't understand that.
"""
_TOPICS = """gravity, jazz, a volcano, democracy, the moon, a vaccine, chess, photosynthesis, a rainbow, the internet,
yoga, a glacier, inflation, an atom, poetry, a desert, electricity, a whale, origami, the Nile, a comet, football,
a violin, DNA, honey, a robot, an eclipse, algebra, a penguin, meditation, bread, a telescope, tea, an earthquake,
a sofa, a lamp"""
_PLACES = "France, Japan, Italy, Egypt, Canada, Spain, Kenya, Germany, China, Greece, Russia, India, Norway, Mexico"
_AIMS = """sleep better, learn a language, save money, stay fit, relax, remember names, make friends, focus at work,
train a puppy, grow tomatoes, write well, be on time"""
_CURIOSITIES = """Why is the sky blue?; Why do cats purr?; Who wrote Hamlet?; Who painted the Mona Lisa?;
What is two plus two?; Is it going to rain?; Can you sing?; Do you like music?;
How many days are in a week?; How many legs does a spider have?; What is the largest ocean?; What colour is grass?;
Who invented the telephone?; What do bees make?; Why do we sleep?; How far away is the sun?; Where is Paris?;
Where do kangaroos live?; What is the opposite of hot?; How do you say hello in Spanish?; Is the earth round?;
Can fish breathe air?; Suggest a name for a cat.; Recommend a hobby.; Name three fruits.; What is 5 times 6?;
When did the Second World War end?; Is walking good for you?; Why is sitting too long unhealthy?"""
_REASONS = {"sit": "to rest", "lie": "to rest or sleep", "drink": "out of thirst", "eat": "out of hunger",
            "wave": "to greet someone", "wipe": "to clean up", "sweep": "to clean up", "wash": "to clean up",
            "reach": "to take something", "pick up": "to tidy up", "walk": "to get somewhere",
            "exercise": "to keep fit", "phone": "to talk to someone", "stand": "to wait or think"}  # fmt: skip
_ROOMS = {"bed": "bedroom", "toilet": "bathroom", "stove": "kitchen", "sofa": "living room", "desk": "study"}
_ABOUT_THE_SCENE = {
    "why": "Why might {he} be doing that?; Why do you think {he_is} there?; What could explain {his} behaviour?",
    "mood": "How do you think {he} might feel?; Would you say {he_is} tired?; What mood might {he} be in?; "
    "What kind of person {is_he}?",
    "disturb": "Is this a good time to talk to {him}?; Should I disturb {him}?; Would {he} mind if I vacuumed now?",
    "note": "Write a short note about {him} for the carer.; Describe the scene in one line.; "
    "Tell a short story about {him}.; Write a line about {him}.",
    "room": "What do you think of this room?; Is this place cosy?; What is this room used for?; "
    "Would this room be good for a party?; What sort of person lives here?",
    "improve": "How could we improve this room?; How should I rearrange the furniture?; Any tips for decorating here?",
    "safety": "Is this room safe for a toddler?; Are there any hazards for {him}?; What should {he} be careful of?",
    "remark": "Say something nice to {him}.; What would you say to {him} now?; Start a conversation with {him}.",
}


def _split(text: str, separator: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(separator)]


def general_prompts() -> list[str]:
    """For the backbone to answer before it is tuned: it is then trained to keep its own replies."""
    return [
        *(form.format(topic) for topic in _split(_TOPICS, ",") for form in ("What is {}?", "Tell me about {}.")),
        *(
            form.format(place)
            for place in _split(_PLACES, ",")
            for form in ("What is the capital of {}?", "Where is {}?")
        ),
        *(form.format(aim) for aim in _split(_AIMS, ",") for form in ("How can I {}?", "What is the best way to {}?")),
        *_split(_CURIOSITIES, ";"),
    ]


def small_talk(own_replies: Sequence[tuple[str, str]], rng: random.Random) -> Exchange:
    if own_replies and rng.random() < 0.6:
        return Exchange("conversation", *rng.choice(own_replies))
    prompts, reply = rng.choice(_PLEASANTRIES.strip().splitlines()).split(" = ")
    return Exchange("conversation", rng.choice(_split(prompts, ";")), reply)


def open_question(facts: Annotation, rng: random.Random) -> Exchange:
    """A question about the scene that asks for an opinion."""
    topic, person = rng.choice(list(_ABOUT_THE_SCENE)), Person.in_reply_to(rng.choice(["he", "she", "they", "person"]))
    is_he = " ".join(reversed(person.he_is.rsplit(" ", 1)))
    question = rng.choice(_split(_ABOUT_THE_SCENE[topic], ";")).format(**vars(person), he_is=person.he_is, is_he=is_he)
    person, activity = Person.in_reply_to(question), facts.now.activity
    state, at_rest = f"{person.he_is} {doing_now(facts)}", activity in ("sit", "lie", "stand")
    room = next((room for note in facts.objects if (room := _ROOMS.get(note.kind))), "living space")
    near = getattr(facts.pointed("near"), "kind", "furniture")
    place = "" if facts.note(facts.now.object_id) else f" {whereabouts(facts)}"
    answers = {
        "why": f"{state}, perhaps {_REASONS.get(activity, 'as part of a chore')}",
        "mood": f"I can't be sure, but {state}, which looks {'relaxed' if at_rest else 'active'}",
        "disturb": f"{state}, so " + ("now seems fine" if activity in ("sit", "stand") else "it may be better to wait"),
        "note": f"{state}{place}",
        "room": f"it looks like a {room}. {inventory(facts, 3)}",
        "improve": f"you could leave more space around the {near}, and add a plant or a lamp",
        "safety": f"I can't judge that fully, but take care around the {near}",
        "remark": f"I see that you are {doing_now(facts)}. Let me know if I can help",
    }
    return Exchange("open", question, sentence(answers[topic]))
