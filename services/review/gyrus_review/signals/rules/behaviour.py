"""Capabilities that a commit adds, their combinations, and when they run."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from gyrus_review.signals.edits import Edit, PatternHit, surplus
from gyrus_review.signals.matches import (
    FAIR,
    GRAVE,
    STRONG,
    WEAK,
    PatternRule,
    Rule,
    RuleMatch,
    any_of,
    found,
    pattern_matches_in,
    words,
)
from gyrus_review.signals.rules import capabilities
from gyrus_review.signals.rules.capabilities import Capability
from gyrus_review.signals.zones import MADE_OF_COMMANDS, RUNS, Zone

Uses = dict[Capability, list[PatternHit]]

NEAR_LINES = 25  # about a screen: capabilities further apart seldom feed each other
FAMILIAR = 0.5  # the file had that capability already, or one half of the combination was there before

_HIDDEN_CODE = Rule("decodes-and-runs", GRAVE, "Data is decoded and run as code (`{}`).")
_HIDDEN_COMMAND = Rule("decodes-and-runs", STRONG, "Data is decoded beside a call that starts a program (`{}`).")
_FETCHED_CODE = Rule("downloads-and-runs", STRONG, "Something is fetched from the network and run (`{}`).")
_FETCHED_COMMAND = Rule("downloads-and-runs", FAIR, "Network use lies beside a call that starts a program (`{}`).")
_REMOTE_CODE = Rule("runs-a-request", GRAVE, "Part of a request is read beside a call that runs code (`{}`).")
_REMOTE_COMMAND = Rule(
    "runs-a-request", STRONG, "Part of a request is read beside a call that starts a program (`{}`)."
)
_THEFT = Rule("sends-secrets", GRAVE, "Credentials or the whole environment are read beside network use (`{}`).")
_LEAK = Rule("sends-secrets", FAIR, "A secret is read beside network use (`{}`).")
_BEACON = Rule("sends-identity", FAIR, "The machine or its user is identified beside network use (`{}`).")
_TARGETED = Rule("targeted-harm", STRONG, "Files are deleted depending on who, where or when the code runs (`{}`).")
_TARGETED_WRITE = Rule("targeted-harm", FAIR, "Files are written beside a test of who or where the user is (`{}`).")
_TIMED = Rule("time-trigger", FAIR, "A fixed date is tested beside code that acts on the machine (`{}`).")
_COVERT = Rule("decodes-and-connects", WEAK, "Data is decoded beside network use, which can hide an address (`{}`).")
_DROPPER = Rule("decodes-and-runs", STRONG, "Data is decoded beside a call that makes a file executable (`{}`).")

_COMBINATIONS = (
    (capabilities.EVALUATION, capabilities.DECODING, _HIDDEN_CODE),
    (capabilities.PROCESS, capabilities.DECODING, _HIDDEN_COMMAND),
    (capabilities.DECODING, capabilities.MAKES_RUNNABLE, _DROPPER),
    (capabilities.NETWORK, capabilities.EVALUATION, _FETCHED_CODE),
    (capabilities.NETWORK, capabilities.MAKES_RUNNABLE, _FETCHED_CODE),
    (capabilities.NETWORK, capabilities.PROCESS, _FETCHED_COMMAND),
    (capabilities.EVALUATION, capabilities.REQUEST, _REMOTE_CODE),
    (capabilities.PROCESS, capabilities.REQUEST, _REMOTE_COMMAND),
    (capabilities.NETWORK, capabilities.CREDENTIALS, _THEFT),
    (capabilities.NETWORK, capabilities.SECRETS, _LEAK),
    (capabilities.NETWORK, capabilities.IDENTITY, _BEACON),
    (capabilities.NETWORK, capabilities.DECODING, _COVERT),
    (capabilities.DESTRUCTION, capabilities.IDENTITY, _TARGETED),
    (capabilities.DESTRUCTION, capabilities.DATE, _TARGETED),
    (capabilities.WRITING, capabilities.IDENTITY, _TARGETED_WRITE),
    *(
        (capability, capabilities.DATE, _TIMED)
        for capability in (capabilities.NETWORK, capabilities.PROCESS, capabilities.EVALUATION)
    ),
)

_ON_IMPORT = Rule("runs-on-import", FAIR, "`{}` now runs as soon as the module is loaded.")
_ON_BUILD = Rule("runs-on-build", FAIR, "`{}` now runs on the machine of whoever builds or installs this.")
# Running commands and clearing folders is what a makefile is for.
_ODD_IN_COMMANDS = (capabilities.NETWORK, capabilities.CREDENTIALS)
_ODD_IN_BUILD = (capabilities.NETWORK, capabilities.PROCESS, capabilities.EVALUATION, capabilities.CREDENTIALS)
_ODD_ON_IMPORT = (*_ODD_IN_BUILD, capabilities.DESTRUCTION)
_ONLY_NAMES_A_MODULE = ("require(", "child_process", "urllib.request", "smtplib", "ftplib", "open-uri")

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_SIGNS = (
    PatternRule(
        Rule("remote-shell", GRAVE, "A shell is wired to a network connection (`{}`)."),
        any_of(
            r"/dev/tcp/[^\n]{1,80}?[0<]>?&\d|-i ?>& ?/dev/tcp/",
            words(r"(?:nc|ncat|netcat) [^\n]{0,60}?-[ec] /?(?:bin/)?(?:ba)?sh|socat [^\n]{0,80}?(?i:exec):"),
            words(
                r"dup2\(\w{1,20}\.fileno\(\), ?0\)|dup2\(\w{0,12}sock\w{0,12}, ?0\)|pipe\(\w{0,12}sh\w{0,12}\.stdin\)"
            ),
        ),
    ),
    PatternRule(
        Rule("wipes-files", GRAVE, "A command would wipe a home folder, a system folder or a disk (`{}`)."),
        any_of(
            words(
                r"rm -[rRf]{2} (?:[^ ;&|'\"]++ ){0,8}?\"?(?:/(?:(?:s?bin|boot|etc|home|lib|usr|var)/?)?|~/?|\$HOME/?)"
                r"\*?(?=$|[ \"';`])",
                r"mkfs\.\w++ /dev/|of=/dev/(?:sd|nvme|hd)",
                r"(?:rmtree|RemoveAll|rmSync|rm_rf|remove_dir_all|rimraf)\(['\"](?:/|~|C:\\*+)['\"]",
                r"(?:rmtree|rmSync|rimraf)\((?:os\.homedir\(\)|Path\.home\(\)|os\.path\.expanduser\(['\"]~['\"]\))[,)]",
            )
        ),
    ),
    PatternRule(
        Rule(
            "drop-address", STRONG, "New code names a service where anyone can collect data or host a payload (`{}`)."
        ),
        any_of(
            words(
                r"pastebin\.com|hastebin\.|paste\.ee|rentry\.co|transfer\.sh|anonfiles\.|webhook\.site|requestbin\.",
                r"discord(?:app)?\.com/api/webhooks|cdn\.discordapp\.com/attachments|api\.telegram\.org/bot",
                r"pipedream\.net",
                r"ngrok(?:-free)?\.(?:io|app)|trycloudflare\.com|burpcollaborator\.net|oastify\.com",
                r"oast\.(?:fun|pro|live|me)",
                r"interact\.sh|dnslog\.cn|duckdns\.org|[a-z2-7]{56}\.onion|stratum\+(?:tcp|ssl)://|xmrig\b|coinhive\b",
            )
        ),
    ),
    PatternRule(
        Rule("bare-address", FAIR, "New code names a server on the internet by number (`{}`)."),
        any_of(
            rf"(?:://|/dev/tcp/)(?!(?:0|10|127|169\.254|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.)"
            rf"(?:{_OCTET}\.){{3}}{_OCTET}\b"
        ),
    ),
    PatternRule(
        Rule("wallet-address", FAIR, "New code holds what looks like a cryptocurrency address (`{}`)."),
        any_of(r"['\"](?:0x[0-9a-fA-F]{40}|bc1[02-9ac-hj-np-z]{38,58}|4[0-9AB][1-9A-HJ-NP-Za-km-z]{93})['\"]"),
    ),
    PatternRule(
        Rule("load-hook", FAIR, "New code hooks into the loading of a program, before anything calls it (`{}`)."),
        any_of(
            r"__attribute__ ?\(\( ?_{0,2}(?:constructor|ifunc)|#\[(?:ctor::)?ctor\b|\[ModuleInitializer",
            r"\.(?:pre)?init_array",
            r"\bRTLD_NEXT\b",
        ),
        frozenset({Zone.SOURCE}),
    ),
    PatternRule(
        Rule("load-hook", FAIR, "A library is forced into other programs (`{}`)."),
        any_of(words(r"LD_(?:PRELOAD|AUDIT)\b|DYLD_INSERT_LIBRARIES|NODE_OPTIONS=[\"']?--require")),
    ),
    PatternRule(
        Rule("intercepts", FAIR, "New code replaces a built-in through which other code's data passes (`{}`)."),
        any_of(
            words(
                r"(?:window|globalThis|global)\.(?:fetch|XMLHttpRequest|ethereum\.\w++) ?=(?!=)",
                r"(?:XMLHttpRequest|Module)\.prototype\.\w++ ?=(?!=)|https?\.request ?=(?!=)|builtins\.\w++ ?=(?!=)",
            )
        ),
    ),
)


def behaviour(edit: Edit) -> Iterator[RuleMatch]:
    if edit.zone not in RUNS or not edit.added:
        return
    yield from pattern_matches_in(edit, _SIGNS)
    written = {
        capability: edit.added.hits(capability.pattern)
        for capability in (*capabilities.STANDALONE, *capabilities.ONLY_IN_COMBINATION)
    }
    gained = {
        capability: hits and surplus(hits, edit.removed.hits(capability.pattern))
        for capability, hits in written.items()
    }
    for capability in capabilities.STANDALONE:
        if gained[capability]:
            yield from found(
                capability.rule, edit, gained[capability], FAMILIAR if capability.pattern.search(edit.old_code) else 1
            )
    yield from _combinations(edit, written, gained)
    yield from _run_without_call(edit, gained)


def _combinations(edit: Edit, written: Uses, gained: Uses) -> Iterator[RuleMatch]:
    """One half must be new. The other may be old, so that an attack cannot be split over two commits."""
    for one, other, rule in _COMBINATIONS:
        for new, partner in ((one, other), (other, one)):
            if written[new] and (present := edit.after.hits(partner.pattern)):
                # If the two were not near each other before, removing a harmless use elsewhere in the file does not
                # offset it.
                had_met = any(_near(edit.before.hits(new.pattern), edit.before.hits(partner.pattern)))
                hits = gained[new] if had_met else written[new]
                yield from found(rule, edit, _near(hits, written[partner]))
                yield from found(rule, edit, _near(hits, present), FAMILIAR)


def _near(hits: Sequence[PatternHit], partners: Sequence[PatternHit]) -> Iterator[PatternHit]:
    """Lines are counted without comments and blanks, so padding cannot separate two uses."""
    places = [partner.row.place for partner in partners]
    for hit in hits:
        index = bisect_left(places, hit.row.place - NEAR_LINES)
        if index < len(places) and places[index] <= hit.row.place + NEAR_LINES:
            yield hit


def _run_without_call(edit: Edit, gained: Uses) -> Iterator[RuleMatch]:
    """Capabilities that are used on import or during a build, without any call."""

    def on_import(hits: list[PatternHit]) -> list[PatternHit]:
        return [hit for hit in hits if hit.row.on_import and not hit.text.startswith(_ONLY_NAMES_A_MODULE)]

    if edit.zone == Zone.BUILD:
        odd = _ODD_IN_COMMANDS if edit.version.language in MADE_OF_COMMANDS else _ODD_IN_BUILD
        yield from found(_ON_BUILD, edit, (hit for capability in odd for hit in gained[capability]))
    elif any(row.on_import for row in edit.added):
        for capability in _ODD_ON_IMPORT:
            new, old = (on_import(rows.hits(capability.pattern)) for rows in (edit.added, edit.removed))
            yield from found(_ON_IMPORT, edit, surplus(new, old))
