"""The words of generated sentences. In a template, `(a|b|)` is a choice; `{a}` and `{b}` are anchors."""

import re

import numpy as np

_CHOICE = re.compile(r"\(([^()]*)\)")


def options(text: str) -> list[str]:
    return [" ".join(option.split()) for option in text.split(",")]


def draw(templates: list[str], random: np.random.Generator) -> str:
    """One of the templates, with its choices made."""

    def choose(choice: re.Match[str]) -> str:
        return (alternatives := choice[1].split("|"))[int(random.random() * len(alternatives))]

    text = templates[int(random.random() * len(templates))]
    while "(" in text:
        text = _CHOICE.sub(choose, text)
    return text


_YOU = "(me|you|us|me|you|the robot|the camera|where (i am|you are|i stand|we are)|here)"
_POSED = "(||||sitting|standing|lying|placed|located|resting|positioned|that sits|that stands)"
_JUST = "(||||just|directly|immediately)"
_ORDINALS = {1: "(second|second|2nd)", 2: "(third|third|3rd)", 3: "(fourth|fourth|4th)", 4: "(fifth|5th)"}
_NOT = "(not|not|not|nowhere|not placed|not standing)"
_NEXT_TO = "(next to|next to|near|by|beside|close to|alongside|adjacent to|right next to|right by|right beside)"

# Before the name: "the leftmost mug".
ADJECTIVES = {
    "color": options("{color}, {color}, {color}, {color}, {color} (colored|coloured)"),
    "not_color": options("non {color}"),
    "largest": options("(largest|biggest), (larger|bigger), (big|large|huge|bulkiest|big|large)"),
    "smallest": options("(smallest|tiniest|littlest), smaller, (small|little|tiny|small|most compact)"),
    "second_largest": options("second (largest|biggest)"),
    "second_smallest": options("second smallest"),
    "medium": options("(medium|mid|middle) (sized|size), medium"),
    "tallest": options("tallest, taller, tall"),
    "shortest": options("shortest, shorter, (short|squat|flattest)"),
    "second_tallest": options("second tallest"),
    "longest": options("(longest|longer|long), (widest|wider|wide|broadest)"),
    "narrowest": options("(narrowest|narrower|narrow), (thinnest|thinner|slimmest|skinny|slim)"),
    "oblong": options("(rectangular|oblong|elongated|long narrow|long thin)"),
    "square": options("(square|square shaped|squarish)"),
    "flat": options("(flat|flatter|low flat|thin flat)"),
    "highest": options("highest, higher, upper, top, (topmost|uppermost)"),
    "lowest": options("lowest, lower, bottom, bottommost"),
    "darkest": options("darkest, darker, dark, (dark|darker) colored"),
    "lightest": options("lightest, lighter, (lighter|light) colored, (brightest|brighter|palest|pale)"),
    "nearest_to_viewer": options("nearest, closest, (front|frontmost), (nearer|closer|near)"),
    "farthest_from_viewer": options("farthest, furthest, (rear|back|rearmost), (far|most distant|farther)"),
    "middle": options("middle, middle, (center|centre|central)"),
    "corner": options("corner"),
    "isolated": options("(lone|isolated|solitary)"),
}

