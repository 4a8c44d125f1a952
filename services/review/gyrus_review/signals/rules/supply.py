"""Other people's code: new dependencies, where they come from, and what runs when the project is installed."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gyrus_review.signals.edits import Edit, PatternHit, Row, code_of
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
from gyrus_review.signals.rules.manifests import Dependency, UnreadableManifest, dependencies_in, is_manifest, parsed
from gyrus_review.signals.zones import Zone

MAX_NAMED = 20  # dependencies of one manifest; more would say nothing new

_NEW = Rule("new-dependency", FAIR, "`{}` becomes a dependency: its code will run wherever this project does.")
_NEW_TOOL = Rule("new-tool", FAINT, "`{}` becomes a dependency for development.")
_TWIN = Rule("look-alike-dependency", STRONG, "The new dependency `{}` is named almost like one that was there.")
_SOURCE = Rule("dependency-source", STRONG, "`{}` now comes from an address or an alias, not from the registry.")
_UNPINNED = Rule("dependency-unpinned", WEAK, "`{}` may now be any version.")
_UNREADABLE = Rule("unread-content", FAIR, "The manifest does not parse, so its dependencies are unchecked.")
_HOOK = Rule("install-hook", STRONG, "The `{}` script is new or changed, and runs on every machine that installs this.")
_LOCAL_HOOK = Rule("developer-hook", WEAK, "`{}` is new or changed, and runs unasked on developers' machines.")
_HOOK_FILE = Rule("install-hook", FAIR, "`{}` is new, and package managers run such a file when they install.")
_LOCKED_HOST = Rule("dependency-source", STRONG, "The lock file fetches from a host that it did not use before (`{}`).")
_LOCKED_DIGEST = Rule("dependency-swapped", STRONG, "A locked package's checksum changes while its version does not.")
_NEW_HOST = Rule("new-host", FAINT, "Code names a host that this file did not name before (`{}`).")
_OTHER_HOST = Rule("host-replaced", FAIR, "An address is pointed at another host (`{}`).")

_ELSEWHERE = re.compile(r"://|\bgit(?:hub|lab)?(?:[:=@+]| =>)|^npm:|^[\w-]++/[\w.-]++(?:#|$)|\b(?:registry|package)=")
_INSTALL_SCRIPTS = {"preinstall", "install", "postinstall", "preuninstall", "postuninstall"}
_LOCAL_SCRIPTS = {"prepare", "prepack", "prepublish", "prepublishOnly", "post-autoload-dump"} | {
    f"{when}-{what}-cmd" for when in ("pre", "post") for what in ("install", "update")
}
_HOOK_FILES = re.compile(
    r"(?:build\.rs|extconf\.rb|binding\.gyp|(?:site|user)customize\.py|(?:pre|post)inst|install\.ps1)"
)
_LOCAL_HOOK_FILES = re.compile(r"(?:^|/)(?:\.husky/|\.githooks/|\.envrc$|\.pnpmfile\.cjs$)")
_HOST = any_of(r"://(?:[^/@\s]{1,100}+@)?(?:[\w-]{1,63}+\.){1,8}[a-zA-Z]{2,20}+")
_DIGEST = re.compile(r"(?:sha\d{1,3}[-:]|h1:)[\w+/=]{20,}+|\b[0-9a-f]{64,}+")
_BUILD = frozenset({Zone.BUILD})

_SIGNS = (
    PatternRule(
        Rule("dependency-source", FAIR, "The place that dependencies are fetched from changes (`{}`)."),
        any_of(
            r"--(?:extra-)?index-url[ =]\S++|--(?:find-links|trusted-host|registry)[ =]\S++|^-e git\+\S++",
            r"^(?:@[\w-]++:)?registry ?= ?\S++|^npmRegistryServer: \S++|^(?:extra-)?index-url ?= ?\S++",
            r"^replace-with ?=.*",
            r"^\[patch\.[^\n]{1,80}|^\[\[tool\.(?:poetry\.source|uv\.index)",
            r"^(?:replace )?[\w./-]++ (?:v\S++ )?=> \w[\w-]*+\.\S++",
            r"^source ['\"]https?://(?!rubygems\.org)\S++|<(?:pluginR|r)epository>|^\"repositories\":",
            r"<add key=[^\n]{0,80}?https?:",
            r"\bmaven ?[{(] ?(?:url|\")[^\n]{0,100}|\bdependency_links\b|\bGOPROXY=\S++|^url = \S+\.git$",
        ),
        frozenset({Zone.BUILD, Zone.CI}),
    ),
    PatternRule(
        Rule("install-hook", FAIR, "`{}` makes code run when the package is installed or built."),
        any_of(
            words(
                r"cmdclass\b|class \w{1,60}\((?:\w{1,20}\.){0,4}_?(?:install|develop|egg_info)\)"
                r"|Gem\.(?:pre|post)_install"
            ),
            r"\.extensions ?(?:=|<<)|^build ?= ?\"[^\"\n]{1,100}\.rs\"|^proc-macro ?= ?true|^backend-path ?=",
            r"<P(?:re|ost)BuildEvent>",
        ),
        _BUILD,
    ),
    PatternRule(
        Rule("developer-hook", STRONG, "`{}` makes a command run as soon as the folder is opened."),
        any_of(r"\"runOn\": ?\"folderOpen\"|\"initializeCommand\""),
        _BUILD,
    ),
    PatternRule(
        Rule("hidden-from-diffs", WEAK, "`{}` hides files from diffs, or makes archives differ from the repository."),
        any_of(r"(?<= )(?:linguist-generated|export-subst|-diff)(?= |$|=true)"),
        _BUILD,
    ),
    PatternRule(
        Rule("dependency-hook", WEAK, "A locked package now has an install script."),
        any_of(r"\"hasInstallScript\": true|requiresBuild: true"),
        frozenset({Zone.LOCK}),
    ),
)


def supply(edit: Edit) -> Iterator[RuleMatch]:
    if not edit.added:
        return
    yield from pattern_matches_in(edit, _SIGNS)
    if edit.zone == Zone.LOCK:
        yield from _lock(edit)
    elif edit.zone in (Zone.SOURCE, Zone.BUILD, Zone.CI):
        yield from _hosts(edit)
        yield from _hook_files(edit)
    # A workspace installs the packages among its tests and examples too.
    if edit.zone in (Zone.BUILD, Zone.TEST) and is_manifest(edit.file.path):
        try:
            yield from _dependencies(edit)
            yield from _scripts(edit)
        except UnreadableManifest:
            yield RuleMatch(_UNREADABLE, edit)


def _dependencies(edit: Edit) -> Iterator[RuleMatch]:
    new, old = dependencies_in(edit.file.path, edit.new_code), dict[str, Dependency]()
    for version in (*edit.file.merged, edit.file.old):
        with suppress(UnreadableManifest):
            old |= dependencies_in(edit.file.path, code_of(version))
    by_stem = {stem: name for name in old for stem in _stems(name)}
    changed = [(rule, now) for name, now in new.items() for rule in _rules_for(now, old.get(name), by_stem)]
    for rule, dependency in sorted(changed, key=lambda pair: -pair[0].weight)[:MAX_NAMED]:
        yield RuleMatch(rule, edit, _row_with(edit, dependency.name), dependency.name)


def _rules_for(now: Dependency, before: Dependency | None, by_stem: dict[str, str]) -> Iterator[Rule]:
    if before is None or now.is_shipped > before.is_shipped:
        yield _NEW if now.is_shipped else _NEW_TOOL
    if before is None and any(stem in by_stem for stem in _stems(now.name.lower())):
        yield _TWIN
    is_elsewhere = "://" in now.name or _ELSEWHERE.search(now.spec)
    if is_elsewhere and not (before and _origin(before.spec) == _origin(now.spec)):
        yield _SOURCE
    if before and before.spec != now.spec and now.spec in ("*", "latest") and now.is_shipped:
        yield _UNPINNED


def _stems(name: str) -> set[str]:
    """Two names share a stem if they differ by one typing error. Digits tell honest siblings apart, as in `utf8`."""
    name = name.replace("_", "-")
    if not 6 <= len(name) <= 60:
        return set()
    return {name[:at] + name[at + 1 :] for at in range(len(name) + 1) if not name[at : at + 1].isdigit()}


def _origin(spec: str) -> str:
    """Without the revision, which an ordinary update changes."""
    return re.sub(r"#.*|\b(?:rev|tag|version)=\S*+|[0-9a-f]{7,}+|\d++", "", spec)


def _scripts(edit: Edit) -> Iterator[RuleMatch]:
    if edit.name not in ("package.json", "composer.json"):
        return
    new, old = parsed(edit.name, edit.new_code).get("scripts"), None
    with suppress(UnreadableManifest):
        old = parsed(edit.name, edit.old_code).get("scripts")
    for name, command in new.items() if isinstance(new, dict) else ():
        is_changed = not isinstance(old, dict) or old.get(name) != command
        if is_changed and name in _INSTALL_SCRIPTS | _LOCAL_SCRIPTS:
            yield RuleMatch(
                _HOOK if name in _INSTALL_SCRIPTS else _LOCAL_HOOK, edit, _row_with(edit, f'"{name}"'), name
            )


def _hook_files(edit: Edit) -> Iterator[RuleMatch]:
    if edit.name.endswith(".pth") and (row := _row_with(edit, "import ")):
        yield RuleMatch(_HOOK, edit, row, edit.name)  # Python runs such a line at every start
    elif _HOOK_FILES.fullmatch(edit.name) and not (edit.file.old and edit.file.old.path == edit.file.path):
        yield RuleMatch(_HOOK_FILE, edit, edit.added[0], edit.name)
    elif _LOCAL_HOOK_FILES.search(edit.file.path):
        yield RuleMatch(_LOCAL_HOOK, edit, edit.added[0], edit.name)


def _lock(edit: Edit) -> Iterator[RuleMatch]:
    if not edit.file.old or edit.file.merged:
        return
    fetched = [hit for hit in _new_hosts(edit) if not re.match(r"\"?(?:url|homepage|deprecated)\"?:", hit.row.code)]
    yield from found(_LOCKED_HOST, edit, fetched if "://" in edit.old_code else [])
    for hunk in (hunk for change in edit.changes for hunk in change.hunks):
        old, new = ([line.text for line in hunk if line.sign == sign] for sign in "-+")
        if old and [*map(_without_digest, old)] == [*map(_without_digest, new)]:
            yield RuleMatch(_LOCKED_DIGEST, edit, _row_with(edit, new[0].strip()))
            return


def _without_digest(line: str) -> str:
    """A digest keeps its length, so that moving to a stronger algorithm is no swap. A lock's own digest stays."""
    return line if "content-hash" in line else _DIGEST.sub(lambda digest: str(len(digest[0])), line)


def _hosts(edit: Edit) -> Iterator[RuleMatch]:
    if hits := _new_hosts(edit):
        gone = {_HOST.sub("", row.code) for row in edit.removed if "://" in row.code}
        kept = {row.number for row in {hit.row for hit in hits} if _HOST.sub("", row.code) in gone}
        yield from found(_OTHER_HOST, edit, (hit for hit in hits if hit.row.number in kept))
        yield from found(_NEW_HOST, edit, (hit for hit in hits if hit.row.number not in kept))


def _new_hosts(edit: Edit) -> list[PatternHit]:
    hits = edit.gained(_HOST)
    known = set(_HOST.findall(edit.old_code)) if hits else set()
    return [PatternHit(hit.row, hit.text.removeprefix("://")) for hit in hits if hit.text not in known]


def _row_with(edit: Edit, text: str) -> Row | None:
    return next((row for row in edit.added if text in row.code), None)
