"""Conversation that is not about the room, so that tuning does not make every reply one about it.

Model-written.
"""

import random
from collections.abc import Sequence

from his_gpt_core.corpus.text.questions import Exchange

_OWN_REPLY_SHARE = 0.68  # The rest are pleasantries.
_UNPUNCTUATED_SHARE = 0.15

# Each reply, and the prompts that get it.
_PLEASANTRIES = {
    "Hello! How can I help?": "Hello!; Hi there.; Hey, robot.; Good morning!; hi; Good evening.",
    "I'm doing well, thank you. How are you?": (
        "How are you?; How is your day going?; Are you well?; How's it going?"
    ),
    "You're welcome!": "Thanks!; Thank you very much.; Cheers, that helps.; great, thanks",
    "Goodbye! Take care.": "Goodbye.; See you later!; Good night.; bye",
    "I'm a home assistant that can see this room.": (
        "Who are you?; What are you?; What's your name?; Introduce yourself."
    ),
    "I'm a home assistant, not a person.": (
        "Are you a robot?; Are you human?; Am I talking to a machine?"
    ),
    "I can tell you what someone is doing, and where things are.": (
        "What can you do?; What can I ask you?"
    ),
    "I'm sorry to hear that. Do you want to talk?": (
        "I had a long day.; I feel sad.; I feel lonely.; Today was awful."
    ),
    "I'm so sorry. That must be hard.": (
        "I failed my test.; My cat died.; I lost my job.; I miss my family."
    ),
    "That's natural. What worries you most?": (
        "I'm nervous about tomorrow.; I'm worried about my interview.; I'm scared."
    ),
    "That's wonderful! Tell me more.": (
        "I had a great day!; I passed my exam.; I feel happy.; I got the job!; We won!"
    ),
    "How lovely! I hope you enjoy it.": (
        "My son is visiting on Sunday.; I'm going on holiday.; We got a puppy."
    ),
    "Happy birthday! I hope you have a lovely day.": "It's my birthday.; I turn forty today.",
    "Why did the robot go on holiday? It needed to recharge.": (
        "Tell me a joke.; Say something funny.; Know any jokes?"
    ),
    "I'm sorry, I do make mistakes. Please ask me again.": "You are wrong.; That's not right.",
    "Thank you, that's kind of you.": "You're very clever.; Well done.; I like you.; Good robot.",
    "I have no favourites. Do you?": (
        "What's your favourite colour?; What is your favourite film?; Which food do you like?"
    ),
    "Not really, as I'm a program. Do you?": (
        "Do you like music?; Do you have feelings?; Do you ever dream?; Can you sing?"
    ),
    "I can't look that up, sorry.": (
        "Is it going to rain?; What's the weather like?; Any news today?; Who won last night?"
    ),
    "I have no clock or calendar, sorry.": (
        "What time is it?; What day is it today?; What's the date?"
    ),
    "Sorry, I didn't understand that.": "asdf; blah blah; qwerty uiop",
}