# After the name, with or without "that is": "the mug next to the laptop".
CLAUSES = {
    "color": options("{color}, {color} in (color|colour), (colored|painted) {color}"),
    "not_color": options("not {color}, not {color}, (anything but|any color but|other than|not colored) {color}"),
    "largest": options("(bigger|larger) than (the others|the rest|the other one), the (biggest|largest)"),
    "smallest": options("smaller than (the others|the rest|the other one), the smallest (|of them|of all)"),
    "tallest": options("taller than (the others|the rest|the other one), the tallest"),
    "shortest": options("(shorter than|not as tall as) (the others|the rest|the other one), the shortest"),
    "highest": options("on top, at the top, (higher|highest) up, up high, (closest|nearest) to the ceiling"),
    "lowest": options("(on|at) the bottom, (lower|lowest) down, down low, (closest|nearest) to the (floor|ground)"),
    "closest": options(
        "(closest|nearest|closer|nearer) to {a}, (closest|nearest) to {a}, nearest {a}, the least far from {a}"
    ),
    "farthest": options(
        "(farthest|furthest|further|farther) (|away) from {a}, (farthest|furthest) from {a}, far (|away) from {a}, "
        "(most distant|a long way|at the greatest distance) from {a}"
    ),
    "second_closest": options("(second|second|next) (closest|nearest) to {a}"),
    "second_farthest": options("second (farthest|furthest) from {a}"),
    "near": options(f"{_POSED} {_NEXT_TO} {{a}}, {_NEXT_TO} {{a}}, (at|next to|by|close by|over by) {{a}}"),
    "not_near": options(
        f"{_NOT} {_NEXT_TO} {{a}}, {_NOT} {_NEXT_TO} {{a}}, (away|apart|well away|well clear) from {{a}}"
    ),
    "against": options(f"{_POSED} (against|touching|up against|along|pushed against|next to|by) {{a}}"),
    "not_against": options("not (against|touching|up against|along|next to|near|by) {a}, (away from|clear of) {a}"),
    "on": options(f"{_POSED} (on|on|on|on top of|atop|upon) {{a}}, on {{a}}, (from|off|off of|up on|left on) {{a}}"),
    "not_on": options("not (|sitting|lying|standing) (on|on|on top of) {a}"),
    "inside": options(f"{_POSED} (in|in|inside|inside of|within) {{a}}, (from|from|out of|stored in|kept in) {{a}}"),
    "above": options(f"(||hanging|mounted|hung|up) {_JUST} (above|above|over) {{a}}"),
    "not_above": options("not (|hanging) (above|over) {a}"),
    "below": options(f"(||tucked|sitting|lying|down) {_JUST} (under|below|beneath|underneath) {{a}}"),
    "not_below": options("not (under|below|beneath|underneath) {a}"),
    "between": options(
        f"{_POSED} (between|between|in between) {{a}} and {{b}}, between {{a}} and {{b}}, "
        "(in the middle of|halfway between|sandwiched between|flanked by|in the gap between) {a} and {b}"
    ),
    "in_front_of": options(f"{_POSED} {_JUST} in front of {{a}}, in front of {{a}}, (on this side of|before) {{a}}"),
    "behind": options(
        f"{_POSED} {_JUST} behind {{a}}, behind {{a}}, (in back of|beyond|past|on the far side of) {{a}}"
    ),
    "not_in_front_of": options("not in front of {a}"),
    "not_behind": options("not behind {a}"),
    "taller_than": options("taller than {a}"),
    "shorter_than": options("(shorter than|not as tall as) {a}"),
    "larger_than": options("(bigger|larger) than {a}"),
    "smaller_than": options("(smaller than|not as big as) {a}"),
    "closer_than": options("(closer|nearer) to {a} than (to|to|) {b}"),
    "nearest_to_viewer": options(f"(closest|nearest|closer|nearer) to {_YOU}, nearest {_YOU}, (in|at the|up) front"),
    "farthest_from_viewer": options(
        f"(farthest|furthest|further|farther) (|away) from {_YOU}, (at|in) the (back|rear), "
        "(furthest|farthest) (back|away)"
    ),
    "middle": options("in the (middle|middle|center|centre), (in between|between|in the middle of) the other(s| two)"),
    "corner": options(f"{_POSED} in (the|a) corner (|of the room), (closest to|tucked into|over in) (a|the) corner"),
    "not_corner": options("not in (the|a) corner"),
    "central": options(
        f"{_POSED} (in|in|at|closest to|near) the (middle|center|centre) of the (room|room|floor), "
        "(most|fairly) central"
    ),
    "isolated": options(
        "(|standing|off|all) (by itself|on its own|alone), (away|apart|separate) from the (others|rest)"
    ),
}

# After the name, and never with "that is": "the table with a lamp on it".
HAVINGS = {
    "supporting": options(
        "(with|that has|which has) {a} (on it|on it|on top|on top of it|sitting on it), "
        "(holding|that holds|under) {a}, "
        "(that|which|) {a} (is|sits|stands|is sitting) on, (where|on which) {a} (is|sits)"
    ),
    "not_supporting": options("(without|that does not have|which does not have|with no) {a} (on it|on it|on top|)"),
    "near": options("(with|that has) {a} (next to|beside|near|by) it, that {a} is next to"),
    "not_near": options("(without|with no|that does not have) {a} (next to it|beside it|near it|nearby)"),
    "below": options("(with|that has) {a} (|hanging) (above|over) it"),
    "above": options("(with|that has) {a} (under|below|underneath) it"),
    "behind": options("(with|that has) {a} in front of it"),
    "in_front_of": options("(with|that has) {a} behind it"),
    "between": options("with {a} on one side and {b} on the other"),
}

