"""What is plainly no claim: polite formulas, hedged opinions and suggestions.

Each is a closed list of words. The objects that one names must be there, and none may reassure
while someone is on the floor or has just fallen.
"""

from __future__ import annotations

from his_gpt_core.answering.generation.claims.scanner import Claim, Scanner, quoted
from his_gpt_core.answering.generation.claims.things import (
    HERE,
    NEAR,
    ROOM,
    TASTE,
    claim,
    take_present_thing,
    take_thing,
    with_details,
)
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.kinds import KINDS

_ALARMING = ('anyone(now(on(objects("floor"))))', 'anyone(ever(doing("fall"), last(600)))')
HEDGE = "perhaps|maybe|probably|possibly|presumably|most likely|likely"
_UNSURE = (
    "i (?:cannot|do not) (?:really )?(?:tell|say|know|judge|be sure|be certain)"
    "|i am not (?:sure|certain)|it is hard to (?:tell|say)"
)
_FORMULAS = (
    "hello there|hello|hi there|hi|hey|good (?:morning|afternoon|evening|night)|goodbye",
    "thank P|thanks|P are welcome|(?:i am )?(?:happy|glad) to help",
    "(?:i am )?sorry|i am afraid|unfortunately|i hope (?:this|that) helps",
    "(?:please |just )?let me know if (?:i can help|P need (?:anything(?: else)?|(?:any )?help))",
    r"how (?:can|may) i help(?: P)?(?: today)? \?|how are P(?: feeling| doing)?(?: today)? \?",
    r"is there anything (?:else )?(?:i can (?:do for P|help(?: P)? with)|P need) \?",
    r"(?:do P need|would P like) (?:anything(?: else)?|(?:any|some) help|a drink) \?",
    "(?:it is )?(?:nice|good|lovely) to see P|have a (?:nice|good|lovely) (?:day|evening)",
    # One word only, since `whether he is still bleeding` takes something for granted.
    rf"(?:{_UNSURE}) (?:if|whether) P (?:is|are|was|were) [a-z]+(?: or [a-z]+)?",
    f"(?:{_UNSURE}) (?:how P (?:feels?|is feeling)|what P (?:wants?|is thinking))",
    f"(?:{_UNSURE})(?: about)?(?: that| this| why)?(?: fully| for sure| for certain)?"
    "(?: from (?:here|what i (?:can )?(?:see|measure)))?",
    "i cannot judge P (?:health|mood)",
    "i am a home (?:assistant|robot)(?: that can see this room)?",
)
_MOOD = "(?:(?:quite|fairly|rather|very) )?(?:relaxed|active|busy|calm|comfortable|settled|at ease)"
_REASONS = "|".join(
    sorted(
        {*(row.reason for row in ACTIVITY_TABLE.values()), "to relax", "to take a break"},
        key=lambda reason: (-len(reason), reason),
    )
)
_SUGGESTING = (
    "(?:one|P|we|a guest|guests|someone) (?:could|might (?:like|want) to|may (?:like|want) to)",
    "(?:one|we|a guest|guests) (?:can|might|may)",
    "it (?:may|might|would|could) be (?:better|best|nice|wise|a good idea) to|it is best to",
    "i (?:would )?(?:suggest|recommend)(?: that)? P|why not|would P like to|please",
    "P should(?= check on )",
)
_WITH_A_THING = (
    *sorted({kind.pastime for kind in KINDS.values() if kind.pastime}, key=len, reverse=True),
    "(?:sit|sit down|rest|relax|read|read a book|lie down|take a break|unwind) (?:on|in|at|by)",
    "(?:leave|make) more (?:space|room) around|look out of",
)
_CAUTION = "(?:take care|be careful) (?:around|near|of|with)|watch out for|mind"
_ALONE = (
    "enjoy the quiet|read a book|take a break|relax|rest|read|wait",
    "check on P(?: right away| now| soon)?",
    "(?:ask|talk to|say hello to) P|offer P (?:a drink|some help|help)",
    "ask a (?:doctor|nurse|carer|pharmacist)",
)


