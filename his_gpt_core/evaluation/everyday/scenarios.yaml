# What everyone does, on the clock in Paris. `acting.py` explains the steps.
# Questions depend on these scripts, so add a new scenario rather than change one.

living_room:
  about: One person, who has no name, over two minutes in a living room with a kitchen corner.
  home: open plan
  start: 2026-03-10 15:00:00
  now: 2026-03-10 15:02:10
  people:
  - id: "1"
    steps:
    - {do: enter, at: door}
    - {do: stand, seconds: 5}
    - {do: reach, at: refrigerator, hand: right, seconds: 6}
    - {do: reach, at: kettle, hand: right, seconds: 4}
    - {do: sit, at: yellow chair, seconds: 20}
    - {do: reach, at: refrigerator, hand: right, seconds: 3}
    - {do: crouch, at: plant, seconds: 6}
    - {do: reach, at: bookcase, hand: left, seconds: 5}
    - {do: sit, at: sofa}

flat:
  about: One person, who has no name, goes through a flat of six rooms, and then to bed.
  home: flat
  start: 2026-03-11 22:10:00
  now: 2026-03-11 22:14:00
  people:
  - id: "1"
    steps:
    - {do: enter, at: front door}
    - {do: stand, seconds: 4}
    - {do: sit, at: Grandpa's chair, seconds: 35}
    - {do: reach, at: refrigerator, hand: right, seconds: 5}
    - {do: sit, at: blue chair, seconds: 15}
    - {do: bend, at: bathroom sink, seconds: 12}
    - {do: reach, at: wardrobe, hand: left, seconds: 6}
    - {do: lie, at: bed}

fall:
  about: Anna falls and stays on the floor. Ben stands, and then sits down.
  home: open plan
  start: 2026-03-12 10:30:00
  now: 2026-03-12 10:33:00
  people:
  - id: "1"
    name: Anna
    size: 0.94
    steps:
    - {do: enter, at: sofa}
    - {do: stand, seconds: 3}
    - {do: sit, at: sofa, seconds: 25}
    - {do: reach, at: bookcase, hand: right, seconds: 5}
    - {do: stand, at: middle, seconds: 4}
    - {do: fall}
  - id: "2"
    name: Ben
    size: 1.05
    steps:
    - {do: enter, at: kettle}
    - {do: stand, seconds: 10}
    - {do: reach, at: kettle, hand: right, seconds: 6}
    - {do: reach, at: refrigerator, hand: left, seconds: 5}
    - {do: stand, at: kitchen, until: "10:32:10"}
    - {do: sit, at: yellow chair}

visitors:
  about: Clara, David and a third person, who has no name, in a flat. David has left.
  home: flat
  start: 2026-03-14 17:00:00
  now: 2026-03-14 17:12:00
  people:
  - id: "1"
    name: Clara
    size: 0.94
    steps:
    - {do: enter, at: kitchen}
    - {do: stand, seconds: 5}
    - {do: reach, at: kettle, hand: right, seconds: 8}
    - {do: sit, at: blue chair, until: "17:03:00"}
    - {do: sit, at: sofa}
  - id: "2"
    name: David
    size: 1.06
    steps:
    - {do: enter, at: front door, until: "17:01:00"}
    - {do: stand, seconds: 3}
    - {do: sit, at: Grandpa's chair, until: "17:05:00"}
    - {do: reach, at: bookcase, hand: right, seconds: 6}
    - {do: leave, at: front door}
  - id: "3"
    steps:
    - {do: enter, at: front door, until: "17:08:00"}
    - {do: stand, seconds: 3}
    - {do: reach, at: refrigerator, hand: left, seconds: 6}
    - {do: stand, at: kitchen, until: "17:11:50"}
    - {do: raise, hand: right}

long_day:
  about: Margaret, who lives alone in a flat, from yesterday evening to this afternoon.
    She takes supper, breakfast and lunch at the dining table, on the blue chair.
  home: flat
  start: 2026-03-16 18:30:00
  now: 2026-03-17 16:30:00
  people:
  - id: "1"
    name: Margaret
    size: 0.96
    steps:
    - {do: enter, at: front door}
    - {do: stand, seconds: 4}
    - {do: reach, at: refrigerator, hand: right, seconds: 6}
    - {do: sit, at: blue chair, until: "19:15:00"}
    - {do: sit, at: sofa, until: "22:00:00"}
    - {do: stand, at: bathroom sink, until: "22:15:00"}
    - {do: lie, at: bed, until: "03:10:00"}
    - {do: sit, at: toilet, until: "03:15:00"}
    - {do: lie, at: bed, until: "07:20:00"}
    - {do: sit, at: toilet, until: "07:25:00"}
    - {do: stand, at: bathroom sink, until: "07:40:00"}
    - {do: reach, at: wardrobe, hand: left, seconds: 8}
    - {do: reach, at: kettle, hand: right, seconds: 6}
    - {do: reach, at: refrigerator, hand: right, seconds: 5}
    - {do: sit, at: blue chair, until: "08:10:00"}
    - {do: sit, at: pink chair, until: "09:45:00"}
    - {do: leave, at: front door}
    - {do: enter, at: front door, until: "11:15:00"}
    - {do: stand, seconds: 4}
    - {do: sit, at: Grandpa's chair, until: "12:20:00"}
    - {do: reach, at: refrigerator, hand: right, seconds: 6}
    - {do: sit, at: blue chair, until: "13:00:00"}
    - {do: leave, at: front door}
    - {do: enter, at: front door, until: "13:30:00"}
    - {do: stand, seconds: 4}
    - {do: sit, at: sofa, until: "14:40:00"}
    - {do: stand, at: kitchen, seconds: 4}
    - {do: fall, seconds: 240}
    - {do: stand, seconds: 6}
    - {do: sit, at: blue chair, until: "15:00:00"}
    - {do: sit, at: toilet, until: "15:06:00"}
    - {do: sit, at: Grandpa's chair}