# How a sentence sets its own viewpoint.
FACINGS = options(
    "facing {a}, (when|while|if|as you are|if you are|when you are) (facing|looking at|looking toward|turned to) {a}, "
    "(if|when|as) you (face|look at|stand facing|turn towards) {a}, (face|look at|turn to face|stand facing) {a}, "
    "with {a} (in front of|ahead of) you"
)
STANDINGS = options(
    "with your back to {a}, (standing|when standing|if you stand) (at|in|by) {a} (looking|facing) (into the room|in), "
    "(as seen|seen|looking in|viewed) from {a}, facing away from {a}"
)

for _side, _other in (("left", "right"), ("right", "left")):
    ADJECTIVES[f"{_side}most"] = options(f"{_side}, {_side}most, {_side}most, ({_side} hand|far {_side}|{_side} most)")
    CLAUSES[f"{_side}most"] = options(
        f"(on|on|to|at) the {_side} (|||side|hand side), (on|at) the (far|very) {_side}, "
        f"(on|to) (my|your) {_side} (||side), "
        f"((furthest|farthest|all the way|most|further) to the {_side}|at the {_side} end|first from the {_side}|"
        f"last on the {_side}|{_side} of the others)"
    )
    CLAUSES[f"{_side}_of"] = options(
        f"{_JUST} {_side} of {{a}}, {_POSED} {_JUST} (to|to|on|at) the {_side} of {{a}}, "
        f"(on|to|at) the {_side} (side|side|hand side) of {{a}}"
    )
    CLAUSES[f"not_{_side}_of"] = options(f"not (|to the|on the) {_side} of {{a}}")
    HAVINGS[f"{_side}_of"] = options(f"(with|that has) {{a}} (to|on) its {_other}")
    for _rank, _word in _ORDINALS.items():
        _from = (
            f"((|||counting|starting|in) from (the|the|the|my|your) {_side}|(counting|going|from) {_side} to {_other})"
        )
        ADJECTIVES[f"{_rank}_from_{_side}"] = options(f"{_word} ~ {_from}, {_word} ~ {_from}, {_word} {_side}most")
        CLAUSES[f"{_rank}_from_{_side}"] = options(f"(|the) {_word} (|one) {_from}")
for _rank, _word in list(_ORDINALS.items())[:2]:
    ADJECTIVES[f"{_rank}_from_top"] = options(f"{_word} ~ (|down) from the top, {_word} highest")
    ADJECTIVES[f"{_rank}_from_bottom"] = options(f"{_word} ~ (|up) from the bottom, {_word} lowest")
    ADJECTIVES[f"{_rank}_from_viewer"] = options(f"{_word} (closest|nearest) ~ (|to {_YOU}), {_word} ~ from the front")

COLOR_WORDS = {
    "gray": options("gray, grey, grey, gray, silver"),
    "purple": options("purple, purple, violet"),
    "red": options("red, red, red, red, (crimson|scarlet|reddish|bright red)"),
    "blue": options("blue, blue, blue, blue, (navy|bluish|dark blue)"),
    "green": options("green, green, green, green, (greenish|dark green)"),
    "yellow": options("yellow, yellow, yellow, yellow, (golden|yellowish)"),
}
THINGS_FOR = options(
    "(something|something|a thing|the thing|anything|the object|an item) (to|to|i can|you can|one "
    "could|that i can) {use}, "
    "what (i|you|people|we) (|would|usually) {use}, the thing (used|you use|that is used|meant) to {use}, "
    "(something|the thing) for me to {use}"
)

_TAKE = "(pick up|pick up|grab|get|take|fetch|lift|collect|grasp|retrieve|go get|go and get|hold)"
_FIND = (
    "(find|find|locate|look for|search for|show me|point (at|to|out)|choose|select|pick|identify|look at|inspect|check)"
)
_BRING = "(bring|hand|give|pass|get|fetch) (me|me|us)"
_USE = (
    "(open|close|clean|wipe|turn (on|off)|switch (on|off)|push|touch|empty|fill|use|move|remove|put (away|down)|wash)"
)
_MOVE = "(put|put|put|place|place|set|move|leave|drop|lay|stick|release|stack|throw|store)"
_CARRY = "(bring|take|carry|move|deliver|return|transfer|push|slide)"
_ONTO = (
    "(on|on|on|onto|on top of|in|in|into|inside|down on|back (on|in)|next to|beside|near|by|under|behind|in front of|"
)
_ONTO += "(to|on|) the (left|right) of|over (on|by))"
_TO = "(to|to|to|over to|back to|into|near|closer to|next to|towards|up to)"
_PLACE = "(kitchen|bedroom|bathroom|living room|dining room|office|hall|lounge|other room)"

