"""Sentences about a layout, generated with their exact answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from vg3d_core.synthetic import wording
from vg3d_core.synthetic.names import SYNONYMS, USES, plural
from vg3d_core.synthetic.references import Condition, Reference, Referrer, pick
from vg3d_core.synthetic.tabletops import COLORS

TARGET, ANCHOR, DESTINATION = ROLE_MARKS = "@#%"

_UNMARKED = str.maketrans("", "", ROLE_MARKS)
_SAID_FIRST = {"color": 0.88, "not_color": 0.08, "corner": 0.1, "isolated": 0.2}  # how often as an adjective


@dataclass
class Description:
    """A sentence and its answer, as object indices. No target means that nothing fits; several, that all do.

    Attributes:
        marked_text: each word that names an object starts with the ROLE_MARK of that object.
        kind: the objects of the target's kind, whether they fit or not.
        wants_all: it asks for every object that fits.
        is_request: False for talk and for prohibitions.
    """

    marked_text: str
    target_name: str
    targets: list[int]
    kind: list[int]
    anchors: list[int] = field(default_factory=list)
    destinations: list[int] = field(default_factory=list)
    wants_all: bool = False
    is_request: bool = True

    @property
    def text(self) -> str:
        return unmarked(self.marked_text)


def marked(name: str, role: str) -> str:
    return " ".join(role + word for word in name.split())


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED)


class SentenceGenerator:
    """Describes the objects of one layout. Of `absent_names`, it uses those that the layout lacks."""

    def __init__(self, referrer: Referrer, absent_names: Sequence[str]) -> None:
        self.referrer, self.random, self.absent_names = referrer, referrer.random, absent_names
        self.all_names = " ".join(" ".join([label, *SYNONYMS.get(label, [])]) for label in set(referrer.labels))

    def request(self) -> Description | None:
        """A sentence of a random kind, in a random style. None if the draws fail."""
        if not self.referrer.unique:
            return None
        kinds = {self._one: 0.6, self._placing: 0.17, self._all: 0.04, self._by_use: 0.04, self._with_aside: 0.03}
        kinds |= {self._absent: 0.04, self._absent_anchor: 0.04, self._talk: 0.04}
        description = list(kinds)[self.random.choice(len(kinds), p=list(kinds.values()))]()
        if description is None:
            return None
        text = description.marked_text
        if self.random.random() < 0.2:
            text = self._draw(wording.COURTESIES).format(text)
        return replace(description, marked_text=" ".join(text.split()))

    def _one(self) -> Description | None:
        reference = self._reference(pick(self.random, [0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2]))
        return self._described(self._sentence(reference), reference) if reference else None

    def _placing(self) -> Description | None:
        target = self._reference(pick(self.random, [0, 1, 1]), mostly_unique=True)
        place = self._reference(pick(self.random, [0, 0, 1]), mostly_unique=True)
        if target is None or place is None or place.name == target.name:
            return None
        if self.random.random() < 0.05 and (name := self._absent_name()):
            place = Reference(name, [])
        text = self._draw(wording.PLACINGS).format(t=self._phrase(target, TARGET), d=self._phrase(place, DESTINATION))
        return replace(
            self._described(text, target), destinations=place.objects, anchors=target.anchors() + place.anchors()
        )

    def _all(self) -> Description | None:
        reference = self._reference(pick(self.random, [0, 1]), several=True)
        if reference is None or len(reference.objects) < 2:
            return None
        is_each = self.random.random() < 0.25
        phrase = self._phrase(reference, TARGET, article="", is_plural=not is_each)
        phrase = self._draw(wording.EACH if is_each else wording.EVERY).format(phrase)
        description = replace(self._described("", reference), wants_all=True)
        if (
            self.random.random() < 0.25
            and (place := pick(self.random, self.referrer.unique)) not in description.anchors
        ):
            said = self._phrase(Reference(self.referrer.labels[place], [place]), DESTINATION)
            text = self._draw(wording.PLACINGS[:5]).format(t=phrase, d=said)
            return replace(description, marked_text=text, destinations=[place])
        return replace(description, marked_text=self._draw(wording.REQUESTS).format(t=phrase))

    def _by_use(self) -> Description | None:
        for _ in range(30):
            use = pick(self.random, list(USES))
            kind = sorted({int(index) for name in USES[use] for index in self.referrer.kind(name)})
            if kind or self.random.random() < 0.01:
                phrase = self._draw(wording.THINGS_FOR).format(use=marked(use, TARGET))
                return Description(self._draw(wording.REQUESTS).format(t=phrase), USES[use][0], kind, kind)
        return None

    def _with_aside(self) -> Description | None:
        target, other = (self._reference(pick(self.random, [0, 0, 1]), mostly_unique=True) for _ in range(2))
        if target is None or other is None or set(target.objects) & set(other.objects):
            return None
        text = self._draw(wording.ASIDES).format(t=self._phrase(target, TARGET), o=self._phrase(other, ANCHOR))
        return self._described(text, target)

    def _absent(self) -> Description | None:
        name, model = self._absent_name(), self._reference(pick(self.random, [0, 0, 1]))
        if name is None or model is None:
            return None
        if self.random.random() < 0.2:
            model.conditions = [Condition("color", color=pick(self.random, list(COLORS)))]
        reference = Reference(name, [], model.conditions)
        return self._described(self._sentence(reference), reference)

    def _absent_anchor(self) -> Description | None:
        name, reference = self._absent_name(), self._reference(0)
        if name is None or reference is None:
            return None
        relation = pick(self.random, ["near"] * 4 + ["on", "on", "left_of", "right_of", "behind", "below", "closest"])
        reference = Reference(reference.name, [], [Condition(relation, [Reference(name, [])])])
        return self._described(self._sentence(reference), reference)

    def _talk(self) -> Description | None:
        reference = self._reference(pick(self.random, [0, 0, 1]), mostly_unique=True)
        if reference is None or self.random.random() < 0.4:
            return Description(self._draw(wording.SMALL_TALK), "", [], [], is_request=False)
        text = self._draw(wording.REMARKS).format(t=self._phrase(reference, TARGET))
        return replace(self._described(text, reference), targets=[], is_request=False)

    def _reference(self, conditions: int, several: bool = False, mostly_unique: bool = False) -> Reference | None:
        referrer = self.referrer
        pool = (
            referrer.unique if mostly_unique and not conditions and self.random.random() < 0.9 else referrer.described
        )
        attempts = (referrer.refer(pick(self.random, pool), conditions, several) for _ in range(12))
        return next(filter(None, attempts), None)

    def _described(self, text: str, reference: Reference) -> Description:
        kind = self.referrer.kind(reference.name).tolist()
        return Description(text, reference.name, reference.objects, kind, reference.anchors())

    def _absent_name(self) -> str | None:
        name = pick(self.random, self.absent_names)
        return None if any(word.rstrip("s") in self.all_names for word in name.split()) else name

    def _sentence(self, reference: Reference) -> str:
        """A request, with the reference in one piece or spread over several sentences."""
        last, draw = (reference.conditions or [Condition("")])[-1], self.random.random()
        rest = replace(reference, conditions=reference.conditions[:-1])
        if last.frame:
            frame = self._draw(last.frame).format(a=self._phrase(last.anchors[0], ANCHOR))
            request = self._sentence(replace(rest, conditions=[*rest.conditions, Condition(last.relation)]))
            return f"{frame} {request}" if draw < 0.7 else f"{request} {frame}"
        if draw < 0.07 and last.relation and len(self.referrer.kind(reference.name)) > 1:
            kind = self._phrase(rest, TARGET, article="", is_plural=True)
            return self._draw(wording.AMONG).format(kind=kind, one=self._phrase(Reference("one", [], [last]), ""))
        if draw > 0.35 or last.relation not in wording.CLAUSES:
            return self._draw(wording.REQUESTS).format(t=self._phrase(reference, TARGET))
        thing = self._phrase(rest, TARGET, article=pick(self.random, ["a", "the"]))
        if draw < 0.2 and len(last.anchors) == 1:
            is_had = draw < 0.1 and last.relation in ("on", "near", "below", "above", "behind", "left_of", "right_of")
            clause = self._draw(wording.CLAUSES[last.relation]).format(a=pick(self.random, ["it", "it", "it", "that"]))
            template = self._draw(wording.HAS if is_had else wording.ANCHOR_FIRST)
            return template.format(a=self._phrase(last.anchors[0], ANCHOR), t=thing, c=clause)
        templates = wording.SPREAD_OUT if last.anchors else wording.SPREAD_OUT[:2]
        return self._draw(templates).format(t=thing, c=self._fill(wording.CLAUSES, last))

    def _phrase(self, reference: Reference, role: str, article: str | None = None, is_plural: bool = False) -> str:
        """A noun phrase, such as "the red mug that is next to a laptop"."""
        random, name = self.random, self._spoken(reference.name)
        text, clauses = marked(plural(name) if is_plural else name, role), []
        for condition in reference.conditions:
            relation = condition.relation
            if relation in wording.ADJECTIVES and (
                relation not in wording.CLAUSES or random.random() < _SAID_FIRST.get(relation, 0.55)
            ):
                before, _, after = self._fill(wording.ADJECTIVES, condition).partition("~")
                text = f"{before} {text}"
                clauses.append(after)
            elif relation in wording.HAVINGS and (relation not in wording.CLAUSES or random.random() < 0.1):
                clauses.append(re.sub(r"\bno (the|a) ", "no ", self._fill(wording.HAVINGS, condition)))
            else:
                clause = self._fill(wording.CLAUSES, condition)
                needs_verb = clause.split()[0] in ("the", "not") or "color" in relation
                link = pick(random, ["that is", "which is"] + ([""] * (1 if needs_verb else 5)))
                link = "" if clause.split()[0] in ("that", "from", "off") else link
                clauses.append(f"{link.replace('is', 'are') if is_plural else link} {clause}")
            if condition.frame:
                clauses.append(self._draw(condition.frame[1:2]).format(a=self._phrase(condition.anchors[0], ANCHOR)))
        if len(clauses) == 2 and all(c.anchors and not c.frame for c in reference.conditions):
            clauses.insert(1, pick(random, ["", "and", "and"] + ["but"] * 3 * (" not " in f" {clauses[1]}")))
        if article is None:
            is_any = role == ANCHOR and len(reference.objects) > 1 and reference.name != "floor"
            is_bare = not reference.conditions and role != ANCHOR
            article = pick(
                random,
                ["a", "a", "the", "any"] if is_any else ["the"] * 12 + ["that", "a", "my", "this", ""] * is_bare + [""],
            )
        return " ".join([article, text, *clauses])

    def _fill(self, table: dict[str, list[str]], condition: Condition) -> str:
        anchors = dict(zip("ab", (self._phrase(anchor, ANCHOR) for anchor in condition.anchors), strict=False))
        color = self._draw(wording.COLOR_WORDS.get(condition.color, [condition.color]))
        return self._draw(table[condition.relation]).format(color=color, **anchors)

    def _spoken(self, name: str) -> str:
        """The name, or now and then another that no other object of the layout answers to."""
        if self.random.random() > 0.22:
            return name
        other = pick(self.random, SYNONYMS.get(name) or [name.rpartition(" ")[2] if " of " not in name else name])
        rivals = (label for label in self.referrer.labels if label != name)
        return name if any(label.endswith(other) or other in SYNONYMS.get(label, []) for label in rivals) else other

    def _draw(self, templates: list[str]) -> str:
        return wording.draw(templates, self.random)
