"""How much each signal counts, in log-odds that a passage is evidence. `benchmarks/recall.py --fit` refits them."""

from dataclasses import dataclass, field

from gyrus_shared.source.roles import Role


@dataclass(frozen=True)
class ReportWeights:
    """For the clues of a pasted report, by their names. `benchmarks/learn_from_history.py` refits them."""

    passages: dict[str, float]  # that a passage is the one to change, if its file is
    files: dict[str, float]


REPORT_WEIGHTS = ReportWeights(
    passages={
        "words": 3.45,
        "title": 0.28,
        "meaning": 2.8,
        "title_meaning": 0.83,
        "symbol": 0.58,  # the best words in its symbol
        "uses": 1.72,  # identifiers that the prose spells
        "pointed": 2.67,  # by a frame or a link
        "code": 0.59,
        "size": 0.73,
    },
    files={
        "words": 1.8,
        "title": 0.36,
        "meaning": 1.4,
        "named": 1.48,  # by its path
        "stem": 2.1,  # the words of its name
        "folder": 0.64,
        "links": 0.22,
        "precedents": 1.05,
        "uses": 1.16,
        "role": 1.71,
        "best_passage": 0.23,
    },
)


@dataclass(frozen=True)
class Weights:
    # What the passage says. Words count from 0 to 1 for the best passage; meaning is a cosine.
    words: float = 3.3
    meaning: float = 10.4
    # What its file is about. Answers gather in few files, and a file's words are steadier than a passage's.
    file_words: float = 3.6
    file_meaning: float = 2.2
    # What it is. Behaviour lies in the statements of functions, while comments and documents match words more easily.
    role: float = 1.0
    code: float = 3.0
    body: float = 1.6
    # A longer passage holds more, but not in proportion: below 1, short ones are the better buy.
    size: float = 0.75
    # The share of one clause, against the whole question, in that clause's ranking.
    clause: float = 0.4
    # How far a passage is drawn towards the best passage of its symbol.
    symbol: float = 0.33
    # For using a likely symbol or being used by one; and the same for a file that is mentioned, relative to that.
    links: float = 0.33
    mentions: float = 1.0
    # Then, for how well the symbols that it uses match: the function that does the work is often worded otherwise.
    callees: float = 0.38
    # By the logarithm of a count. Decisions are what questions ask about, and each passage of a long file is less so.
    branches: float = 0.69
    logging: float = -0.36
    file_size: float = -0.34
    # The signals overlap, so they overrate the very best and are too mild on the rest. These two bend the scale.
    sharpness: float = 1.33
    saturation: float = -0.66
    final_size: float = -0.46
    reports: ReportWeights = field(default_factory=lambda: REPORT_WEIGHTS)


WEIGHTS = Weights()

# These are set by judgement, as too few labelled questions bear on them.
ROLE_PRIORS = {
    Role.SOURCE: 0.0,
    Role.BUILD: -1.0,
    Role.DOCS: -3.0,
    Role.EXAMPLE: -4.5,
    Role.VENDORED: -4.5,
    Role.TEST: -5.5,
    Role.CHANGELOG: -5.5,
    Role.DATA: -7.0,
    Role.TRANSLATION: -7.0,
    Role.GENERATED: -7.0,
}
ASKED_ROLE_PRIOR = 5.0  # replaces a role's prior when the question is plainly about such files
NAMED = 3.0  # for a symbol or a file that the question spells out
FILLER = -6.0  # a licence header or a scrap
COSINE_PER_WORDS = 0.2  # stands in for the meaning of a passage that has no vector
RELATED_COSINE = 0.25  # a passage without any of the question's words needs this, or a link
LIKELY = 3e-3  # the probability from which further signs add less
FAINT_LINK = 1e-3  # the probability below which a linked passage lends next to nothing
