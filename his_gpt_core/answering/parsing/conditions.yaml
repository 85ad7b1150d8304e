# What a draft must account for. Keys are regular expressions, which match whole words in any case.

# Words that set a condition, with _ for a span. They must be inside a span, or else the draft
# must hold one of these operators or choices. Some stand for the words' other senses.
conditions:
  # Times and amounts
  today|tonight|this (morning|afternoon|evening): wellbeing
  yesterday|overnight|tomorrow|noon|midnight|at night: ""
  (last|all) (morning|afternoon|evening|night)|(this|last|all) (week|month|year): ""
  in the (morning|afternoon|evening|night)|ago|just now: "when"
  (mon|tues|wednes|thurs|fri|satur|sun)day: ""
  (NUMBER|an|half an?) ?((second|sec|minute|min|hour|hr|day|week)s?|[ap]m|o'clock): forecast on_side
  NUMBER ?(met(er|re)s?|c?m|feet|times)|twice: ""
  (at|since|before|after|than|least|most|within) NUMBER: on_side
  before(?= \w)(?! i \w): before rank after previous compare pick forecast front
  after(?= \w): after rank before forecast
  in total|altogether|in all: so_far period count times after before rank
  first: first rank pick forecast after before
  longest: longest rank pick lasting
  (?<!no )(?<!not )(more than|further than|farther than|over|beyond) _ (from|away): but compare
  non-?stop|all along|the (whole|entire) time: always duration lasting so_far
  # Sides and colours
  (his|her|my|their|the) left|left (of|hand|arm|foot|side): left locate parts
  (his|her|my|their|the) right|right (of|hand|arm|foot|side): right locate parts
  behind: behind locate forecast
  in front: front locate near approach
  red|blue|green|white|black|brown|gr[ae]y|yellow|pink|purple: colour
  # Negation, but not in "she's not up, is she?" or "or not"
  not(?!.*, \w+ s?he\?)(?<!or not)|without|never|except|apart from|other than: >-
    not ends choose always rank compare lasting can_reach can_see locate in_the_way again
    together but
  (which|what) \w+ \w+n't|who \w+n't: not but always
  # People
  (any|every|some)(one|body)|who: who anyone everyone about rank pick choose together watch phone talk wave together
  alone|on (his|her|their|my) own|by (him|her|my)self: together who
  (any|every|some)(one|body) else: but together distance pick rank
  # Activities
  fall(s|en|ing)?|fell: fall sleep
  sit(s|ting)?|sat|seated: >-
    sit on stand_up activity plan parts touching forecast can_reach can_see on_side distance placed
  l(ie|ies|ying|ay|ain|aying): >-
    lie on sleep activity on_side placed in_the_way locate parts forecast touching
  stand(s|ing)?|stood: >-
    stand activity on_side placed in_the_way locate where near size can_reach can_see distance pick
    forecast order
  walk(s|ed|ing)?: >-
    walk speed forecast distance in_the_way activity can_reach pick near inside summary on_side
    starts ends
  drink(s|ing)?|drank|drunk: drink
  eat(s|en|ing)?|ate: eat
  asleep|sleep(s|ing)?|slept|nap(s|ped|ping)?: sleep
  wav(e|es|ed|ing): wave
  (crouch|squat)\w*: crouch
  kneel\w*|knelt: kneel
  crawl\w*: crawl
  bend(s|ing)?|bent: bend
  typing: type
  wash(es|ed|ing)?: wash other laundry dishes plan
  wip(e|es|ed|ing): wipe plan
  jump(s|ed|ing)?: jump
  running|ran: run so_far lasting
  exercis\w+: exercise
  facing: front behind locate looking_at activity
  motionless|(stock|perfectly|completely)[ -]still: moving
  anything (but|besides): but not

number: >-
  (\d+([.:]\d+)?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|nine)ty)

# Names of objects that a draft may use with no span, and what it must then hold.
objects:
  phone: phone
  telephone: phone
  seat: sit
  glass: drink
  cup: drink
  mug: drink
  exit: ends
  exits: ends
  clock: when
  box: size
  floor: sweep fall pick size
  ground: fall pick size
  dishes: wash

# Choices, and words of which a question must hold one for its draft to use them.
evidence:
  left: left\w*|both|l|port|(nine|9) o|(anti|counter)-?clockwise
  right: right\w*|both|r|starboard|(three|3) o|clockwise
  in_bed: bed\w*|up|a?w[ao]ke\w*|r[io]s\w*|turn(ed)? in|retired?|night|morning|day
