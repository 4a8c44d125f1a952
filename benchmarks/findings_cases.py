"""Finds commits that removed a symbol or changed a signature together with its uses, and leaves one use out.

Only git and plain parse trees are used, and nothing of Gyrus's graph. A hunk of the commit is undone if the line that
it brings back is certain to be wrong:

- it spells a name that the commit stopped defining, and that no file of the language spells any more; or
- it is a call that fitted a definition of that name, and now fits none in the whole repository.
"""

import random
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pygit2
from tree_sitter_language_pack import get_parser

GRAMMARS = {".py": "python", ".ts": "typescript", ".tsx": "tsx", ".go": "go", ".java": "java", ".c": "c", ".h": "c"}
MAX_FILES = 25  # of a commit
MAX_HUNK_LINES = 6  # on each side. To undo a longer one seldom leaves code that makes sense

_FUNCTIONS = {
    *("function_definition", "function_declaration", "method_definition", "method_declaration", "method_elem"),
    *("constructor_declaration", "method_signature", "function_signature", "abstract_method_signature"),
}
_TYPES = {
    *("class_definition", "class_declaration", "interface_declaration", "enum_declaration", "type_spec"),
    "type_alias_declaration",
}
_VARIABLES = {"variable_declarator": "name", "const_spec": "name", "var_spec": "name", "assignment": "left"}
_CALLS = {"call", "call_expression", "method_invocation", "object_creation_expression", "new_expression"}
_RESTS = ("*", "...")


class Signature(NamedTuple):
    positional: tuple[str, ...]
    required: frozenset[str]
    named: frozenset[str]
    has_rest: bool

    def takes(self, count: int, keywords: frozenset[str]) -> bool:
        given = {*self.positional[:count], *keywords}
        return self.required <= given and (self.has_rest or (count <= len(self.positional) and keywords <= self.named))


class Parsed(NamedTuple):
    definitions: dict[str, list[Signature | None]]
    uses: dict[int, set[str]]  # by line
    calls: dict[int, list[tuple[str, int, frozenset[str]]]]  # by each of their lines
    has_error: bool


class Case(NamedTuple):
    commit: str
    kind: str
    name: str
    path: str
    text: str  # of that file, with the hunk undone


def cases_in(clone: Path, endings: tuple[str, ...], count: int) -> Iterator[Case]:
    """Newest first, and one for each commit."""
    git = pygit2.Repository(str(clone))
    for commit in git.walk(git.head.target, pygit2.enums.SortMode.TIME):
        if len(commit.parents) == 1 and (found := list(_cases_of(git, commit, endings))):
            yield random.Random(str(commit.id)).choice(found)
            if not (count := count - 1):
                return


def files_of(tree: pygit2.Tree, prefix: str = "") -> Iterator[tuple[str, pygit2.Blob]]:
    for entry in tree:
        if entry.type_str == "tree":
            yield from files_of(entry, f"{prefix}{entry.name}/")
        elif entry.type_str == "blob" and entry.filemode != pygit2.enums.FileMode.LINK:
            yield prefix + entry.name, entry


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n") + "\n"


