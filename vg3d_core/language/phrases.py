"""The noun phrases of a sentence. Any word that is on none of the short lists here may name a thing."""

import re
from dataclasses import dataclass


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COLORS = _words("""
    red green blue yellow orange purple pink brown black white gray grey beige tan silver gold golden maroon teal
    turquoise violet navy cream reddish greenish bluish yellowish brownish grayish greyish""")
_LOOKS = COLORS | _words("""
    dark light bright pale colored coloured colorful colourful clear transparent shiny striped plaid floral patterned
    round square rectangular circular oval cylindrical curved shaped flat wooden metal metallic plastic leather""")
_COMPARING = _words("""
    big bigger biggest large larger largest huge small smaller smallest little tiny tall taller tallest short shorter
    shortest long longer longest wide wider widest narrow narrower thin thinner thick thicker skinny darker darkest
    lighter lightest medium sized open opened closed empty full single double lone only same other correct very most
    more slightly first second third fourth fifth last 1st 2nd 3rd 4th two three four five six 2 3 4 5 6
    left right leftmost rightmost middle center centre central front back rear top topmost bottom upper uppermost lower
    lowest higher highest high low far farther farthest further furthest nearer nearest closer closest nearby""")
_DETERMINERS = _words(
    "the a an this that these those my your our his her their its some any each every another no both"
)
_PREPOSITIONS = _words("""
    on in at to of by with without from for into onto off out up down over under underneath beneath below above atop
    behind beside besides between near next close against across along alongside around among inside outside within
    opposite toward towards through via past away adjacent infront than as like except about before after upon""")
_PRONOUNS = _words("i me you we us he him she it they them itself yourself something anything everything nothing all")
_FUNCTION_WORDS = _words("""
    and or but not nor if then so because when while where which what who whose how why there here is are was were be
    been being am has have had do does did dont could would will should must may might shall please thanks thank hey hi
    hello ok okay yes yeah sorry actually instead rather just also too now again never ever either neither directly
    immediately almost mostly completely partially straight together alone ahead forward im thats theres um uh
    take bring fetch grab get give put choose select find locate want need mean meant go come move see know think tell
    sits stands lies hangs looks faces contains appears goes leads holds says
    facing looking sitting standing lying laying resting leaning touching holding containing located placed positioned
    situated pushed pulled tucked stacked attached hung turned called named hanging going staring coming leading
    sticking mounted surrounded angled parallel closes slowly carefully gently quickly fully really exactly much""")
_VERBS = _words("""
    pick place set hand pass drop lift grasp hold carry push pull throw show point look face stand sit walk turn touch
    leave use open remove search check follow enter reach make try click stop avoid ignore keep stay help let lets
    deliver start robot can""")
_PLACES = _words("""
    side sides end edge corner room area part way direction row half spot place position view distance color colour
    size shape kind type pair set group rest time hand lot bit option level angle""")
_ALSO_COMPOUNDS = _words("bit set level part")
_ANY_THING = _words("one ones thing things object objects item items stuff")
_ALSO_THINGS = _words("orange light cream")
_ADJECTIVES = _LOOKS | _COMPARING
_BREAKS = _DETERMINERS | _PREPOSITIONS | _PRONOUNS | _FUNCTION_WORDS


@dataclass(frozen=True)
class Phrase:
    """A mention of a thing, such as "the big yellow cereal box".

    Attributes:
        text: "big yellow cereal box", which is `words[start:end]`: it leaves out the determiner.
        adjectives: ("big", "yellow").
        noun: "cereal box"; "box of cereal" is one noun too. Empty for "the blue one" and "the red thing".
        head: "box"; for an empty noun, "one" or "thing".
    """

    text: str
    start: int
    end: int
    adjectives: tuple[str, ...]
    noun: str
    head: str

    @property
    def looks(self) -> str:
        """What a picture of the thing alone can show: "yellow cereal box", with no word of place or size."""
        return " ".join([*(word for word in self.adjectives if word in _LOOKS), self.noun or "object"])


def noun_phrases(words: str) -> list[Phrase]:
    """The things that plain `words` mention, in order. Places, as in "on the left side", are not things."""
    found = list(re.finditer(r"\S+", words))
    tokens = [match.group() for match in found]
    phrases, at = [], 0
    while at < len(tokens):
        if tokens[at] in _BREAKS or _is_verb(tokens, at):
            at += 1
            continue
        first = at
        while at < len(tokens) and tokens[at] in _ADJECTIVES:
            at += 1
        noun = at
        at = _end_of_noun(tokens, noun)
        if at == noun and tokens[at - 1] in _ALSO_THINGS and (first == 0 or tokens[first - 1] not in ("is", "and")):
            noun -= 1
        head = tokens[at - 1]
        is_compound = head in _ALSO_COMPOUNDS and at > first + 1 and tokens[at - 2] not in _COMPARING
        if at == noun or (head in _PLACES and not is_compound):
            continue
        if head not in _ANY_THING and tokens[at : at + 1] == ["of"]:
            contents_end = _end_of_noun(tokens, at + 1 + (tokens[at + 1 : at + 2] == ["orange"]))
            at = contents_end if contents_end > at + 1 else at
        start, end = found[first].start(), found[at - 1].end()
        name = " ".join(tokens[noun : at - (head in _ANY_THING)])
        phrases.append(Phrase(words[start:end], start, end, tuple(tokens[first:noun]), name, head))
    return phrases


def _is_verb(tokens: list[str], at: int) -> bool:
    """Whether the word that would begin a phrase is a verb, as in "water the plant" but not "the water"."""
    before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
    if before in _DETERMINERS and (before != "that" or after not in ("be", "hold")):
        return False
    if tokens[at] in _VERBS:
        return bool(after) and (before not in _PREPOSITIONS or before == "to")
    takes_object = after in _PRONOUNS or (after in _DETERMINERS and after != "that")
    return takes_object and (before not in _PREPOSITIONS or before == "to")


def _end_of_noun(tokens: list[str], start: int) -> int:
    """Where the nouns that begin at `start` end."""
    for at in range(start, len(tokens)):
        word, after = tokens[at], tokens[at + 1] if at + 1 < len(tokens) else ""
        if word in _BREAKS or (word in _ADJECTIVES and (word not in _ALSO_THINGS or after in COLORS)):
            return at
        is_verb = word in _VERBS or word.endswith("ing")
        takes_object = after in _PRONOUNS or (after in _DETERMINERS and after != "that") or after == "up"
        if at > start and (tokens[at - 1] in _ANY_THING or (is_verb and word != "can" and takes_object)):
            return at
        if at > start and word == "can" and after in ("you", "be", "i", "we"):
            return at
    return len(tokens)
