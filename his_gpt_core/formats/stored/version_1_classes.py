"""The class lists that version 1 of HIS-GPT's weights and of training checkpoints left unsaid.

Later versions carry their own. These describe files that users hold, so they never change.
"""

ACTIVITIES = (
    "stand", "walk", "run", "turn", "sit down", "sit", "stand up", "lie down", "lie", "get up",
    "fall", "crouch", "kneel", "crawl", "bend", "pick up", "put down", "carry", "reach", "wave",
    "drink", "eat", "phone", "wipe", "wash", "sweep", "type", "open", "push", "pull", "jump",
    "exercise", "talk", "other",
)  # fmt: skip
CUE_WORDS = {
    "stand": "standing", "walk": "walking", "run": "running", "sit": "sitting",
    "stand up": "rising", "lie": "lying", "fall": "falling", "crouch": "crouching",
    "kneel": "kneeling", "crawl": "crawling", "bend": "bending", "pick up": "picking",
    "put down": "putting", "carry": "carrying", "reach": "reaching", "wave": "waving",
    "drink": "drinking", "eat": "eating", "phone": "phone", "wipe": "wiping", "wash": "washing",
    "sweep": "sweeping", "type": "typing", "open": "opening", "push": "pushing", "pull": "pulling",
    "jump": "jumping", "exercise": "exercising", "talk": "talking",
}  # fmt: skip
LABELS = (
    "floor", "wall", "chair", "armchair", "office chair", "stool", "bench", "sofa", "bed",
    "dining table", "coffee table", "side table", "table", "desk", "cabinet", "wardrobe", "dresser",
    "nightstand", "tv stand", "kitchen counter", "wall cabinet", "bookcase", "shelf", "shoe rack",
    "television", "monitor", "laptop", "refrigerator", "stove", "microwave", "range hood", "sink",
    "toilet", "bathtub", "washing machine", "fireplace", "piano", "radiator", "plant", "trash can",
    "floor lamp", "table lamp", "pendant lamp", "wall lamp", "exercise ball", "exercise bench",
    "barbell", "box", "bag", "cushion", "vase", "bottle", "cup", "book", "rug", "picture", "mirror",
    "curtain", "door", "window", "wheelchair", "bean bag", "crib", "coffee maker", "shower",
    "treadmill", "exercise bike", "suitcase", "laundry basket", "printer", "speaker", "fan",
    "air conditioner", "clothes rack", "guitar", "toy", "shoes", "clock", "phone", "kettle", "bowl",
    "toaster",
)  # fmt: skip
