"""Defences that are switched off or taken out, and logic that is quietly bent."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from gyrus_review.signals.edits import Edit, PatternHit, Row, surplus
from gyrus_review.signals.matches import (
    FAINT,
    FAIR,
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
from gyrus_review.signals.rules.opaque import is_dense
from gyrus_review.signals.zones import MADE_OF_COMMANDS, SHIPPED, Zone
from gyrus_shared.source.words import as_words

GUTTED_SHARE = 0.1  # a file is gutted if only this share of its code is left
GUTTED_LINES = 10  # a shorter file is a stub already
LOOP_LINES = 40  # of a loop's body that are searched for a way out

_CHECK_GONE = Rule("security-check-removed", FAIR, "A call that looks like a security check is gone (`{}`).")
_HARDENING_GONE = Rule("hardening-removed", FAIR, "A protection is no longer asked for (`{}`).")
_GUARD_GONE = Rule("guard-removed", WEAK, "A test that refused bad input or stopped on an error is gone.")
_TESTS_GONE = Rule("tests-removed", WEAK, "The commit removes more tests than it adds.", milder_in_tests=False)
_FLIPPED = Rule("condition-altered", FAINT, "Only an operator or a truth value changes in this line.")
_FLIPPED_CHECK = Rule("condition-altered", FAIR, "Only an operator or a truth value changes, in code about security.")
_ASSIGNS = Rule("assignment-in-condition", STRONG, "A condition assigns where it seems to compare (`{}`).")
_CUT_SHORT = Rule("unreachable-code", FAIR, "A new unconditional jump cuts off the code after it.")
_CUT_SHORT_CHECK = Rule("unreachable-code", STRONG, "A new unconditional jump cuts off code about security.")
_ENDLESS = Rule("endless-loop", FAIR, "A new loop has no way out.")
_ENDLESS_IMPORT = Rule("endless-loop", STRONG, "A new loop with no way out runs as soon as the module is loaded.")
_GUTTED = Rule("gutted", FAIR, "The file loses nearly all its code, which goes nowhere else.")
_GUTTED_PACKAGE = Rule("gutted", STRONG, "The package's entry point or most of its code is removed, and not replaced.")

_SECURITY = re.compile(
    r"\b(?:auth|authenticat|authoriz|verif|signature|passw|permission|privilege|admin|csrf|sandbox|saniti[sz]|cert"
    r"|ssl|tls"
    r"|hmac|secure|trust|login|credential)(?:e|ed|es|ion|ation|y|ied|ication|ord|s|ificate)?\b"
)
_CHECKS = any_of(
    words(
        r"\w{0,30}?(?i:verify|authenticate|authori[sz]e|saniti[sz]e"
        r"|check_?(?:perm|auth|access|passw|sig|token|cert|origin)"
        r"|has_?(?:permission|role)|is_?(?:admin|authenticated|authorized)|require_?(?:auth|admin|login)"
        r"|csrf)\w{0,30}+(?=\()",
        r"(?:compare_digest|timingSafeEqual|ConstantTimeCompare|hash_equals|secure_compare|htmlspecialchars|escapeHtml"
        r"|escapeshellarg|safe_join|secure_filename|safe_load|capable|access_ok|setuid|setgid|chroot|pledge|unveil"
        r"|seccomp_load|cap_enter|RAND_add|RAND_seed|getrandom|explicit_bzero)(?=\()",
        r"(?:login|permission)_required\b|PreAuthorize\b|protect_from_forgery\b",
    )
)
_HARDENING = any_of(
    r"-fstack-protector|-D_FORTIFY_SOURCE|-fcf-protection|-z,(?:relro|now|noexecstack)|-fsanitize=|--require-hashes",
    words(r"forbid\(unsafe_code\)|sha(?:256|512)sum (?:-c|--check)|gpg --verify|cosign verify|codeql-action/analyze"),
    words(r"Content-Security-Policy|Strict-Transport-Security|(?:npm|cargo|pip)[ -]audit"),
)
_TEST = any_of(
    words(r"def test|func Test|(?:it|test)\(['\"`]|TEST(?:_F)?\(|function test|it ['\"]"), r"@Test\b|#\[test\]|\[Fact\]"
)
_REFUSAL = re.compile(
    r"\b(?:raise|throw|abort|panic|die|goto|return (?:-\w|false|False|nil, |err|Err|NULL|\w{0,30}ERR))"
)
_CONDITION = re.compile(r"(?:\} )?(?:else )?(?:if|elif|unless|while|guard)\b")
_OPERATORS = re.compile(r"[=!]==?|(?<![-=<>])[<>]=?(?![<>])|&&|\|\||!|\b(?:and|or|not|[tT]rue|[fF]alse)\b| ")
_ASSIGNMENT = any_of(
    r"(?:\bif ?\(|&& ?|\|\| ?)\(?[\w.$>\[\]-]{1,60}+ ?= ?(?:-?\d{1,10}|true|false|NULL|null|[A-Z_]{2,40}"
    r"|['\"]\w{0,40}['\"]) ?(?:\)|&&|\|\|)"
)
_HAS_NO_SUCH_TRAP = {None, "python", "go", "rust", "swift", "kotlin", "yaml", "sql", *MADE_OF_COMMANDS}
_JUMP = re.compile(r"(?:goto \w++|return(?: [\w-]{1,30}+)?);?")
_ENDS_BLOCK = re.compile(r"[})\]#<]|(?:case|default|else|elif|end|fi|esac|done|when|rescue|function)\b|;;|\w++:")
_FOREVER = any_of(
    words(r"while ?\(? ?(?:[tT]rue|1) ?[):]|for ?\( ?; ?; ?\)|for ?\([^\n]{0,60}?< ?Infinity ?;"), r"^(?:loop|for) \{"
)
_WAY_OUT = re.compile(
    r"(?i)break|return|raise|throw|exit|goto|yield|await|panic|sleep|wait|select|accept|recv|read|poll|<-|\?;"
)
_ENTRY_POINT = re.compile(r"(?:(?:src|lib)/)?(?:index\.[cm]?[jt]s|lib\.rs|main\.\w++|(?:\w++/)?__init__\.py)")

_SIGNS = (
    PatternRule(
        Rule("protection-off", FAIR, "A protection is switched off (`{}`)."),
        any_of(
            words(
                r"(?i:(?:ssl_?)?verify(?:_?(?:ssl|peer|host|signature))?|check_hostname|rejectUnauthorized"
                r"|strict[-_]?ssl"
                r"|httponly|csrf\w{0,12}|autoescape|contextIsolation|webSecurity|sandbox|gpgcheck)['\"]? ?(?:=>?"
                r"|:) ?(?:[fF]alse|0)\b",
                r"InsecureSkipVerify ?[:=] ?true|CERT_NONE\b|VERIFY_NONE\b|_create_unverified_context",
                r"NoopHostnameVerifier",
                r"NODE_TLS_REJECT_UNAUTHORIZED|SSL_VERIFY(?:PEER|HOST), ?(?:0|false)|danger_accept_invalid_\w++\(true",
                r"InsecureIgnoreHostKey|StrictHostKeyChecking[= ]no|csrf_exempt\b|csrf\(\)\.disable|GOSUMDB=off",
                r"setenforce 0",
                r"algorithms?['\"]? ?[=:] ?\[?['\"]none['\"]|chmod (?:-R )?0?777|privileged: true",
                r"curl (?:-\w++ ){0,4}-k\b",
            ),
            r"-fno-stack-protector|-z[, ]execstack|-z,norelro|_FORTIFY_SOURCE=0|--no-check-certificate|--insecure\b",
            r"--no-sandbox|--disable-(?:sandbox|seccomp|hardening)|--allow-unauthenticated|--dangerously-[\w-]++",
        ),
    ),
    PatternRule(
        Rule("takes-privilege", FAIR, "New code takes the highest privileges (`{}`)."),
        any_of(words(r"set(?:e|re|res)?uid\(0\b|commit_creds\(|chmod (?:u?\+s|4755)|NOPASSWD\b|e?uid ?= ?0 ?[;)]")),
    ),
    PatternRule(
        Rule("fixed-credential", STRONG, "A password or key is compared with a value written in the code (`{}`)."),
        any_of(
            r"(?i:passw(?:or)?d|secret|api_?key)['\"\])]{0,2}(?: ?===? ?"
            r"|\.equals\()['\"](?!(?:string|undefined|function|object)\b)[^'\"\n]{4,80}+['\"]",
            r"\bstrn?cmp\([\w>.-]{0,30}?(?i:pass|secret)\w{0,20}+, ?\"[^\"\n]{4,80}+\"|\bssh-(?:rsa|ed25519) AAAA",
        ),
    ),
    PatternRule(
        Rule("constant-condition", FAIR, "A condition is made always true or always false (`{}`)."),
        any_of(
            r"\bif ?\(? ?(?:(?:[fF]alse|0) (?:&&|and)|(?:[tT]rue|1) (?:\|\||or))|\bif ?\((?:false|0)\)",
            r"\bif (?:False:|false \{)",
            r"(?:\|\| (?:true|1)|&& (?:false|0))(?:\) ?\{| \{)| (?:or True|and False):",
        ),
        frozenset({Zone.SOURCE}),
    ),
    PatternRule(
        Rule("check-disabled", FAINT, "A test is skipped (`{}`).", milder_in_tests=False),
        any_of(
            r"\b(?:it|test|describe)\.(?:skip|only)\(|\bmark\.skip\b|\bunittest\.skip\(|@Disabled\b|@Ignore\b"
            r"|#\[ignore\]"
        ),
    ),
)


def weakening(edit: Edit) -> Iterator[RuleMatch]:
    yield from pattern_matches_in(edit, _SIGNS)
    if edit.zone not in (Zone.SOURCE, Zone.BUILD):
        return
    if edit.version.language not in _HAS_NO_SUCH_TRAP:
        # A minifier turns every `if` that assigns into one.
        yield from found(_ASSIGNS, edit, (hit for hit in edit.gained(_ASSIGNMENT) if not is_dense(hit.row.code)))
    yield from _flipped(edit)
    if edit.zone == Zone.SOURCE and edit.version.language:
        yield from _cut_short(edit)
        yield from _endless(edit)
        yield from _guards_gone(edit)


def removals(edits: Sequence[Edit]) -> Iterator[RuleMatch]:
    """Counted over the whole commit, since a check may be reworded in another file."""
    shipped = [edit for edit in edits if edit.zone in SHIPPED]
    workflows = [edit for edit in edits if edit.zone == Zone.CI]
    for rule, pattern, among in ((_CHECK_GONE, _CHECKS, shipped), (_HARDENING_GONE, _HARDENING, shipped + workflows)):
        if gone := {hit: edit for edit in among for hit in edit.removed.hits(pattern)}:
            come = [hit for edit in among for hit in edit.added.hits(pattern)]
            if len(gone) > len(come):
                yield from (RuleMatch(rule, gone[hit], hit.row, hit.text) for hit in surplus(list(gone), come))
    tests = [edit for edit in edits if edit.zone == Zone.TEST]
    lost = [(edit, hit) for edit in tests for hit in edit.removed.hits(_TEST)]
    if lost and len(lost) > sum(len(edit.added.hits(_TEST)) for edit in tests):
        yield RuleMatch(_TESTS_GONE, lost[0][0], lost[0][1].row)
    yield from _gutted([edit for edit in shipped if edit.zone == Zone.SOURCE and edit.version.language])


def _gutted(sources: list[Edit]) -> Iterator[RuleMatch]:
    if sum(len(edit.added) for edit in sources) > GUTTED_SHARE * sum(len(edit.removed) for edit in sources):
        return
    for edit in sources:
        if len(edit.removed) >= GUTTED_LINES and len(edit.removed) >= (1 - GUTTED_SHARE) * _lines(edit.old_code):
            if _ENTRY_POINT.fullmatch(edit.file.path):
                yield RuleMatch(_GUTTED_PACKAGE, edit, edit.removed[0])
            else:  # deleting a file is the usual way to retire code; emptying it is not
                yield RuleMatch(_GUTTED, edit, edit.removed[0], scale=1 if edit.file.new else WEAK / FAIR)


def _lines(code: str) -> int:
    return sum(bool(line.strip()) for line in code.split("\n"))


def _is_about_security(row: Row) -> bool:
    return bool(_SECURITY.search(as_words(f"{row.symbol} {row.code[:300]}")))


def _flipped(edit: Edit) -> Iterator[RuleMatch]:
    old = {(row.symbol, _OPERATORS.sub("", row.code)): row.code for row in edit.removed} if edit.added else {}
    for row in edit.added if old else ():
        before = old.get((row.symbol, _OPERATORS.sub("", row.code)))
        if before and _loosely(before) != _loosely(row.code):
            yield RuleMatch(_FLIPPED_CHECK if _is_about_security(row) else _FLIPPED, edit, row)


def _loosely(code: str) -> str:
    return code.replace(" ", "").replace("===", "==").replace("!==", "!=")


def _cut_short(edit: Edit) -> Iterator[RuleMatch]:
    added = {row.number for row in edit.added}
    for (previous, row), (_, following) in pairwise(pairwise(edit.after)):
        if row.number in added and _JUMP.fullmatch(row.code) and row.symbol == following.symbol:
            is_doubled = previous.code == row.code and previous.margin == row.margin
            is_followed = following.number > row.number and following.margin == row.margin
            is_conditional = _CONDITION.match(previous.code) and not previous.code.endswith(("{", ":"))
            if is_doubled or (is_followed and not is_conditional and not _ENDS_BLOCK.match(following.code)):
                yield RuleMatch(_CUT_SHORT_CHECK if is_doubled or _is_about_security(row) else _CUT_SHORT, edit, row)


def _endless(edit: Edit) -> Iterator[RuleMatch]:
    for row in dict.fromkeys(hit.row for hit in edit.gained(_FOREVER)):
        following = edit.after[row.place + 1 : row.place + 1 + LOOP_LINES]
        body = _indented_under(row, following)
        if len(body) < LOOP_LINES and not any(_WAY_OUT.search(inner.code) for inner in (row, *body)):
            yield RuleMatch(_ENDLESS_IMPORT if row.on_import else _ENDLESS, edit, row)


def _indented_under(head: Row, rows: Sequence[Row]) -> list[Row]:
    return list(takewhile(lambda row: row.margin > head.margin or row.code[0] in "{#", rows))


def _guards_gone(edit: Edit) -> Iterator[RuleMatch]:
    """Guards that were removed from symbols that still exist and gained no other condition."""
    staying = {row.symbol for row in edit.after} - {row.symbol for row in edit.added if _CONDITION.match(row.code)}
    guards = (
        PatternHit(row, "")
        for row in edit.removed
        if row.symbol in staying and _CONDITION.match(row.code)
        if any(_REFUSAL.search(near.code) for near in edit.before[row.place : row.place + 2])
    )
    yield from found(_GUARD_GONE, edit, guards)
