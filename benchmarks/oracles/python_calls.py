"""Prints where each call in a checkout leads, according to jedi. A call of a class also leads to its `__init__`."""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import jedi


def callees(tree: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    for node in ast.walk(tree):
        found = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        yield from (each for each in found if isinstance(each, ast.Name | ast.Attribute))


def calls_in(file: Path, project: jedi.Project) -> Iterator[dict]:
    text = file.read_text("utf-8-sig")
    lines, environment = text.split("\n"), jedi.InterpreterEnvironment()
    for callee in callees(ast.parse(text)):
        # A script stops inferring once it has done a certain amount, so each call gets its own.
        script = jedi.Script(text, path=file, project=project, environment=environment)
        line = callee.end_lineno
        end = len(lines[line - 1].encode()[: callee.end_col_offset].decode())
        found = script.goto(line, end - 1, follow_imports=True)
        # A variable that holds a function calls that function.
        if isinstance(callee, ast.Name) and any(each.type == "statement" for each in found):
            found += [each for each in script.infer(line, end - 1) if each.type in ("function", "class")]
        is_known = bool(found)
        found = [each for each in found if each.module_path and each.module_path.is_relative_to(project.path)]
        if any(each.type == "class" or each.name == "cls" for each in found):
            edited = [*lines[: line - 1], f"{lines[line - 1][:end]}.__init__{lines[line - 1][end:]}", *lines[line:]]
            made = jedi.Script("\n".join(edited), path=file, project=project, environment=environment)
            found += [each for each in made.goto(line, end + 2) if each.module_path]
        ours = (each for each in found if each.module_path.is_relative_to(project.path) and each.line)
        targets = [[str(each.module_path.relative_to(project.path)), each.line, each.name] for each in ours]
        yield {"file": str(file.relative_to(project.path)), "line": line, "targets": targets if is_known else None}


def main(root: Path) -> None:
    project, calls = jedi.Project(root, added_sys_path=[str(root / "src")]), []
    for file in sorted(root.rglob("*.py")):
        try:
            calls += list(calls_in(file, project))
        except Exception as error:  # jedi fails in many ways, and a file that it cannot read is not scored
            print(f"{file}: {error!r}", file=sys.stderr)
    json.dump(calls, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
