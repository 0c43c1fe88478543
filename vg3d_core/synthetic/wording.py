"""The words of generated sentences. `{t}` is the target's name; `{a}` and `{b}` are anchors' names."""


def _options(text: str) -> list[str]:
    return [option.strip() for option in text.split(",")]


def _after_the_name(text: str) -> list[str]:
    return [f"the {{t}} {link}{option}" for option in _options(text) for link in ("", "", "", "that is ", "which is ")]


def _side(side: str) -> list[str]:
    return _after_the_name(
        f"{side} of the {{a}}, to the {side} of the {{a}}, on the {side} of the {{a}}, on the {side} side of the {{a}}"
    )


def _extreme(side: str) -> list[str]:
    return _options(
        f"the {side} {{t}}, the {side}most {{t}}, the {{t}} on the {side}, the {{t}} on the far {side}, "
        f"the {{t}} furthest to the {side}, the {{t}} on my {side}, the {{t}} on your {side}, the {side} hand {{t}}"
    )


def _facing(side: str) -> list[str]:
    return _options(
        f"facing the {{a}} the {{t}} on the {side}, the {{t}} on the {side} when facing the {{a}}, "
        f"when looking at the {{a}} the {side}most {{t}}, the {{t}} to your {side} if you face the {{a}}"
    )


def _adjectives(text: str) -> list[str]:
    return [f"the {option} {{t}}" for option in _options(text)]


PHRASES = {
    "any": _options("the {t}, the {t}, a {t}, that {t}, my {t}, {t}"),
    "color": _options("the {color} {t}, the {color} {t}, the {t} that is {color}, the {color} colored {t}"),
    "closest": _after_the_name("closest to the {a}, nearest the {a}, nearest to the {a}, closer to the {a}"),
    "farthest": _after_the_name(
        "farthest from the {a}, furthest from the {a}, far from the {a}, further away from the {a}"
    ),
    "near": _after_the_name(
        "next to the {a}, next to the {a}, near the {a}, by the {a}, beside the {a}, close to the {a}"
    ),
    "not_near": _after_the_name("not next to the {a}, not near the {a}, not by the {a}, away from the {a}"),
    "on": _after_the_name("on the {a}, on the {a}, on top of the {a}, sitting on the {a}, lying on the {a}"),
    "not_on": _after_the_name("not on the {a}, not on top of the {a}"),
    "supporting": _options("the {t} with the {a} on it, the {t} with a {a} on top, the {t} that has a {a} on it"),
    "above": _after_the_name("above the {a}, over the {a}, hanging above the {a}"),
    "below": _after_the_name("under the {a}, below the {a}, beneath the {a}, underneath the {a}"),
    "between": _after_the_name(
        "between the {a} and the {b}, in between the {a} and {b}, in the middle of the {a} and the {b}"
    ),
    "left_of": _side("left"),
    "right_of": _side("right"),
    "in_front_of": _after_the_name("in front of the {a}"),
    "behind": _after_the_name("behind the {a}, behind the {a}, in back of the {a}, beyond the {a}"),
    "leftmost": _extreme("left"),
    "rightmost": _extreme("right"),
    "second_from_left": _options("the second {t} from the left, the {t} second from the left"),
    "second_from_right": _options("the second {t} from the right, the {t} second from the right"),
    "middle": _options("the middle {t}, the {t} in the middle, the center {t}"),
    "facing_left": _facing("left"),
    "facing_right": _facing("right"),
    "nearest_to_viewer": _adjectives("nearest, closest, front")
    + _options("the {t} closest to me, the {t} nearest to you"),
    "farthest_from_viewer": _adjectives("farthest, furthest, rear")
    + _options("the {t} farthest from me, the {t} at the back"),
    "largest": _adjectives("largest, biggest, larger, bigger, big, large"),
    "smallest": _adjectives("smallest, smaller, small, little"),
    "tallest": _adjectives("tallest, taller, tall"),
    "shortest": _adjectives("shortest, shorter, short"),
    "highest": _adjectives("highest, higher, upper, top"),
    "lowest": _adjectives("lowest, lower, bottom"),
    "darkest": _adjectives("darkest, darker, dark"),
    "lightest": _adjectives("lightest, lighter, lighter colored"),
    "corner": _after_the_name("in the corner, in the corner of the room, closest to a corner"),
    "central": _after_the_name(
        "in the middle of the room, in the center of the room, closest to the centre of the room"
    ),
}

