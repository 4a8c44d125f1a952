"""How each language scopes its names, finds its modules and makes its objects."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from gyrus_shared.source.languages import COMPONENTS


@dataclass(frozen=True, slots=True)
class Dialect:
    family: str  # a name never reaches a definition in another family
    reach: Literal["namespace", "folder", "file"] = "namespace"  # of a top-level name that is not imported
    is_dynamic: bool = False  # a variable has the type of whatever was last assigned to it
    guesses_names: bool = True  # a name that no scope has may still be one of the repository's
    headers: tuple[str, ...] = ()  # in any other file, macros and types are private

    receivers: tuple[str, ...] = ()  # what a method's first parameter is called: for an instance, then for a class
    implicit_receiver: bool = False  # a bare name can be a member of the enclosing class
    variables_hide_calls: bool = True  # false where functions and variables are named apart
    fields_hide_methods: bool = True  # the same for a type's members
    bare_calls: bool = False  # a call needs no parentheses
    has_overloads: bool = False
    has_pointers: bool = False  # a declaration's type leaves out that it is a pointer, an array or a callback

    constructors: tuple[str, ...] = ()  # an empty name stands for that of the class
    call_method: str = ""  # what runs when an instance is called
    open_classes: bool = False  # classes of one qualified name are one class
    has_extensions: bool = False  # a library's types can be given members
    extends_objects: bool = False  # members are added to objects, which have no names, in the file that makes them
    implicit_interfaces: bool = False  # to have an interface's methods is to implement it
    loops_over_keys: bool = False  # of a map, and not over its entries

    module_files: tuple[str, ...] = ("",)  # what may follow a module's path
    bare_paths: bool = False  # files are named without quotes


_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts")

_CLASS_BASED = Dialect("", implicit_receiver=True, has_overloads=True, constructors=("",))
_C = replace(
    _CLASS_BASED,
    family="c",
    headers=(".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".cuh", ".in", ".inc"),
    has_pointers=True,
    call_method="operator()",
    module_files=("", ".in"),
)
_SCRIPT = Dialect(
    "javascript",
    "file",
    is_dynamic=True,
    constructors=("constructor",),
    extends_objects=True,
    module_files=(*_SCRIPT_ENDINGS, "", *(f"/index{ending}" for ending in _SCRIPT_ENDINGS)),
)
_JAVA = replace(_CLASS_BASED, family="jvm", variables_hide_calls=False, fields_hide_methods=False)
_BUILD = Dialect("", guesses_names=False, variables_hide_calls=False, bare_paths=True)
_MAKE = replace(_BUILD, family="make")

DIALECTS: dict[str, Dialect] = {
    "c": _C,
    "cpp": _C,
    "assembly": replace(_C, guesses_names=False),
    "python": Dialect(
        "python",
        "file",
        is_dynamic=True,
        guesses_names=False,
        receivers=("self", "cls"),
        constructors=("__init__", "__new__"),
        call_method="__call__",
        loops_over_keys=True,
        module_files=(".py", "/__init__.py", ".pyi", "/__init__.pyi"),
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": Dialect("go", "folder", guesses_names=False, implicit_interfaces=True, loops_over_keys=True),
    "rust": Dialect("rust", "file", fields_hide_methods=False, has_extensions=True, module_files=(".rs", "/mod.rs")),
    "java": _JAVA,
    "kotlin": replace(_JAVA, constructors=("constructor",), call_method="invoke", has_extensions=True),
    "csharp": replace(_CLASS_BASED, family="csharp", open_classes=True, has_extensions=True),
    "swift": replace(_CLASS_BASED, family="swift", constructors=("init",), has_extensions=True),
    "ruby": Dialect(
        "ruby",
        is_dynamic=True,
        implicit_receiver=True,
        variables_hide_calls=False,
        bare_calls=True,
        constructors=("initialize",),
        open_classes=True,
        module_files=(".rb", ""),
    ),
    "php": Dialect("php", is_dynamic=True, constructors=("__construct",), call_method="__invoke"),
    "scala": replace(_JAVA, bare_calls=True, constructors=("this",), call_method="apply", open_classes=True),
    "dart": Dialect(
        "dart", "file", implicit_receiver=True, constructors=("",), call_method="call", has_extensions=True
    ),
    "elixir": Dialect("elixir", guesses_names=False),
    "lua": Dialect(
        "lua", is_dynamic=True, extends_objects=True, guesses_names=False, module_files=(".lua", "/init.lua")
    ),
    "objc": replace(_C, implicit_receiver=False, constructors=(), has_extensions=True),
    "zig": Dialect("zig", "file", implicit_receiver=True),
    "proto": Dialect("proto", guesses_names=False, implicit_receiver=True),
    "graphql": Dialect("graphql", guesses_names=False),
    **dict.fromkeys(COMPONENTS, _SCRIPT),
    "shell": replace(_BUILD, family="shell"),
    "cmake": replace(_BUILD, family="cmake", module_files=("", ".cmake", "/CMakeLists.txt")),
    "make": _MAKE,
    "automake": _MAKE,
    "m4": replace(_BUILD, family="m4"),
    "sql": Dialect("sql", guesses_names=False),
    "hcl": Dialect("hcl", "folder", guesses_names=False),
    "dockerfile": replace(_BUILD, family="dockerfile", reach="file"),
}

# The name under which a manifest publishes its folder.
_MANIFESTS = {
    "go.mod": re.compile(r"""(?m)^module[ \t]+"?([^\s"]+)"""),
    "package.json": re.compile(r'\A\s*+\{(?>[^{}]|\{[^{}]*+\})*?"name"\s*:\s*"([^"\n]+)"'),
    "Cargo.toml": re.compile(r'(?m)^\[package\]\n(?>(?!\[).*\n)*?name *= *"([^"\n]+)"'),
}


def published_name(path: str, text: str) -> str | None:
    """The name by which other code imports the package, if the file is a package's manifest."""
    name = path.rpartition("/")[2]
    if name not in _MANIFESTS or not (found := _MANIFESTS[name].search(text)):
        return None
    return found[1].replace("-", "_") if name == "Cargo.toml" else found[1]
