# The scenarios' homes, in metres. x runs east and y north. `homes.py` explains the fields.
# Questions depend on these numbers, so add a new home rather than change one.

open plan:
  areas:
    living room: [0, 4.4, 0, 5.5]
    kitchen: [4.4, 7, 0, 5.5]
  walls: [[0, 7, 0, 0], [0, 7, 5.5, 5.5], [0, 0, 0, 5.5], [7, 7, 0, 5.5]]
  pieces:
    sofa: {colour: blue, box: [0.8, 2.9, 0.1, 1.0, 0, 0.85], back: south}
    coffee table: {colour: brown, box: [1.3, 2.4, 1.9, 2.5, 0, 0.42], has_legs: true}
    book: {colour: red, box: [1.5, 1.75, 2.1, 2.3, 0.42, 0.47]}
    armchair: {colour: red, box: [0.1, 1.0, 2.9, 3.8, 0, 0.95], back: west}
    floor lamp: {colour: yellow, box: [0.15, 0.5, 0.3, 0.65, 0, 1.6]}
    tv stand: {colour: white, box: [1.2, 2.7, 5.0, 5.4, 0, 0.5]}
    television: {colour: black, box: [1.4, 2.5, 5.2, 5.3, 0.5, 1.2]}
    bookcase: {colour: brown, box: [3.3, 4.2, 0.1, 0.45, 0, 1.9]}
    plant: {colour: green, box: [0.15, 0.65, 4.8, 5.3, 0, 1.1]}
    window: {colour: white, box: [0.02, 0.06, 1.3, 2.5, 0.9, 2.0]}
    door: {colour: brown, box: [3.2, 4.1, 5.44, 5.48, 0, 2.1]}
    counter: {colour: grey, box: [4.6, 5.7, 4.85, 5.45, 0, 0.9]}
    kettle: {colour: red, box: [4.7, 4.9, 4.9, 5.1, 0.9, 1.15]}
    microwave: {colour: black, box: [5.2, 5.68, 5.1, 5.45, 0.9, 1.2]}
    sink: {colour: white, box: [5.72, 6.3, 4.85, 5.45, 0, 0.9]}
    stove: {colour: black, box: [6.32, 6.95, 4.85, 5.45, 0, 0.9]}
    refrigerator: {colour: white, box: [6.3, 6.95, 3.4, 4.1, 0, 1.8]}
    trash can: {colour: grey, box: [6.6, 6.9, 2.75, 3.05, 0, 0.6]}
    dining table: {colour: brown, box: [5.2, 6.3, 1.0, 1.9, 0, 0.75], has_legs: true}
    vase: {colour: purple, box: [5.65, 5.8, 1.3, 1.45, 0.75, 1.05]}
    yellow chair: {label: chair, colour: yellow, box: [5.53, 5.97, 2.15, 2.6, 0, 0.9], back: north}
    green chair 1: {label: chair, colour: green, box: [5.53, 5.97, 0.45, 0.9, 0, 0.9], back: south}
    green chair 2: {label: chair, colour: green, box: [6.4, 6.85, 1.23, 1.67, 0, 0.9], back: east}
  spots:
    door: {place: [3.65, 4.7], heading_deg: -90}
    middle: {place: [3.3, 3.0], heading_deg: -90}
    kitchen: {place: [5.0, 3.6], heading_deg: 180}
    beside the table: {place: [4.7, 2.5]}
    sofa's end: {place: [3.4, 1.9]}
    sofa: {place: [1.85, 1.3], heading_deg: 90, seat: [1.85, 0.75]}
    armchair: {place: [1.3, 3.35], heading_deg: 0, seat: [0.75, 3.35]}
    yellow chair: {place: [5.2, 2.3], heading_deg: -90, seat: [5.75, 2.3]}
    refrigerator: {place: [5.78, 3.75], heading_deg: 0}
    kettle: {place: [4.7, 4.5], heading_deg: 90}
    bookcase: {place: [3.75, 0.97], heading_deg: -90}
    plant: {place: [1.1, 4.35], heading_deg: 135}

