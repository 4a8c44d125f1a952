"""Prints where each call in a checkout leads, according to libclang. A call that a macro's body makes is left out."""

import json
import os
import subprocess
import sys
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index, conf

FUNCTIONS = {CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.FUNCTION_TEMPLATE}


def main(root: Path) -> None:
    built_in = subprocess.run(["cc", "-print-file-name=include"], capture_output=True, text=True, check=True).stdout
    folders = {root, *(file.parent for file in root.rglob("*.h"))}
    options = ["-ferror-limit=0", "-D_GNU_SOURCE", f"-isystem{built_in.strip()}", *(f"-I{f}" for f in sorted(folders))]
    options += os.environ.get("CFLAGS", "").split()
    bodies: dict[str, set[tuple[str, int, str]]] = {}
    calls: set[tuple[str, int, str | None]] = set()
    lines: dict[str, list[str]] = {}

    def read(cursor: Cursor, file: str) -> None:
        line = cursor.location.line
        if cursor.kind in FUNCTIONS and cursor.is_definition():
            bodies.setdefault(cursor.get_usr(), set()).add((file, line, cursor.spelling))
        elif cursor.kind == CursorKind.CALL_EXPR and cursor.referenced and cursor.spelling:
            if file not in lines:
                lines[file] = (root / file).read_text(errors="replace").split("\n")
            if f"{cursor.spelling}(" in "".join(lines[file][line - 1].split()):
                called = cursor.referenced
                called = conf.lib.clang_getSpecializedCursorTemplate(called) or called
                calls.add((file, line, called.get_usr() if called.kind in FUNCTIONS else None))

    for unit in sorted(file for file in root.rglob("*") if file.suffix in (".c", ".cc", ".cpp")):
        read_before = set(lines)
        for top in Index.create().parse(unit, options).cursor.get_children():
            if top.location.file and (file := Path(top.location.file.name).resolve()).is_relative_to(root):
                is_new = file.suffix == ".c" or str(file.relative_to(root)) not in read_before
                for cursor in top.walk_preorder() if is_new else ():
                    if cursor.location.file and cursor.location.file.name == top.location.file.name:
                        read(cursor, str(file.relative_to(root)))
    found = [{"file": f, "line": line, "targets": usr and sorted(bodies.get(usr, ()))} for f, line, usr in calls]
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