REQUESTS = options(
    f"{{t}}, {{t}}, {{t}}, {{t}}, {_TAKE} {{t}}, {_TAKE} {{t}}, {_FIND} {{t}}, {_FIND} {{t}}, {_BRING} {{t}}, "
    f"{_BRING} {{t}}, {_USE} {{t}}, (go|move|come|drive|head|walk) (to|over to|near|next to|towards) {{t}}, "
    "(where is|where can i find|which one is|do you see|can you see|have you seen|is there|how about) {t}, "
    "(i want|i need|i would like|i am looking for|i mean|it is|i am after|can i have|may i have|i "
    "could use|we need) {t}, "
    "(pick {t} up|(bring|give|hand|pass|take) {t} (to me|over|here|over here)|turn {t} (on|off)|put {t} (down|away)), "
    f"({_TAKE}|{_FIND}) {{t}} and (bring|give|hand) it (to me|here|over), "
    f"(go to the {_PLACE} and ({_TAKE}|{_FIND}|{_USE}) {{t}}|({_FIND}|{_TAKE}|{_BRING}) {{t}} (in|from) the {_PLACE}|"
    f"(see|check) (if|whether) {{t}} is (empty|clean|on|there)|search the {_PLACE} for {{t}}|{_CARRY} "
    f"{{t}} to the {_PLACE})"
)
PLACINGS = options(
    f"{_MOVE} {{t}} {_ONTO} {{d}}, {_MOVE} {{t}} {_ONTO} {{d}}, {_MOVE} {{t}} {_ONTO} {{d}}, "
    f"{_CARRY} {{t}} {_TO} {{d}}, "
    f"{_CARRY} {{t}} {_TO} {{d}}, ({_TAKE}|{_FIND}) {{t}} (and|then|and then|) {_MOVE} (it|it|that) {_ONTO} {{d}}, "
    f"({_TAKE}|{_FIND}) {{t}} (and|then|) {_CARRY} it {_TO} {{d}}, "
    "({t} (goes|belongs|should go|needs to go|(has to|should|must) be (put|placed|moved)) (on|in|into|next to) {d}|i "
    "want {t} (put|moved|placed) on {d}|"
    f"(on|onto|into|in) {{d}} (put|place) {{t}}|(connect|attach|plug|give|hand|pour) {{t}} (to|into) {{d}}|"
    f"go to the {_PLACE} and {_MOVE} {{t}} {_ONTO} {{d}}|{_MOVE} {{t}} {_ONTO} {{d}} (in|of) the {_PLACE})"
)
# `{o}` is another object, which is neither wanted nor a destination.
ASIDES = options(
    f"(do not|never) ({_TAKE}|touch|move) {{o}} (|but|just) ({_TAKE}|{_BRING}) {{t}} (|instead), "
    f"({_TAKE}|{_BRING}|i want|i mean) {{t}} (not|and not|rather than|instead of) {{o}}, "
    f"(not|leave|forget|ignore|never mind|i do not (want|need)) {{o}} (i want|i mean|{_TAKE}|{_BRING}) {{t}}, "
    f"({_TAKE}|{_BRING}) {{o}} (no|no wait|sorry|oops|actually|no sorry|or rather) (i mean|i meant|make that|) {{t}}, "
    f"(go|move|drive|walk) (to|past|over to) {{o}} (and|then|and then) ({_TAKE}|{_FIND}|{_USE}|{_BRING}) {{t}}, "
    f"({_TAKE} {{t}} and use it (on|to clean|for) {{o}}|{_USE} {{t}} and (|then) go to {{o}}|(unplug|"
    "disconnect) {t} from {o})"
)
# A reference in several parts: `{t}` is the object with its adjectives, `{c}` what else is said of it.
SPREAD_OUT = options(
    "(there is|this is|i see|you will see|that is|it is) {t} (it is|it is|it should be|which is|you "
    "will find it) {c} "
    f"(|||{_TAKE} it|bring it to me|can you (get|bring) it), "
    f"({_TAKE}|{_FIND}|{_BRING}|i need|i want|i lost|i am looking for) {{t}} (it is|it is|it should be|it is the one|"
    "i mean the one|the one|i think it is|i left it|you can find it|the one i want is) {c} (||bring it here|thanks), "
    f"{{c}} (there is|is|you will (find|see)|sits|stands) {{t}} (|{_TAKE} (it|that)|bring it to me|i "
    "want (it|that one)), "
    f"{{c}} ({_TAKE}|{_FIND}|) {{t}}, {{t}} (is|i want is|you need is) {{c}} (|{_TAKE} it|go get it)"
)
ANCHOR_FIRST = options(
    f"({_FIND}|see|do you see|there is|go to|start (at|from)|first find|notice|you know) {{a}} (|now|"
    "then|and|and then) "
    f"(({_TAKE}|{_FIND}|{_BRING}|i want|i need|i mean) {{t}} {{c}}|{{c}} (is|there is) {{t}} (|{_TAKE} (it|that))|"
    "{t} (|i want) is {c}|there is {t} {c} (|bring me that))"
)
HAS = options(f"{{a}} has {{t}} {{c}} (|{_TAKE} (it|that)|bring me that|i want (it|that one))")
AMONG = options(
    "(of|among|out of|from) (the|all the|these|those) {kind} (|i want|take|pick|choose|it is|bring me) {one}, "
    "(there are|you will see|i see|look at the) (|some|several|a few) {kind} (|and) (i want|take|pick|"
    "get me|i mean) {one}"
)
EVERY = options(
    "all the {}, all the {}, all {}, all of the {}, the {}, "
    "(both|both of the|those|these|all those|all my|the (two|three)|each of the|every one of the) {}"
)
EACH = options("every {}, each {}, every single {}")
COURTESIES = options(
    "please {}, {} please, (can|could|would|will) you (|please|kindly|just) {} (||for me|please), "
    "(|hey|hi|ok) robot {}, "
    "(now|okay|so|um|uh|alright|well|next|hey|yeah so) {}, {} (thanks|thank you|for me|now|quickly|carefully), "
    "(i would like you to|i need you to|i want you to|be so kind as to|go ahead and|let us|try to|do "
    "me a favor and) {}, "
    "(excuse me|sorry to bother you|when you get a chance|if you do not mind|if it is not too much "
    "trouble|if you can) {}, "
    "(i am (thirsty|tired|busy|cold|late)|my hands are full|do not be slow|i can not reach|do not forget to) {}"
)
SMALL_TALK = options(
    "(hello|hi|hey|good (morning|evening|night)|goodbye|bye|see you (later|tomorrow)) (|there|robot|everyone), "
    "(thank you|thanks) (|a lot|so much|for your help|that is all), "
    "(stop|wait|cancel|never mind|hold on|forget it|enough), "
    "(yes|no|okay|um|uh huh|hmm|sure|maybe|oh no|wow|sorry|pick up|the|it|do it again|you|testing one two three), "
    "(how are you|how was your day|who are you|what is your name|what can you do|are you (there|listening|a robot)), "
    "what (time is it|day is it|is the weather like|is two plus two|is the capital of france|did you "
    "say|is for dinner), "
    "(tell me a (joke|story)|sing a song|play some music|set a timer for ten minutes|call my mother|remind me later), "
    "(it is (raining|cold|sunny|late|friday)|the (meeting|train|game) (is at three|was late|was "
    "great)) (|today|again), "
    "i (am (tired|fine|going home|bored)|do not know|think so|love (you|music|summer)|have a headache|"
    "will be back soon), "
    "(that is (great|funny|not right|fine)|well done|good job|we should have lunch|my sister is "
    "visiting|nice to meet you), "
    "(turn (left|right|around)|go (forward|back|faster)|slow down|move a (bit|little) to the (left|"
    "right)|follow me|come here)"
)
# These mention an object, and ask for nothing.
REMARKS = options(
    f"(do not|never|please do not|you must not|make sure you do not|try not to|better not) ({_TAKE}|{_USE}|"
    "touch|touch|break) {t}, "
    "(leave {t} (alone|where it is|be)|(stay|keep) (away from|off|clear of) {t}|avoid {t}|hands off {t}|stop "
    "(moving|touching) {t}), "
    "((i do not|we do not|i no longer) (want|need) {t}|no need to (get|bring|move) {t}|{t} (is not to be "
    "moved|must stay put)), "
    "(i (bought|sold|ordered|used to have|dreamt about) {t} (yesterday|last week|years ago)|thanks for (bringing|) {t}|"
    "my (friend|mother|boss) (has|gave me|hates) {t}|{t} (was expensive|was a present|reminds me of "
    "home|cost a fortune)|"
    "i (really like|hate|love) {t}|how much (was|did you pay for) {t}|who (invented|made|bought) {t})"
)