REQUESTS = _options(
    "{}, {}, {}, {}, {}, {}, pick up {}, pick up {}, find {}, grab {}, get {}, take {}, bring me {}, hand me {}, "
    "give me {}, fetch {}, go to {}, point at {}, where is {}, show me {}, look at {}, choose {}, select {}, "
    "i want {}, i need {}, it is {}, open {}, lift {}, pass me {}, locate {}, move to {}, pick {} up, bring {} to me, "
    "clean {}, turn on {}"
)
PLACINGS = _options(
    "put {} on {}, put {} on {}, place {} on {}, put {} in {}, put {} into {}, move {} to {}, bring {} to {}, "
    "take {} to {}, carry {} over to {}, set {} down on {}, put {} next to {}, place {} near {}, drop {} in {}, "
    "move {} onto {}, pick up {} and put it on {}, take {} and place it in {}, grab {} and bring it to {}, "
    "throw {} in {}, leave {} by {}"
)
COURTESIES = _options("please {}, {} please, can you {}, could you please {}, robot {}, hey robot {} thanks, now {}")
SMALL_TALK = _options(
    "hello, hello there, good morning, thank you, thanks a lot, stop, yes, no, okay, never mind, how are you today, "
    "what time is it, tell me a joke, it is raining outside, i am tired, see you later, wait a moment, who are you, "
    "that is great, what is the weather like, we should have lunch, i do not know, um, pick up, the, it, do it again"
)

SYNONYMS = {
    name: _options(others)
    for name, others in {
        "couch": "sofa, settee",
        "trash can": "bin, garbage can, trash bin, wastebasket, rubbish bin",
        "tv": "television",
        "refrigerator": "fridge",
        "picture": "painting, photo, poster",
        "monitor": "screen, computer monitor",
        "nightstand": "bedside table, night stand",
        "pillow": "cushion",
        "cabinet": "cupboard",
        "bookshelf": "bookcase",
        "telephone": "phone",
        "mug": "cup, coffee mug",
        "cup": "mug, glass",
        "laptop": "computer, notebook",
        "office chair": "chair, desk chair",
        "armchair": "chair, arm chair",
        "coffee table": "table",
        "end table": "side table, table",
        "desk": "table",
        "table": "desk",
        "backpack": "bag, rucksack",
        "curtain": "drape, curtains",
        "plant": "potted plant",
        "dresser": "chest of drawers",
        "bathtub": "tub, bath",
        "suitcase": "luggage",
        "box": "carton",
        "can": "tin",
    }.items()
}

OTHER_THINGS = _options(
    "apple, banana, orange, lemon, pear, tomato, potato, sandwich, cereal box, milk carton, cracker box, soup can, "
    "soda can, mustard bottle, ketchup, jar, spoon, fork, knife, spatula, pan, pot, sponge, napkin, glass, "
    "wine glass, pitcher, teapot, power drill, hammer, screwdriver, wrench, pliers, scissors, clamp, tape, glue, "
    "screw, bolt, gear, battery, cable, charger, remote control, phone, tablet, camera, headphones, wallet, keys, "
    "glasses, watch, pen, pencil, marker, eraser, stapler, notebook, folder, envelope, magazine, cube, block, "
    "cylinder, toy, teddy bear, doll, dice, toothbrush, toothpaste, shampoo, soap, comb, medicine, candle, "
    "flashlight, brush, glove, sock, cap, umbrella, basket, bin, tote, crate, pallet, bracket, gripper, sensor, "
    "motor, valve, flask, beaker, test tube, dog, cat, car, elephant, giraffe, tree, horse, rocket, boat, pizza, "
    "cookie, chips, egg, bread, cheese, juice box, water bottle"
)
