"""Reads the citations of an answer, and finds each in the evidence."""

import re
from collections.abc import Iterable, Iterator

from gyrus_shared.messages.retrieve import Excerpt
from gyrus_shared.messages.writer import Citation, Claim
from gyrus_writer.quotes import PATH, is_path
from gyrus_writer.sources import CitableSources

# Models vary the form that they are asked for: [2], [2:40-44], [c1], [n1], [2, 3], [2-4], [2:L40-L44, 50-52], 【2】.
_SPAN = r"L?\d{1,9}(?: ?[-–] ?L?\d{1,9})?"
_REFERENCE = rf"(?:[cCnN]\d{{1,9}}|\d{{1,9}}(?:: ?|,? lines? ){_SPAN}|{_SPAN})"
BRACKETS = rf"[\[【]\^?{_REFERENCE}(?:[,;] ?{_REFERENCE}){{0,30}}[\]】]"
PLACE = rf"{PATH}(?::|#(?=L)){_SPAN}"  # src/net.c:40-44

LONGEST_RUN = 20  # of excerpts, in [2-4]


def cited_by_number(claim: Claim, sources: CitableSources) -> Iterator[Citation]:
    current: int | None = None  # the excerpt whose lines are being listed
    for reference in re.findall(_REFERENCE, claim.text):
        numbers = [int(digits) for digits in re.findall(r"\d+", reference)]
        if reference[0] in "cC":
            yield _commit(claim, numbers[0], sources)
        elif reference[0] in "nN":
            yield _note(claim, numbers[0], sources)
        elif ":" in reference or "line" in reference:
            current = numbers[0]
            yield _excerpt(claim, current, (numbers[1], numbers[-1]), sources)
        elif current is not None and (len(numbers) > 1 or numbers[0] not in sources.excerpts):
            yield _excerpt(claim, current, (numbers[0], numbers[-1]), sources)
        else:
            is_run = 0 <= numbers[-1] - numbers[0] < LONGEST_RUN
            for number in range(numbers[0], numbers[-1] + 1) if is_run else numbers:
                yield _excerpt(claim, number, None, sources)


def cited_by_place(claim: Claim, sources: CitableSources) -> Citation | None:
    """None if it names no file, as in example.com:8080."""
    path, span = re.split("[:#]", claim.text, maxsplit=1)
    path, numbers = path.removeprefix("./"), [int(digits) for digits in re.findall(r"\d+", span)]
    first, last = numbers[0], numbers[-1]
    named = {n: each for n, each in sources.excerpts.items() if f"/{each.repo}/{each.file}".endswith(f"/{path}")}
    if not named and not is_path(path):
        return None
    for number, excerpt in named.items():
        same_file = (each for each in named.values() if (each.repo, each.file) == (excerpt.repo, excerpt.file))
        if excerpt.line <= first <= excerpt.end_line and _cover(same_file, first, last):
            return Citation(
                **dict(claim), number=number, repo=excerpt.repo, file=excerpt.file, line=first, end_line=last
            )
    problem = "the evidence does not hold those lines" if named else "the evidence holds no such file"
    return Citation(**dict(claim) | {"problem": problem}, file=path, line=first, end_line=last)


def _excerpt(claim: Claim, number: int, lines: tuple[int, int] | None, sources: CitableSources) -> Citation:
    if not (excerpt := sources.excerpts.get(number)):
        return Citation(**dict(claim) | {"problem": f"the writer was shown no excerpt {number}"})
    first, last = lines or (excerpt.line, excerpt.end_line)
    citation = Citation(**dict(claim), number=number, repo=excerpt.repo, file=excerpt.file, line=first, end_line=last)
    if not _cover([excerpt], first, last):
        citation.problem = f"excerpt {number} holds only lines {excerpt.line}-{excerpt.end_line}"
    return citation


def _commit(claim: Claim, number: int, sources: CitableSources) -> Citation:
    if not (commit := sources.commits.get(number)):
        return Citation(**dict(claim) | {"problem": f"the writer was shown no commit c{number}"})
    return Citation(**dict(claim), number=number, repo=commit.repo, commit=commit.commit)


def _note(claim: Claim, number: int, sources: CitableSources) -> Citation:
    if not (note := sources.notes.get(number)):
        return Citation(**dict(claim) | {"problem": f"the writer was shown no note n{number}"})
    return Citation(**dict(claim), number=number, repo=note.repo or None, note=note.id)


def _cover(excerpts: Iterable[Excerpt], first: int, last: int) -> bool:
    reached = first - 1
    for excerpt in sorted(excerpts, key=lambda each: each.line):
        if excerpt.line <= reached + 1:
            reached = max(reached, excerpt.end_line)
    return first <= last <= reached
