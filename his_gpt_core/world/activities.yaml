# Every activity, and all that is known of it. `activities.py` explains the fields, and
# CONTRIBUTING.md how to add a row. Model-written.

stand:
  role: posture
  verbs: [stand/standing/stood/stood, stand/standing/stood/stood still, stand/upright/stood/stood,
    stay/staying/stayed/stayed on two feet, stop/stopping/stopped/stopped]
  transitive_verbs: [stand/standing on]
  past: stood still
  reason: to wait or think
walk:
  role: posture
  verbs: [walk/walking/walked/walked, walk/walking/walked/walked over,
    walk/walking/walked/walked around, stroll/strolling/strolled/strolled,
    move/moving/moved/moved about, cross/crossing/crossed/crossed the room, pace/pacing/paced/paced,
    wander/wandering/wandered/wandered, walk/on the move/walked/walked]
  preposition: to
  also_counts: [run]
  reason: to get somewhere
  asked_why: [walk over, walked over]
run:
  verbs: [run/running/ran/run, jog/jogging/jogged/jogged]
  preposition: to
turn:
  role: transition
  verbs: [turn/turning/turned/turned]
  asked_about: false
  annotated_as: stand
sit down:
  role: transition
  verbs: [sit/sitting/sat/sat down]
  asked_about: false
  annotated_as: sit
sit:
  role: posture
  verbs: [sit/sitting/sat/sat, sit/sitting/sat/sat down, sit/sitting/sat/sat down,
    take/taking/took/taken a seat, sit/seated/sat/sat, settle/settling/settled/settled into a seat,
    have/having/had/had a sit-down]
  transitive_verbs: [sit/sitting on, sit/seated on, sit/sitting in, sit/sitting down on,
    perch/perched on]
  past: sat down
  preposition: "on"
  need: drink
  caption_before_object: sitting on
  reason: to rest
  asked_why: [sit down, sat down]
  training_weight: 2.0
stand up:
  role: transition
  verbs: [stand/standing/stood/stood up, get/getting/got/got up, rise/rising/rose/risen,
    get/getting/got/gotten back up, leave/leaving/left/left the seat]
  preposition: from
  cue_word: rising
lie down:
  role: transition
  verbs: [lie/lying/lay/lain down]
  asked_about: false
  annotated_as: lie
lie:
  role: posture
  verbs: [lie/lying/lay/lain down, lie/lying/lay/lain, lay/laying/laid/laid down,
    recline/reclining/reclined/reclined, stretch/stretched/stretched/stretched out,
    lie/lying/lied/lain flat]
  transitive_verbs: [lie/lying on, lie/lying down on, lay/laying on, stretch/stretched out on,
    sleep/sleeping on]
  preposition: "on"
  need: dim
  caption_before_object: lying on
  reason: to rest or sleep
  asked_why: [lie down, lay down]
  training_weight: 1.0
get up:
  role: transition
  verbs: [get/getting/got/got up]
  asked_about: false
  annotated_as: stand up
fall:
  verbs: [fall/falling/fell/fallen, fall/falling/fell/fallen over,
    collapse/collapsing/collapsed/collapsed, have/having/had/had a fall]
crouch:
  role: posture
  verbs: [crouch/crouching/crouched/crouched, squat/squatting/squatted/squatted down,
    kneel/kneeling/knelt/knelt]
  past: crouched down
  also_counts: [pick up, put down]
kneel:
  verbs: [kneel/kneeling/knelt/knelt]
  asked_about: false
crawl:
  verbs: [crawl/crawling/crawled/crawled]
  asked_about: false
  preposition: to
bend:
  role: posture
  verbs: [bend/bending/bent/bent over, bend/bending/bent/bent down, stoop/stooping/stooped/stooped]
  also_counts: [pick up, put down, crouch]
pick up:
  verbs: [pick/picking/picked/picked something up, lift/lifting/lifted/lifted something,
    pick/picking/picked/picked up an item, take/taking/took/taken something off the ground]
  transitive_verbs: [pick/picking up, lift/lifting, carry/carrying]
  preposition: from
  also_counts: [put down, crouch, bend]
  need: set down
  caption_before_object: picking up
  reason: to tidy up
  asked_why: [pick that up, picked that up]
  training_weight: 1.0
put down:
  verbs: [put/putting/put/put something down, set/setting/set/set something down]
  preposition: "on"
  also_counts: [pick up]
  caption_before_object: putting down
carry:
  verbs: [carry/carrying/carried/carried something]
  preposition: to
  need: set down
  caption_before_object: carrying
