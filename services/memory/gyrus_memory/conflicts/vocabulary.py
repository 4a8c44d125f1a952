"""The classes of English words by which two statements are compared. All but the first few are stems."""

from gyrus_memory.terms import GRAMMAR_WORDS
from gyrus_shared.source.stems import stems_of

_IRREGULAR = dict(
    pair.split("/")
    for pair in """kept/keep held/hold ran/run made/make took/take taken/take sent/send built/build wrote/write
    written/write goes/go went/go came/come led/lead paid/pay given/give chosen/choose""".split()  # noqa: SIM905
)


def stem(word: str) -> str:
    word = word.lower()
    return "".join(stems_of(_IRREGULAR.get(word, word))) if word.isalpha() else word


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


AUXILIARIES = _words("am is are was were has have had do does did can could may might must should will would")
NEGATIONS = _words(
    """not no never none nothing nobody neither nor without stopped skips ignores dropped removed retired discontinued
    avoid avoids bypass bypasses lacks"""
)
PREPOSITIONS = _words("of to in on at by for with from as about into through via over under per during when if unless")
ROLES = {"on": "in", "at": "in", "through": "via", "over": "via"}  # prepositions that stand in for another
FILLERS = _words(
    "also always still just only each every any all more longer currently very too enough please fyi out up"
)
FUNCTION_WORDS = GRAMMAR_WORDS | AUXILIARIES | PREPOSITIONS | FILLERS
# They say that something has changed, so the new value takes the place of an old one.
CHANGES = _words(
    """now anymore instead nowadays moved switched migrated changed renamed replaced raised lowered increased
    decreased reduced rewritten upgraded downgraded"""
)
# After "is", these only lead to a value: "is called main" says what "is main" does.
LINKING = _words("called named written hosted located based built capped limited valid saved served done defined")

# Verbs that say little beside their subject and object, and so stand in for one another.
LIGHT_VERBS = _stems("use run hold keep store happen go come get set live take make follow respect send")
# Verbs that take many objects at once: to call one function is not to stop calling another.
ADDITIVE_VERBS = _stems(
    """use call import depend rely need require support include contain accept handle work own maintain manage lead
    available provide offer read write check test like"""
)
# Verbs that have one subject at a time.
EXCLUSIVE_VERBS = _stems("own maintain manage lead responsible charge oncall")
# Nouns that have one value at a time, so "is x" and "is y" cannot both hold.
ATTRIBUTES = _stems("default name format language type mode level encoding timezone algorithm owner prefix strategy")

# A word that denies another, with the word that it denies.
OPPOSITES = {
    (stem(negative), stem(positive))
    for negative, positive in (
        pair.split("/")
        for pair in """disabled/enabled forbidden/allowed prohibited/allowed banned/allowed denied/allowed
        optional/required private/public fails/works broken/works slow/fast after/before descending/ascending
        excluded/included rejects/accepts false/true closed/open manually/automatically deprecated/supported
        last/first separate/shared optional/mandatory uppercase/lowercase finishes/starts ends/starts
        multi-threaded/single-threaded stateful/stateless lazily/eagerly writable/read-only mutable/read-only
        blocked/allowed hidden/visible""".split()  # noqa: SIM905
    )
}
NEGATIVE_PREFIXES = ("un", "in", "im", "non", "dis", "a")

NUMBERS = {
    word: str(value)
    for words in ("zero one two three four five six seven eight nine ten eleven twelve", "never once twice")
    for value, word in enumerate(words.split())
    if word != "never"
}
DAYS = _stems("monday tuesday wednesday thursday friday saturday sunday")
FREQUENCIES = _words("hourly daily nightly weekly monthly quarterly yearly annually")
# A unit, with what it measures.
UNITS = dict.fromkeys(_stems("ms millisecond second sec minute min hour day week month year"), "time") | dict.fromkeys(
    _stems("byte kb mb gb tb kib mib gib"), "size"
)