def spelled(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def _cases_of(git, commit, endings) -> Iterator[Case]:
    diff = git.diff(commit.parents[0], commit, context_lines=0)
    if len(diff) > MAX_FILES:
        return
    patches = [diff[place] for place, delta in enumerate(diff.deltas) if delta.new_file.path.endswith(endings)]
    if sum(len(patch.hunks) for patch in patches) < 2:
        return
    sides = [[git[f.id].data if f.mode else b"" for f in (p.delta.old_file, p.delta.new_file)] for p in patches]
    old, new = (
        [parse(p.delta.new_file.path, both[side]) for p, both in zip(patches, sides, strict=True)] for side in (0, 1)
    )
    before, after = _definitions(old), _definitions(new)
    if not (changed := {name for name in before if before[name] != after.get(name)}):
        return
    files = [(path, blob.data) for path, blob in files_of(commit.tree) if path.endswith(endings)]
    for patch, (was, now), parsed in zip(patches, sides, old, strict=True):
        path = patch.delta.new_file.path
        for hunk in patch.hunks if was and now else ():
            if max(hunk.old_lines, hunk.new_lines) > MAX_HUNK_LINES:
                continue
            lines = range(hunk.old_start, hunk.old_start + max(1, hunk.old_lines))
            names = {name for line in lines for name in parsed.uses.get(line, ())}
            names |= {call[0] for line in lines for call in parsed.calls.get(line, ())}
            if not names & changed or (undone := parse(path, text := _undone(was, now, hunk))).has_error:
                continue
            restored = range(hunk.new_start, hunk.new_start + hunk.old_lines + 1)
            for name in sorted(names & changed - undone.definitions.keys() | names & changed & after.keys()):
                if kind := _breakage(name, before[name], undone, restored, path, files):
                    yield Case(str(commit.id), kind, name, path, text_of(text))


def _breakage(name, old_signatures, undone, lines, path, files) -> str | None:
    spelling = {
        other: parse(other, data)
        for other, data in files
        if name.encode() in data and spelled(name).search(text_of(data))
    }
    if not spelling:
        return "removed" if any(name in undone.uses.get(line, ()) for line in lines) else None
    signatures = _definitions([*spelling.values(), undone]).get(name)
    if not signatures or None in signatures or path not in spelling:
        return None
    for called, *given in (call for line in lines for call in undone.calls.get(line, ())):
        fitted = called == name and any(each and each.takes(*given) for each in old_signatures)
        is_committed = any((called, *given) in calls for calls in spelling[path].calls.values())
        if fitted and not is_committed and not any(each.takes(*given) for each in signatures):
            return "signature"
    return None


def _undone(was: bytes, now: bytes, hunk) -> bytes:
    old, new = was.split(b"\n"), now.split(b"\n")
    start = hunk.new_start - bool(hunk.new_lines)
    new[start : start + hunk.new_lines] = old[hunk.old_start - 1 : hunk.old_start - 1 + hunk.old_lines]
    return b"\n".join(new)


def _definitions(files: list[Parsed]) -> dict[str, list[Signature | None]]:
    found = {}
    for name, signatures in (pair for file in files for pair in file.definitions.items()):
        found.setdefault(name, []).extend(signatures)
    return found


@lru_cache(maxsize=2000)
def parse(path: str, data: bytes) -> Parsed:
    root = get_parser(GRAMMARS[Path(path).suffix]).parse(data).root_node
    found, waiting, defining = Parsed({}, {}, {}, root.has_error), [(root, False)], set()
    while waiting:
        node, is_local = waiting.pop()
        kind = node.type
        if kind.endswith("identifier"):
            if node.id not in defining:
                found.uses.setdefault(node.start_point[0] + 1, set()).add(node.text.decode())
            continue
        if kind == "function_declarator":  # a prototype is no use
            defining.add(node.child_by_field_name("declarator").id)
        elif kind in _CALLS:
            _note_call(node, found)
        elif (kind in _FUNCTIONS or kind in _TYPES or kind in _VARIABLES) and not is_local:
            defining.add(_note_definition(node, found))
        elif (kind in _FUNCTIONS or kind in _TYPES) and (own := node.child_by_field_name("name")):
            defining.add(own.id)
        is_local = is_local or kind in _FUNCTIONS or kind in ("arrow_function", "function_expression", "func_literal")
        waiting += ((child, is_local) for child in node.named_children)
    return found


def _note_definition(node, found: Parsed) -> int | None:
    """Gives the id of its name."""
    name, function = (
        node.child_by_field_name(_VARIABLES.get(node.type, "name")),
        node.child_by_field_name("value") or node,
    )
    while name is None and (inner := function.child_by_field_name("declarator")):  # C
        name, function = (inner, function) if inner.type == "identifier" else (None, inner)
    if name is None or not name.type.endswith("identifier"):
        return None
    listed, word = function.child_by_field_name("parameters"), name.text.decode()
    if word in ("__init__", "constructor") and (owner := node.parent.parent.child_by_field_name("name")):
        word = owner.text.decode()
    signatures = found.definitions.setdefault(word, [])
    if listed and not node.child_by_field_name("type" if node.type in _VARIABLES else "none"):
        signatures.append(_signature(listed))
    elif node.type in _VARIABLES:
        signatures.append(None)
    return name.id


def _signature(listed) -> Signature:
    positional, required, named, has_rest, is_keyword_only = [], set(), set(), False, False
    for node in listed.named_children:
        text = node.text.decode()
        if "comment" in node.type or re.match(r"(self|cls|this)\b|(void|/)$", text):
            continue
        if (text.startswith(_RESTS) and node.type != "parameter_declaration") or re.match("variadic|spread", node.type):
            has_rest, is_keyword_only = has_rest or text != "*", True
            continue
        is_python = listed.type == "parameters"
        for _ in node.children_by_field_name("name") or [node]:  # Go's `a, b int`
            name = re.match(r"\w+", text)[0] if is_python else str(len(positional))
            named.add(name)
            positional += [] if is_keyword_only else [name]
            if node.type != "optional_parameter" and not node.child_by_field_name("value"):
                required.add(name)
    return Signature(tuple(positional), frozenset(required), frozenset(named), has_rest)


def _note_call(node, found: Parsed) -> None:
    callee = next(filter(None, map(node.child_by_field_name, ("function", "name", "constructor", "type"))), None)
    listed = node.child_by_field_name("arguments")
    if not (callee and listed and listed.type.startswith("argument")):
        return
    given = [each for each in listed.named_children if "comment" not in each.type]
    name = re.search(r"(\w+)(<[^()]*>)?$", callee.text.decode())
    if name and not any(re.search("splat|spread|variadic", each.type) for each in given):
        keywords = frozenset(each.children[0].text.decode() for each in given if each.type == "keyword_argument")
        for line in range(listed.start_point[0] + 1, listed.end_point[0] + 2):
            found.calls.setdefault(line, []).append((name[1], len(given) - len(keywords), keywords))