flat:
  areas:
    living room: [0, 5.5, 0, 3.3]
    kitchen: [5.5, 10, 0, 3.3]
    hallway: [0, 10, 3.3, 4.7]
    bedroom: [0, 4.5, 4.7, 8]
    bathroom: [4.5, 7, 4.7, 8]
    sewing room: [7, 10, 4.7, 8]
  walls: [[0, 10, 0, 0], [0, 10, 8, 8], [0, 0, 0, 8], [10, 10, 0, 8],
    [0, 3.8, 3.3, 3.3], [4.8, 6.2, 3.3, 3.3], [7.2, 10, 3.3, 3.3], [5.5, 5.5, 0, 3.3],
    [0, 3.2, 4.7, 4.7], [4.2, 5.2, 4.7, 4.7], [6.2, 7.6, 4.7, 4.7], [8.6, 10, 4.7, 4.7],
    [4.5, 4.5, 4.7, 8], [7, 7, 4.7, 8]]
  pieces:
    sofa: {colour: green, box: [0.1, 1.0, 0.6, 2.6, 0, 0.85], back: west}
    coffee table: {colour: white, box: [1.9, 2.5, 0.8, 1.7, 0, 0.42], has_legs: true}
    Grandpa's chair: {label: armchair, is_named: true, colour: red,
      box: [3.0, 3.9, 0.1, 0.95, 0, 1.0], back: south}
    tv stand: {colour: brown, box: [5.0, 5.4, 0.8, 2.2, 0, 0.5]}
    television: {colour: black, box: [5.2, 5.3, 1.0, 2.0, 0.5, 1.15]}
    piano: {colour: black, box: [1.5, 2.9, 2.7, 3.22, 0, 1.25]}
    plant: {colour: green, box: [4.9, 5.35, 0.1, 0.55, 0, 1.0]}
    counter: {colour: white, box: [9.35, 9.95, 0.1, 1.2, 0, 0.9]}
    kettle: {colour: blue, box: [9.4, 9.6, 0.5, 0.7, 0.9, 1.15]}
    kitchen sink: {label: sink, colour: grey, box: [9.35, 9.95, 1.22, 1.8, 0, 0.9]}
    stove: {colour: black, box: [9.35, 9.95, 1.82, 2.4, 0, 0.9]}
    refrigerator: {colour: grey, box: [9.3, 9.95, 2.55, 3.2, 0, 1.75]}
    dining table: {colour: brown, box: [6.0, 7.2, 0.75, 1.55, 0, 0.75], has_legs: true}
    pill box: {label: box, is_named: true, colour: orange, box: [6.1, 6.3, 0.9, 1.05, 0.75, 0.83]}
    blue chair: {label: chair, colour: blue, box: [6.38, 6.82, 1.8, 2.25, 0, 0.9], back: north}
    white chair: {label: chair, colour: white, box: [6.38, 6.82, 0.2, 0.65, 0, 0.9], back: south}
    front door: {label: door, is_named: true, colour: brown, box: [0.02, 0.06, 3.55, 4.45, 0, 2.1]}
    shoe rack: {colour: brown, box: [1.2, 2.0, 4.38, 4.65, 0, 0.5]}
    charging station: {label: box, is_named: true, colour: black,
      box: [9.6, 9.95, 3.8, 4.2, 0, 0.35]}
    bed: {colour: blue, box: [0.1, 2.2, 5.7, 7.2, 0, 0.5]}
    nightstand: {colour: white, box: [0.1, 0.55, 7.35, 7.8, 0, 0.55]}
    lamp: {colour: yellow, box: [0.2, 0.45, 7.45, 7.7, 0.55, 0.95]}
    wardrobe: {colour: brown, box: [3.0, 4.4, 7.35, 7.95, 0, 2.2]}
    toilet: {colour: white, box: [4.95, 5.4, 7.25, 7.95, 0, 0.8], back: north}
    bathroom sink: {label: sink, colour: white, box: [4.55, 5.0, 5.5, 6.1, 0, 0.85]}
    bathtub: {colour: white, box: [6.25, 6.95, 6.2, 7.95, 0, 0.55]}
    desk: {colour: brown, box: [8.2, 9.6, 7.3, 7.95, 0, 0.75], has_legs: true}
    pink chair: {label: chair, colour: pink, box: [8.68, 9.12, 6.6, 7.05, 0, 0.9], back: south}
    bookcase: {colour: white, box: [9.6, 9.95, 5.1, 6.1, 0, 1.9]}
  spots:
    front door: {place: [0.7, 3.9], heading_deg: 0}
    outside the living room: {place: [4.3, 3.9]}
    outside the kitchen: {place: [6.7, 3.9]}
    outside the bedroom: {place: [3.7, 4.1]}
    outside the bathroom: {place: [5.7, 4.1]}
    outside the sewing room: {place: [8.1, 4.1]}
    living room: {place: [4.3, 2.4], heading_deg: 180}
    beside the piano: {place: [2.2, 2.2]}
    kitchen door: {place: [6.7, 2.75]}
    kitchen: {place: [7.8, 2.4], heading_deg: -45}
    bedroom: {place: [3.6, 5.3]}
    bathroom: {place: [5.7, 5.2]}
    sewing room: {place: [8.1, 5.4]}
    sofa: {place: [1.3, 2.1], heading_deg: 0, seat: [0.75, 2.1]}
    Grandpa's chair: {place: [3.45, 1.25], heading_deg: 90, seat: [3.45, 0.7]}
    blue chair: {place: [7.15, 1.95], heading_deg: -90, seat: [6.6, 1.95]}
    pink chair: {place: [8.35, 6.9], heading_deg: 90, seat: [8.9, 6.9]}
    toilet: {place: [5.17, 6.95], heading_deg: -90, seat: [5.17, 7.45]}
    bed: {place: [2.5, 6.45], heading_deg: 0, seat: [2.0, 6.45]}
    refrigerator: {place: [8.78, 2.8], heading_deg: 0}
    kettle: {place: [9.0, 0.7], heading_deg: 0}
    bathroom sink: {place: [5.45, 5.8], heading_deg: 180}
    wardrobe: {place: [3.6, 6.83], heading_deg: 90}
    bookcase: {place: [9.08, 5.6], heading_deg: 0}
