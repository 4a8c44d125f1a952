"""Prints where each call in a checkout leads, according to libclang. A call that a macro's body makes is left out."""

import json
import os
import subprocess
import sys
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index


def main(root: Path) -> None:
    built_in = subprocess.run(["cc", "-print-file-name=include"], capture_output=True, text=True, check=True).stdout
    folders = {root, *(file.parent for file in root.rglob("*.h"))}
    options = ["-ferror-limit=0", "-D_GNU_SOURCE", f"-isystem{built_in.strip()}", *(f"-I{f}" for f in sorted(folders))]
    options += os.environ.get("CFLAGS", "").split()
    bodies: dict[str, set[tuple[str, int, str]]] = {}
    calls: set[tuple[str, int, str]] = set()
    lines: dict[str, list[str]] = {}

    def read(cursor: Cursor, file: str) -> None:
        line = cursor.location.line
        if cursor.kind == CursorKind.FUNCTION_DECL and cursor.is_definition():
            bodies.setdefault(cursor.get_usr(), set()).add((file, line, cursor.spelling))
        elif cursor.kind == CursorKind.CALL_EXPR and cursor.referenced and cursor.spelling:
            if file not in lines:
                lines[file] = (root / file).read_text(errors="replace").split("\n")
            if f"{cursor.spelling}(" in "".join(lines[file][line - 1].split()):
                calls.add((file, line, cursor.referenced.get_usr()))

    for unit in sorted(root.rglob("*.c")):
        for top in Index.create().parse(unit, options).cursor.get_children():
            if top.location.file and (file := Path(top.location.file.name).resolve()).is_relative_to(root):
                for cursor in top.walk_preorder():
                    if cursor.location.file and cursor.location.file.name == top.location.file.name:
                        read(cursor, str(file.relative_to(root)))
    json.dump([{"file": f, "line": line, "targets": sorted(bodies.get(usr, ()))} for f, line, usr in calls], sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