_THINGS = """
    gravity, jazz, a volcano, democracy, the moon, a vaccine, chess, photosynthesis, a rainbow,
    the internet, yoga, a glacier, inflation, an atom, poetry, a desert, electricity, a whale,
    origami, the Nile, a comet, football, a violin, DNA, honey, a robot, an eclipse, algebra,
    a penguin, meditation, bread, a telescope, tea, an earthquake, a sofa, a lamp, Mars,
    the Roman Empire, a black hole, opera, a mortgage, the heart, a computer virus, Buddhism, sushi,
    a fridge, a piano, the Olympics, a verb, climate change, a coral reef, the Renaissance,
    a battery, tennis, a fossil
"""
_PLACES = """
    France, Japan, Italy, Egypt, Canada, Spain, Kenya, Germany, China, Greece, Russia, India,
    Norway, Mexico, Peru, Ireland, Poland, Thailand, Brazil, Sweden, Cuba, Austria
"""
_AIMS = """
    sleep better, learn a language, save money, stay fit, relax, remember names, make friends,
    focus at work, train a puppy, grow tomatoes, write well, be on time, boil an egg, make tea,
    cook rice, remove a stain, stop hiccups, learn the guitar, eat well, plan a trip,
    prepare for an exam, keep bread fresh, treat a cold, start running
"""
_WORKS = """
    wrote Hamlet, painted the Mona Lisa, invented the telephone, wrote Pride and Prejudice,
    discovered gravity, composed the Moonlight Sonata, wrote Harry Potter, invented the light bulb,
    discovered penicillin, built the pyramids, first walked on the moon, wrote the Odyssey,
    founded Microsoft, painted The Starry Night, wrote Moby Dick, was the first American president,
    wrote Frankenstein, directed Jaws, developed the theory of evolution
"""
_PEOPLE = """
    Albert Einstein, Marie Curie, Mozart, Cleopatra, Napoleon, Gandhi, Picasso, Julius Caesar,
    Jane Austen, Nelson Mandela, Isaac Newton, Elvis Presley
"""
_ANIMALS = """
    cows, pandas, owls, sharks, rabbits, bees, kangaroos, frogs, lions, camels, polar bears, horses
"""
_WORDS = """
    hot, happy, big, fast, early, dark, empty, brave, quiet, ancient, cheap, polite
"""
_WHYS = """
    is the sky blue, do cats purr, do we sleep, do leaves turn brown, is the sea salty,
    do birds sing, do people yawn, does ice float, is exercise good for you, do we have seasons,
    do dogs wag their tails, does bread rise, is sitting too long unhealthy, do people keep plants,
    do stars twinkle, do we need water
"""
_IDEAS = """
    a name for a cat, a hobby, a good book, a film for tonight, a healthy breakfast,
    a gift for my mother, a game for children, a simple dinner, a place for a holiday, a song,
    a name for a boat, a weekend activity
"""
_KINDS = """
    fruits, colours, planets, animals, vegetables, sports, rivers, instruments, flowers, countries
"""
_OTHERS = """
    What is two plus two?; How many days are in a week?; How many legs does a spider have?;
    What is the largest ocean?; What colour is grass?; How far away is the sun?; Where is Paris?;
    What is 5 times 6?; How do you say hello in Spanish?; Is the earth round?;
    Can fish breathe air?; When did the Second World War end?; Is walking good for you?;
    How many months are in a year?; What is the highest mountain?; Which planet is the biggest?;
    How long does an egg take to boil?; What is ten minus three?; Are tomatoes fruit?;
    Can dogs eat chocolate?; How does a plane fly?; How does a microwave work?;
    Where does coffee come from?; What is cheese made of?; When did the Titanic sink?;
    How many hours should an adult sleep?; Which animal is the fastest?; Is coffee bad for me?;
    What is paper made from?; How tall is the Eiffel Tower?; Do plants need light?;
    What comes after Tuesday?; How do you say thank you in French?;
    Which is bigger, the sun or the moon?; Tell me an interesting fact.;
    Give me some encouragement.; What makes a good friend?; What is the meaning of life?;
    How is glass made?
"""
# Each list above, and the prompts that its entries are put into.
_TEMPLATES = {
    _THINGS: ("What is {}?", "Tell me about {}.", "Can you explain what {} is?"),
    _PLACES: ("What is the capital of {}?", "Where is {}?", "Which language do they speak in {}?"),
    _AIMS: ("How can I {}?", "What is the best way to {}?", "Any tips on how to {}?"),
    _WORKS: ("Who {}?", "Do you know who {}?"),
    _PEOPLE: ("Who was {}?", "What is {} famous for?"),
    _ANIMALS: ("What do {} eat?", "Where do {} live?"),
    _WORDS: ("What is the opposite of {}?", "What does {} mean?"),
    _WHYS: ("Why {}?",),
    _IDEAS: ("Suggest {}.", "Can you recommend {}?"),
    _KINDS: ("Name three {}.",),
}


def _split_list(text: str, separator: str) -> list[str]:
    """The entries of a list that is written as text, which may wrap anywhere."""
    return [" ".join(part.split()) for part in text.split(separator)]


def general_prompts() -> list[str]:
    """For the backbone to answer before it is tuned: it is then trained to keep its own replies."""
    prompts = []
    for entries, templates in _TEMPLATES.items():
        for entry in _split_list(entries, ","):
            prompts += [template.format(entry) for template in templates]
    return prompts + _split_list(_OTHERS, ";")


def small_talk(own_replies: Sequence[tuple[str, str]], rng: random.Random) -> Exchange:
    """One exchange that is not about the room.

    Args:
        own_replies: Pairs of a general prompt and the untuned backbone's reply. There may be none.
    """
    if own_replies and rng.random() < _OWN_REPLY_SHARE:
        prompt, reply = rng.choice(own_replies)
    else:
        reply = rng.choice(list(_PLEASANTRIES))
        prompt = rng.choice(_split_list(_PLEASANTRIES[reply], ";"))
    if rng.random() < _UNPUNCTUATED_SHARE:
        prompt = prompt.lower().rstrip("?.!")
    return Exchange("conversation", prompt, reply)
