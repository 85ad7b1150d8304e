"""The people, verbs and things that fill a wording. Model-written."""

from dataclasses import dataclass

from his_gpt_core.world.kinds import KIND_OF_NAME


@dataclass(frozen=True)
class Subject:
    he: str
    him: str
    his: str
    be: str = "is"

    def forms(self) -> dict[str, str]:
        was, has, does, wants = {
            "is": ("was", "has", "does", "wants"),
            "am": ("was", "have", "do", "want"),
            "are": ("were", "have", "do", "want"),
        }[self.be]
        verbs = {"is": self.be, "was": was, "has": has, "does": does, "did": "did", "will": "will"}
        return {
            **{"he": self.he, "him": self.him, "his": self.his, "he wants": f"{self.he} {wants}"},
            **{f"{key} he": f"{verb} {self.he}" for key, verb in verbs.items()},
            **{f"he {key}": f"{self.he} {verb}" for key, verb in verbs.items()},
        }


PRONOUNS = (
    Subject("he", "him", "his"),
    Subject("she", "her", "her"),
    Subject("they", "them", "their", "are"),
    Subject("I", "me", "my", "am"),
)
ROLES = (
    "the person", "the person", "the person", "this person", "the man", "the woman", "the human", "the user",
    "that guy", "the resident", "the subject", "the individual", "my dad", "my mother", "grandma", "grandpa",
    "the lady", "our guest", "the patient", "the occupant", "my flatmate", "the kid", "my husband", "mum", "the figure",
    "person",
)  # fmt: skip
NAMES = ("Alice", "Bob", "Carlos", "Priya", "Wei", "Fatima", "John", "Maria", "Tom", "Olga", "Sam", "Kenji", "Emma",
         "Dave", "Noor", "Lucy", "Ahmed", "Greta", "Mr Jones", "Zoe")  # fmt: skip

