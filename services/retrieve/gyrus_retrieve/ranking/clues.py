"""What a pasted report says about each shortlisted passage, and about each of their files."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.bug_reports import BugReport
from gyrus_retrieve.ranking.signals import Signals
from gyrus_retrieve.ranking.traces import frames_in, place_of
from gyrus_retrieve.ranking.weights import FAINT_LINK
from gyrus_shared.search.bm25 import Scores, rarities_in
from gyrus_shared.search.segment import WHOLE
from gyrus_shared.search.terms import hashed_names, terms_of
from gyrus_shared.source.words import identifiers_in

MAX_PATHS, MAX_FRAMES, MAX_IDENTIFIERS = 50, 40, 100
FAINT_PRECEDENT = 0.3
OVER_SOURCE = 1.5  # the most that a test or a document counts for, where the best source counts 1

_PATH = re.compile(r"(?<![\w./-])([\w./-]+\.[A-Za-z]\w{0,5})\b(?:#L(\d{1,9}))?")
_AS_CODE = re.compile(r"`([^`\n]+)`|\.(\w+)|\b(\w+)\(|\b(?=\w*(?:_|[a-z][A-Z]))(\w+)")
_NAMED_BY_FOLDER = frozenset({"index", "mod", "__init__"})


class Clues(NamedTuple):
    """By the names of `ReportWeights`."""

    passages: dict[str, Scores]
    files: dict[str, Scores]


def clues_of(corpus: Corpus, signals: Signals, report: BugReport, lent: Scores) -> Clues:
    """`lent` is what links lend to each passage."""
    files, traits = signals.files, signals.traits
    words, title = _against_source(signals.words, signals)
    file_words, file_title = _against_source(signals.file_words, signals)[:, files.firsts]
    paths = [corpus.paths[file] for file in files.labels.tolist()]
    stem, folder = _paths_like(paths, signals.rarities, report.title)
    named = np.isin(files.labels, [file for file, _ in _files_in(corpus, report.text)])
    is_subject = np.isin(files.labels, [file for file, _ in _files_in(corpus, report.title)])
    by_passage = {
        "words": words,
        "title": title,
        "meaning": signals.meaning[0],
        "title_meaning": signals.meaning[1],
        "symbol": signals.symbols.best(words),
        "uses": _uses(corpus, report)[signals.passages],
        "pointed": _pointed_at(corpus, report)[signals.passages],
        "code": traits["code"] / np.float32(WHOLE),
        "size": np.log(signals.costs),
    }
    by_file = {
        "words": file_words,
        "title": file_title,
        "meaning": signals.file_meaning[0, files.firsts],
        "named": named / np.float32(math.sqrt(max(1, named.sum()))),
        "stem": stem,
        "folder": folder,
        "links": np.log1p(files.totals(lent) / FAINT_LINK),
        "precedents": np.log1p(np.array([signals.precedents.get(path, 0) for path in paths]) / FAINT_PRECEDENT),
        "uses": files.best(by_passage["uses"])[files.firsts],
        "role": np.where(is_subject, 0, signals.role[files.firsts]),
    }
    return Clues(by_passage, by_file)


def _against_source(scores: Scores, signals: Signals) -> Scores:
    """A test that repeats the report's sample would otherwise make all source look alike."""
    best = scores[:, signals.role == signals.role.max()].max(axis=1, keepdims=True)
    scaled: Scores = np.minimum(scores / np.maximum(best, 1e-9), OVER_SOURCE)
    return scaled


def _paths_like(paths: list[str], rarities: dict[int, float], title: str) -> tuple[Scores, Scores]:
    """How much of each file's name the report spells; and which of its folders the title does, rare ones first."""
    stems, folders, in_title = [], [], set(terms_of(title))
    for path in paths:
        *above, stem = path.rsplit(".", 1)[0].split("/")
        if above and stem in _NAMED_BY_FOLDER:
            stem = above.pop()
        terms = set(terms_of(stem))
        stems.append(sum(rarities.get(term, 0) for term in terms) / max(1, len(terms)))
        folders.append(in_title.intersection(terms_of(" ".join(above))))
    sizes = Counter(term for terms in folders for term in terms)
    shared = [sum(sizes[term] ** -0.5 for term in terms) for terms in folders]
    return np.array(stems, np.float32), np.array(shared, np.float32)


def _uses(corpus: Corpus, report: BugReport) -> Scores:
    """For every passage, the identifiers of the prose that its code spells exactly, rare ones counting far more."""
    spelled = " ".join(map("".join, _AS_CODE.findall(f"{report.title}\n{report.prose}")))
    names = list(dict.fromkeys(identifiers_in(spelled)))[:MAX_IDENTIFIERS]
    users = corpus.find("used", hashed_names(names))
    rarities = rarities_in(users, len(names), len(corpus)) / math.log(1 + len(corpus))
    return np.log1p(np.bincount(users.texts, rarities[users.terms] ** 2, len(corpus)), dtype=np.float32)


def _pointed_at(corpus: Corpus, report: BugReport) -> Scores:
    """For every passage: 1 for a line that is linked to or an innermost frame, and less for outer frames."""
    frames = filter(None, (place_of(corpus, frame) for frame in [*dict.fromkeys(frames_in(report.text))][:MAX_FRAMES]))
    places = [(1 / depth, place) for depth, place in enumerate(frames, 1)]
    places += [(1, (file, line)) for file, line in _files_in(corpus, report.text) if line]
    pointed = np.zeros(len(corpus), np.float32)
    for degree, (file, line) in sorted(places):
        over = corpus.document(file).passages_over(line, line)
        pointed[corpus.firsts[file] :][over.start : over.stop] = degree
    return pointed


def _files_in(corpus: Corpus, text: str) -> Iterator[tuple[int, int]]:
    """The files that it names by a path or a link, each with the link's line or 0."""
    for path, line in [*dict.fromkeys(_PATH.findall(text.replace("\\", "/")))][:MAX_PATHS]:
        if files := corpus.files_like(path):
            yield files[0], int(line or 0)
