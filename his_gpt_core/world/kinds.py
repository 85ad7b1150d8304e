"""Common household objects: their other names, and the wider words that cover them."""

from functools import cache

# kind: (other names, wider words). An unlisted label is still understood, through its embedding.
_TABLE = """
sofa: couch, settee, loveseat, love seat, sectional, divan, futon, sofa bed, chaise longue | seat
chair: dining chair, kitchen chair, folding chair | seat
armchair: arm chair, easy chair, recliner, lounge chair, rocking chair | chair, seat
office chair: desk chair, swivel chair, computer chair | chair, seat
stool: bar stool, barstool, footstool, ottoman, pouf, pouffe | chair, seat
bench: | seat
exercise bench: weight bench, workout bench, gym bench, bench press | bench, seat, gym equipment
bed: mattress, bunk, bunk bed, double bed, single bed |
crib: cot, cradle |
table: |
dining table: dinner table, kitchen table | table
coffee table: low table | table
side table: end table, console table | table
desk: writing desk, workstation, work table, cubicle | table
nightstand: night stand, bedside table, night table, bedside cabinet | side table, cabinet, storage
cabinet: cupboard, sideboard, buffet, credenza, hutch, locker | storage
kitchen cabinet: kitchen cupboard, kitchen unit | cabinet, counter, storage
counter: countertop, worktop, kitchen counter, kitchen island, island |
wardrobe: closet, armoire, closet door | cabinet, storage
dresser: chest of drawers, drawers, drawer, bureau, commode, chest | cabinet, storage
tv stand: tv cabinet, television stand, television cabinet, tv unit, media console, media unit | cabinet, storage
shelf: shelves, shelving, shelving unit, rack | storage
bookcase: bookshelf, bookshelves, book shelf, book case | shelf, storage
shoe rack: shoe shelf, shoe cabinet | shelf, storage
coat rack: coat stand, hat stand, coat hook, clothes rack | storage
television: tv, telly, tv set, flat screen, tv screen | screen
monitor: computer screen, computer monitor, display | screen, computer
computer: pc, desktop |
laptop: notebook computer | computer, screen
tablet: ipad |
keyboard: |
printer: |
telephone: phone, landline |
speaker: loudspeaker, stereo, radio, hifi, sound system |
refrigerator: fridge, freezer, icebox, fridge freezer | appliance
stove: cooker, cooktop, hob, range, stovetop, burner | appliance
oven: | stove, appliance
microwave: microwave oven | oven, appliance
range hood: extractor hood, cooker hood, extractor fan | appliance
coffee maker: coffee machine, espresso machine, coffeemaker | appliance
kettle: teakettle | appliance
toaster: | appliance
dishwasher: | appliance
washing machine: washer, laundry machine | appliance
dryer: tumble dryer | appliance
sink: basin, washbasin, wash basin, tap, faucet, kitchen sink, washstand |
toilet: loo, wc, lavatory |
bathtub: bath, tub, bath tub |
shower: shower cabin, shower stall |
towel: towel rail, towel rack |
door: doorway, exit, entrance, front door, way out, folding door, sliding door |
window: |
curtain: drapes, drape, blinds, blind, shades |
stairs: staircase, stairway |
lamp: light, floor lamp, desk lamp, table lamp, wall lamp, reading lamp, standing lamp, sconce, spotlight |
chandelier: pendant lamp, ceiling lamp, ceiling light, hanging lamp, pendant light | lamp
plant: houseplant, house plant, potted plant, pot plant, flower, flowerpot, fern, greenery, ficus, cactus |
vase: | decoration
picture: painting, photo, photograph, poster, artwork, art, picture frame, photo frame, portrait, print | decoration
mirror: looking glass |
clock: wall clock, alarm clock |
rug: carpet, mat, floor mat | floor
floor: ground |
wall: partition |
ceiling: |
cushion: pillow, throw pillow |
blanket: duvet, quilt |
trash can: bin, trash, garbage can, rubbish bin, wastebasket, waste basket, trash bin, dustbin, garbage, waste bin,
    garbage bin, wastepaper basket, trashcan, recycling bin |
basket: laundry basket, hamper |
box: carton, crate |
bag: backpack, handbag, suitcase, rucksack |
fireplace: hearth, fire, mantelpiece, mantel, wood stove, fire place |
radiator: heater |
air conditioner: air conditioning, aircon, ac, ac unit, air con |
fan: ceiling fan |
piano: grand piano, upright piano | instrument
guitar: | instrument
exercise ball: gym ball, yoga ball, fitness ball, ball | gym equipment
barbell: weights, dumbbell | gym equipment
treadmill: running machine | gym equipment
exercise bike: stationary bike, spin bike | gym equipment
book: novel, magazine |
bottle: water bottle, wine bottle |
glass: cup, mug, tumbler, wine glass |
tableware: dishes, plate, crockery, bowl |
kitchen utensils: utensils, cutlery |
candle: candlestick, candle holder | decoration
ornament: figurine, statue, sculpture | decoration
toy: teddy bear, doll |
aquarium: fish tank |
whiteboard: blackboard, chalkboard |
vacuum cleaner: hoover, vacuum | appliance
"""


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


_ROWS = [
    (line.split(":")[0], *map(_words, line.split(":")[1].split("|")))
    for line in _TABLE.strip().replace("\n    ", " ").splitlines()
]
WIDER_WORDS: dict[str, tuple[str, ...]] = {str(kind): tuple(wider) for kind, _, wider in _ROWS}
KIND_OF_NAME: dict[str, str] = {
    **{word: word for _, _, wider in _ROWS for word in wider},
    **{name: str(kind) for kind, names, _ in _ROWS for name in (str(kind), *names)},
}


def singulars(noun: str) -> list[str]:
    """The noun, and what it would be if it is a plural."""
    endings = (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"))
    return [
        noun.removesuffix(plural) + single for plural, single in endings if noun.endswith(plural)
    ]


@cache
def kind_of(label: str) -> str:
    """The listed kind that a label names, by its last words if need be: `leather couch` is a `sofa`."""
    words = label.split()
    for first in range(len(words)):
        for noun in singulars(" ".join(words[first:])):
            if noun in KIND_OF_NAME:
                return KIND_OF_NAME[noun]
    return label


def is_a(label: str, kind: str) -> bool:
    return kind_of(label) == kind or kind in WIDER_WORDS.get(kind_of(label), ())
