# What a draft must account for. Keys are regular expressions, which match whole words in any case.

# Words that set a condition. They must be inside a span, or else the draft must hold one of these
# operators or choices. Those after the first few are the words' other senses.
conditions:
  # Times and amounts
  today|yesterday|tonight|overnight|tomorrow|noon|midnight|at night: ""
  (this|last|all) (morning|afternoon|evening|night|week|month|year): ""
  (mon|tues|wednes|thurs|fri|satur|sun)day: ""
  (NUMBER|an|half an?) ?((second|sec|minute|min|hour|hr|day|week)s?|[ap]m|o'clock): forecast on_side
  NUMBER ?(met(er|re)s?|c?m|feet|times)|twice: ""
  (at|since|before|after|than|least|most|within) NUMBER: on_side
  before(?= \w): before rank after previous compare pick forecast front
  after(?= \w): after rank before forecast
  # Sides and colours
  (his|her|my|their|the) left|left (of|hand|arm|foot|side): left locate parts
  (his|her|my|their|the) right|right (of|hand|arm|foot|side): right locate parts
  behind: behind locate forecast
  in front: front locate near approach
  red|blue|green|white|black|brown|gr[ae]y|yellow|pink|purple: colour
  # Negation, but not in "she's not up, is she?" or "or not"
  not(?!.*, \w+ s?he\?)(?<!or not)|without|never|except|apart from|other than: >-
    not ends choose always rank compare lasting can_reach can_see locate in_the_way again but
  # People
  (any|every|some)(one|body)|who: who anyone everyone about watch phone talk wave together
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
  drink(s|ing)?|drank|drunk: drink
  eat(s|en|ing)?|ate: eat
  asleep|sleep(s|ing)?|slept|nap(s|ped|ping)?: sleep
  wav(e|es|ed|ing): wave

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