# activity: verbs as "do/doing/did/done", each form followed by the rest of the phrase.
VERBS = {
    "sit": "sit/sitting/sat/sat; sit/sitting/sat/sat down; sit/sitting/sat/sat down; take/taking/took/taken a seat; "
    "sit/seated/sat/sat; settle/settling/settled/settled into a seat; have/having/had/had a sit-down",
    "stand": "stand/standing/stood/stood; stand/standing/stood/stood still; stand/upright/stood/stood; "
    "stay/staying/stayed/stayed on two feet; stop/stopping/stopped/stopped",
    "stand up": "stand/standing/stood/stood up; get/getting/got/got up; rise/rising/rose/risen; "
    "get/getting/got/gotten back up; leave/leaving/left/left the seat",
    "walk": "walk/walking/walked/walked; walk/walking/walked/walked over; walk/walking/walked/walked around; "
    "stroll/strolling/strolled/strolled; move/moving/moved/moved about; cross/crossing/crossed/crossed the room; "
    "pace/pacing/paced/paced; wander/wandering/wandered/wandered; walk/on the move/walked/walked",
    "lie": "lie/lying/lay/lain down; lie/lying/lay/lain; lay/laying/laid/laid down; "
    "recline/reclining/reclined/reclined; "
    "stretch/stretched/stretched/stretched out; lie/lying/lied/lain flat",
    "crouch": "crouch/crouching/crouched/crouched; squat/squatting/squatted/squatted down; kneel/kneeling/knelt/knelt",
    "bend": "bend/bending/bent/bent over; bend/bending/bent/bent down; stoop/stooping/stooped/stooped",
    "pick up": "pick/picking/picked/picked something up; lift/lifting/lifted/lifted something; "
    "pick/picking/picked/picked up an item; take/taking/took/taken something off the ground",
    "put down": "put/putting/put/put something down; set/setting/set/set something down",
    "carry": "carry/carrying/carried/carried something",
    "reach": "reach/reaching/reached/reached; reach/reaching/reached/reached out; "
    "grab/grabbing/grabbed/grabbed something; "
    "reach/reaching/reached/reached for something; extend/extending/extended/extended an arm",
    "wave": "wave/waving/waved/waved; wave/waving/waved/waved hello; wave/waving/waved/waved a hand; "
    "greet/greeting/greeted/greeted someone",
    "drink": "drink/drinking/drank/drunk; have/having/had/had a drink; take/taking/took/taken a sip; "
    "sip/sipping/sipped/sipped something; drink/drinking/drank/drunk water",
    "eat": "eat/eating/ate/eaten; have/having/had/had a meal; snack/snacking/snacked/snacked",
    "phone": "phone/phoning/phoned/phoned someone; make/making/made/made a call; "
    "talk/talking/talked/talked on the phone",
    "wipe": "wipe/wiping/wiped/wiped; clean/cleaning/cleaned/cleaned; scrub/scrubbing/scrubbed/scrubbed; "
    "wipe/wiping/wiped/wiped something down; dust/dusting/dusted/dusted; polish/polishing/polished/polished",
    "sweep": "sweep/sweeping/swept/swept; mop/mopping/mopped/mopped",
    "run": "run/running/ran/run; jog/jogging/jogged/jogged",
    "fall": "fall/falling/fell/fallen; fall/falling/fell/fallen over; collapse/collapsing/collapsed/collapsed; "
    "have/having/had/had a fall",
    "jump": "jump/jumping/jumped/jumped; hop/hopping/hopped/hopped",
    "exercise": "exercise/exercising/exercised/exercised; work/working/worked/worked out",
    "sleep": "sleep/sleeping/slept/slept; nap/napping/napped/napped; doze/asleep/dozed/dozed",
    "other": "dance/dancing/danced/danced; read/reading/read/read; sing/singing/sang/sung; cook/cooking/cooked/cooked; "
    "knit/knitting/knitted/knitted; smoke/smoking/smoked/smoked; juggle/juggling/juggled/juggled; "
    "swim/swimming/swam/swum; take/taking/took/taken any pills; sneeze/sneezing/sneezed/sneezed; "
    "paint/painting/painted/painted; iron/ironing/ironed/ironed; clap/clapping/clapped/clapped; "
    "climb/climbing/climbed/climbed; write/writing/wrote/written; do/doing/did/done a handstand",
}
COMMON_ACTIVITIES = (
    "sit",
    "sit",
    "walk",
    "stand",
    "stand up",
    "lie",
    "reach",
    "pick up",
    "drink",
    "wave",
    "wipe",
)
TRANSITIVE_VERBS = {
    "sit": "sit/sitting on; sit/seated on; sit/sitting in; sit/sitting down on; perch/perched on",
    "lie": "lie/lying on; lie/lying down on; lay/laying on; stretch/stretched out on; sleep/sleeping on",
    "reach": "reach/reaching for; reach/reaching into; reach/reaching towards; grab/grabbing at",
    "wipe": "wipe/wiping; clean/cleaning; scrub/scrubbing; wipe/wiping down",
    "stand": "stand/standing on",
    "pick up": "pick/picking up; lift/lifting; carry/carrying",
}

NOUNS = (
    *KIND_OF_NAME, "unicorn", "harp", "pool table", "sewing machine", "ladder", "safe", "globe", "hammock", "drum kit",
    "wheelchair", "cat tree", "ironing board", "projector", "umbrella stand", "water cooler", "dog bed", "bicycle",
    "remote", "keys", "telescope", "easel", "jacuzzi", "object", "filing cabinet", "bean bag",
)  # fmt: skip
COMMON_NOUNS = ("sofa", "couch", "chair", "table", "bed", "fridge", "tv", "window", "door", "desk", "floor", "shelf",
                "coffee table", "plant", "wardrobe", "lamp", "tv stand", "trash can", "ground", "cabinet")  # fmt: skip
ADJECTIVES = (
    "red", "blue", "green", "white", "black", "brown", "grey", "orange", "yellow", "big", "small", "tall", "other",
    "nearest", "closest", "farthest", "wooden", "little", "large", "second", "old", "Grandma's", "Dad's",
)  # fmt: skip