reach:
  verbs: [reach/reaching/reached/reached, reach/reaching/reached/reached out,
    grab/grabbing/grabbed/grabbed something, reach/reaching/reached/reached for something,
    extend/extending/extended/extended an arm]
  transitive_verbs: [reach/reaching for, reach/reaching into, reach/reaching towards,
    grab/grabbing at]
  preposition: for
  also_counts: [open, push, pull]
  occupies_hands: true
  acts_on_object: true
  caption: reaching out
  caption_before_object: reaching for
  reason: to take something
  asked_why: [reach out, reached out]
  training_weight: 2.5
wave:
  verbs: [wave/waving/waved/waved, wave/waving/waved/waved hello, wave/waving/waved/waved a hand,
    greet/greeting/greeted/greeted someone]
  preposition: at
  occupies_hands: true
  reason: to greet someone
  asked_why: [wave, waved]
  training_weight: 1.0
drink:
  verbs: [drink/drinking/drank/drunk, have/having/had/had a drink, take/taking/took/taken a sip,
    sip/sipping/sipped/sipped something, drink/drinking/drank/drunk water]
  past: had a drink
  preposition: at
  also_counts: [hand to mouth]
  need: drink
  occupies_hands: true
  reason: out of thirst
  asked_why: [have a drink, had a drink]
  training_weight: 1.5
eat:
  verbs: [eat/eating/ate/eaten, have/having/had/had a meal, snack/snacking/snacked/snacked]
  preposition: at
  need: eat
  occupies_hands: true
  reason: out of hunger
phone:
  verbs: [phone/phoning/phoned/phoned someone, make/making/made/made a call,
    talk/talking/talked/talked on the phone]
  ongoing: on the phone
  past: used the phone
  preposition: at
  occupies_hands: true
  cue_word: phone
  reason: to talk to someone
wipe:
  verbs: [wipe/wiping/wiped/wiped, clean/cleaning/cleaned/cleaned,
    scrub/scrubbing/scrubbed/scrubbed, wipe/wiping/wiped/wiped something down,
    dust/dusting/dusted/dusted, polish/polishing/polished/polished]
  transitive_verbs: [wipe/wiping, clean/cleaning, scrub/scrubbing, wipe/wiping down]
  preposition: ""
  also_counts: [wash, sweep]
  need: clean
  occupies_hands: true
  acts_on_object: true
  caption: wiping something
  caption_before_object: wiping
  reason: to clean up
  asked_why: [wipe it, wiped it]
  training_weight: 1.5
wash:
  verbs: [wash/washing/washed/washed]
  asked_about: false
  preposition: at
  need: dishes
  occupies_hands: true
  acts_on_object: true
  reason: to clean up
sweep:
  verbs: [sweep/sweeping/swept/swept, mop/mopping/mopped/mopped]
  need: clean
  reason: to clean up
type:
  verbs: [type/typing/typed/typed]
  asked_about: false
  preposition: at
  occupies_hands: true
  acts_on_object: true
open:
  verbs: [open/opening/opened/opened]
  asked_about: false
  preposition: ""
  occupies_hands: true
  acts_on_object: true
  caption: opening something
  caption_before_object: opening
push:
  verbs: [push/pushing/pushed/pushed]
  asked_about: false
  preposition: ""
  acts_on_object: true
  caption_before_object: pushing
pull:
  verbs: [pull/pulling/pulled/pulled]
  asked_about: false
  preposition: ""
  acts_on_object: true
  caption_before_object: pulling
jump:
  verbs: [jump/jumping/jumped/jumped, hop/hopping/hopped/hopped]
exercise:
  verbs: [exercise/exercising/exercised/exercised, work/working/worked/worked out]
  need: drink
  occupies_hands: true
  reason: to keep fit
talk:
  verbs: [talk/talking/talked/talked]
  asked_about: false
  occupies_hands: true
other:
  verbs: [dance/dancing/danced/danced, read/reading/read/read, sing/singing/sang/sung,
    cook/cooking/cooked/cooked, knit/knitting/knitted/knitted, smoke/smoking/smoked/smoked,
    juggle/juggling/juggled/juggled, swim/swimming/swam/swum, take/taking/took/taken any pills,
    sneeze/sneezing/sneezed/sneezed, paint/painting/painted/painted, iron/ironing/ironed/ironed,
    clap/clapping/clapped/clapped, climb/climbing/climbed/climbed, write/writing/wrote/written,
    do/doing/did/done a handstand]
  ongoing: doing that
  past: did that
sleep:
  role: unobservable
  verbs: [sleep/sleeping/slept/slept, nap/napping/napped/napped, doze/asleep/dozed/dozed]
  preposition: "on"
hand to mouth:
  role: gesture
  verbs: [put/putting/put/put a hand to the mouth]
  asked_about: false
  ongoing: holding a hand to the mouth, perhaps to drink
  past: put a hand to the mouth, perhaps to drink
  preposition: at
