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
_ONE_THING = r"(?:(?:the|that|this|my|those|these) )?(?:(?!(?:the|it|is|and|not|no|one) )\w+ ){0,3}\w+"
_WHERE = rf"(?: (?:on|in|by|near|next to|at) {_ONE_THING})?"
# These must be the whole sentence: a longer one may go on to say what is wanted.
_SETS_ASIDE = re.compile(
    rf"{_OPENING}(?:"
    r"(?:skip|omit|exclude|spare|disregard|leave out|pass over|never ?mind|except(?: for)?|other than|apart from|"
    r"rather than|instead of|all but|(?:i am|im|we are) (?:still )?(?:using|keeping)|i already have|"
    rf"(?:i|we) (?:do not|dont) (?:want|need)|no need for) {_ONE_THING}{_WHERE}|"
    rf"(?:keep|leave|let) {_ONE_THING} (?:(?:right )?t?here|in (?:its )?place|where (?:it is|they are)|as it is|"
    rf"still|be|out|stay{_WHERE})|keep {_ONE_THING}|"
    rf"{_ONE_THING} (?:(?:is|are) (?:mine|ours|wrong|taken|in use|the wrong one|not (?:needed|wanted|it|the one))|"
    rf"(?:stays|(?:can|should|must) stay)(?: t?here| put| where it is|{_WHERE}))"
    r")(?: (?:please|thanks|for now))*"
)
_ASKS_AFTER_ALL = re.compile(
    r"\b(?:instead|but|(?<!and )(?<!or )(?:take|pick|grab|get|bring|fetch|hand|give|choose|select|find|want))\b"
)


def only_forbids(words: str) -> bool:
    """True for "never touch the laptop"; false for "do not take the red mug take the blue one". Takes plain words."""
    if _SETS_ASIDE.fullmatch(words):
        return True
    forbidding = _FORBIDS.match(words) or _FORBIDS_ANYWHERE.search(words)
    return forbidding is not None and not _ASKS_AFTER_ALL.search(words, forbidding.end())
