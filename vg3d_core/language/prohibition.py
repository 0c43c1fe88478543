"""Tell a sentence that only forbids something from one that asks for an object."""

import re

_OPENING = (
    r"(?:(?:please|robot|hey|ok|okay|and|now|just|you|can|could|would|will|must|should|make sure|try|to|"
    r"whatever you do) )*"
)
_FORBIDS = re.compile(
    rf"{_OPENING}(?:(?:do not|dont|never|not to|(?<=[dtln] )not)(?: ever)? \w+|stop \w+ing|avoid|ignore|forget|"
    r"(?:stay|keep) (?:away|off|clear)|hands off|leave(?=.* (?:alone|be|where it is)\b))\b"
)
_FORBIDS_ANYWHERE = re.compile(
    r"\b(?:(?:under no circumstances|on no account)(?: \w+)?|(?:forbidden|prohibited|not allowed)(?: to \w+)?|"
    r"refrain from|off limits|"
    r"(?:must|may|should|is|are) (?:not|never) (?:to )?be (?:touched|moved|taken|picked|lifted|used))\b"
    r"|^(?:\w+ ){0,3}(?:any|every)thing (?:but|except|other than)\b"
)
_ASKS_AFTER_ALL = re.compile(
    r"\b(?:instead|but|(?<!and )(?<!or )(?:take|pick|grab|get|bring|fetch|hand|give|choose|select|find|want))\b"
)


def only_forbids(words: str) -> bool:
    """True for "never touch the laptop"; false for "do not take the red mug take the blue one". Takes plain words."""
    forbidding = _FORBIDS.match(words) or _FORBIDS_ANYWHERE.search(words)
    return forbidding is not None and not _ASKS_AFTER_ALL.search(words, forbidding.end())
