"""The kinds of language that the benchmarks leave out, each on seeded scenes of boxes with exact answers."""

import re
from collections.abc import Iterator
from random import Random

from vg3d_core.answer import Answer
from vg3d_core.evaluation.held_out.situations import NEEDS_ROOM
from vg3d_core.evaluation.held_out.stage import Case, Stage
from vg3d_core.evaluation.held_out.wordings import WORDINGS
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.grounder import Grounder

SENTENCES_PER_KIND = 40


def evaluate_language(grounder: Grounder, split: str, limit: int | None = None) -> Report:
    """One row for each kind, with `limit` sentences in each. "Wrongly found" is a share of all the sentences."""
    outcomes: dict[str, list[tuple[bool, bool]]] = {"overall": []}
    for kind in WORDINGS:
        outcomes[kind] = []
        for case in cases_of(kind, split, limit or SENTENCES_PER_KIND):
            answer = grounder.ground(case.scene, case.sentence, viewpoint=case.viewpoint)
            outcomes[kind].append((is_right(case, answer), answer.status == "found"))
        outcomes["overall"] += outcomes[kind]
    rows = {
        kind: {
            "Sentences": len(part),
            "Accuracy": percent([right for right, _ in part]),
            "Found": percent([found for _, found in part]),
            "Wrongly found": percent([found and not right for right, found in part]),
        }
        for kind, part in outcomes.items()
    }
    return Report(f"kinds of language, {split} wordings", rows)


def cases_of(kind: str, split: str, count: int) -> Iterator[Case]:
    """The kind's wordings in turn, each alternately in a room and on a table."""
    for number in range(count):
        lap, place = divmod(number, len(WORDINGS[kind]))
        situation, dev, test = WORDINGS[kind][place]
        random = Random(f"{kind} {split} {number}")
        stage = Stage(random, NEEDS_ROOM.get(situation, (lap + place) % 2 == 0))
        targets = situation(stage)
        yield stage.case(_with_typos((dev if split == "dev" else test).format(**stage.words), random), targets)


def is_right(case: Case, answer: Answer) -> bool:
    """One target must be the first candidate, with the right destination; several must be exactly `targets`."""
    if not case.targets:
        return answer.status == "not_found"
    if len(case.targets) > 1:
        return {obj.id for obj in answer.targets} == set(case.targets)
    destination = answer.destination and answer.destination.id
    return answer.candidates[0][0].id == case.targets[0] and destination == case.destination and len(answer.targets) < 2


def _with_typos(sentence: str, random: Random) -> str:
    def mistype(marked: re.Match[str]) -> str:
        word = marked[1]
        at = random.randrange(1, len(word) - 1)
        start, letter, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
        slips = [following + letter, letter + letter + following] + [following] * (len(word) > 4)
        return start + random.choice(slips) + end

    return re.sub(r"~(\w+)", mistype, sentence)