def reassure(scanner: Scanner) -> None:
    """For words that say that all is well."""
    for truth in _ALARMING:
        scanner.claims.append(Claim(truth, "about(who(), wellbeing())", is_veto=True))
    scanner.claims.append(Claim("now(in_view())"))


def take_motive(scanner: Scanner, is_hedged: bool) -> bool:
    """`, perhaps to rest`. Without a hedge here or earlier, a motive is a claim."""
    is_a_guess = scanner.take(f"(?:, )?(?:{HEDGE})") or is_hedged
    if not is_a_guess or not scanner.take(_REASONS):
        return False
    reassure(scanner)
    return True


def formula_clause(scanner: Scanner) -> bool:
    return any(map(scanner.take, _FORMULAS))


def impression_clause(scanner: Scanner) -> bool:
    """`He seems relaxed`, `which looks active`, or `now seems fine`."""
    mood = f"(?:(?:P|which|that) )?(?:looks?|seems?|appears?)(?: to be)? {_MOOD}(?: and {_MOOD})?"
    timing = (
        "(?:now|this) (?:seems|looks|may be|might be)(?: like)? (?:fine|a good (?:time|moment))"
    )
    if not scanner.take(f"{mood}|{timing}(?: to talk(?: to P)?)?"):
        return False
    reassure(scanner)
    return True


def room_clause(scanner: Scanner) -> bool:
    """`It is cosy`, or `it looks like a kitchen`, which an area or its furniture must bear out."""
    if not scanner.take(f"(?:{ROOM}|it|this) (?:is|looks|seems|feels|appears)(?: like| to be)?"):
        return False
    has_article = scanner.take("an?")
    has_taste = scanner.take(f"{TASTE}(?: (?:and|,) {TASTE})*")
    if not has_article:
        scanner.take(HERE)
        return bool(has_taste)
    name = scanner.take_from(scanner.areas)
    if name is None:
        return bool(scanner.take("living space|room|space|place|home"))
    marks = (kind.name for kind in KINDS.values() if kind.marks_room == name)
    signs = [f"in_area(objects(), area({quoted(name)}))", *(f'objects("{each}")' for each in marks)]
    scanner.claims.append(Claim(" or ".join(f"exists({sign})" for sign in signs)))
    return True


def _take_named_thing(scanner: Scanner) -> bool:
    thing = take_thing(scanner)
    if thing is not None:
        claim(scanner, with_details(scanner, thing) or thing)
    return thing is not None


def _take_addition(scanner: Scanner) -> bool:
    """What is to be added need not be there."""
    if not scanner.take("add") or not scanner.sees("an?|some") or not take_thing(scanner):
        return False
    while scanner.attempt(_take_another_addition):
        pass
    return True


def _take_another_addition(scanner: Scanner) -> bool:
    return bool(scanner.take("(?:, or|, and|or|and|,)(?= (?:an?|some) )") and take_thing(scanner))


def _take_move(scanner: Scanner) -> bool:
    if not scanner.take("move") or not take_present_thing(scanner):
        return False
    has_goal = scanner.take(f"closer to|nearer to|away from|{NEAR}")
    return not has_goal or bool(scanner.take("P") or take_present_thing(scanner))


def _take_use(scanner: Scanner) -> bool:
    return any(map(scanner.take, (*_WITH_A_THING, _CAUTION))) and _take_named_thing(scanner)


def _take_action(scanner: Scanner) -> bool:
    rules = (_take_use, _take_addition, _take_move)
    return any(map(scanner.attempt, rules)) or any(map(scanner.take, _ALONE))


def _take_another_action(scanner: Scanner) -> bool:
    return bool(scanner.take(", or|, and|or|and|,")) and _take_action(scanner)


def suggestion_clause(scanner: Scanner) -> bool:
    """`One could sit on the sofa or watch the television`, or `take care around the table`."""
    is_offered = any(map(scanner.take, _SUGGESTING))
    scanner.take("also|always")
    if not is_offered and not scanner.sees(_CAUTION):
        return bool(scanner.take("take care"))
    if not _take_action(scanner):
        return False
    while scanner.attempt(_take_another_action):
        pass
    scanner.take(HERE)
    scanner.take(r"\?")
    return True
