"""What the languages' own libraries do with the types that they are given. Nothing else outside is known."""

import re
from collections.abc import Callable, Iterator

from gyrus_retrieve.graph.values import Form, Value, Values, built_in, distinct
from gyrus_shared.source.dialects import Dialect


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Types that say nothing of a value.
VAGUE = _names("Any any unknown object Object auto var dynamic mixed AnyObject TypeAlias Final ClassVar")
# Generics whose values have the members of their argument.
_TRANSPARENT = _names(
    """ClassVar Final Annotated Required NotRequired Partial Readonly NonNullable Pick Omit Exclude Extract Nullable
    Box Rc Arc Pin Ref RefMut MutexGuard ManuallyDrop Cow unique_ptr shared_ptr make_unique make_shared static_cast
    dynamic_cast const_cast reinterpret_cast"""
)
_WRAPPERS = _names("Promise PromiseLike Awaitable Task ValueTask Future Option Optional optional Result Poll")
_GENERATORS = _names("Generator AsyncGenerator Iterator AsyncIterator Iterable ContextManager AbstractContextManager")
_MAP = re.compile(r"(?i:map(?:ping)?|dict(?:ionary)?)$|^(?:Record|Seq2)$")

# Methods of a collection or a wrapper, by what they give: an item, the same items, or a wrapped item.
_GIVE_ITEM = _names(
    """get pop find at shift setdefault popleft unwrap expect unwrap_or unwrap_or_else Load Swap value front back top
    peek poll next first last orElse orElseThrow computeIfAbsent getOrDefault borrow borrow_mut First FirstOrDefault
    Single Last Find Dequeue Pop Peek"""
)
_GIVE_SAME = _names(
    """filter slice concat sort reverse toSorted copy clone cloned iter iter_mut into_iter iterator stream rev as_ref
    as_mut as_deref take ok map_err ok_or drain Where OrderBy ToList ToArray toList ConfigureAwait"""
)
_GIVE_WRAPPED = _names("lock read write get_mut pop_front pop_back upgrade")
# Functions that give back their first argument, or its items.
_PASS_ON = _names(
    """sorted reversed list set tuple iter copy deepcopy append Clone freeze assign resolve from requireNonNull move
    Box.new Rc.new Arc.new Box.pin Pin.new Arc.clone Rc.clone"""
)


def specialised(generic: Value, arguments: list[Values], dialect: Dialect) -> Values:
    name = generic.last_name
    if name == "Union" or (name == "Optional" and dialect.family == "python"):
        return distinct(value for values in arguments for value in values)
    return arguments[0] if name in _TRANSPARENT and arguments else (generic.holding(arguments),)


def is_map(collection: Value) -> bool:
    return len(collection.arguments) == 2 and bool(_MAP.search(collection.last_name))


def indexed(collection: Value) -> Values:
    if collection.last_name.lower() == "tuple":
        return distinct(value for values in collection.arguments for value in values)
    if not collection.arguments:
        return (collection,) if collection.name == "literal" else ()
    return collection.arguments[is_map(collection)]


def looped_over(collection: Value, dialect: Dialect) -> Values:
    if is_map(collection):
        return collection.arguments[0] if dialect.loops_over_keys else built_in("tuple", *collection.arguments)
    is_position = dialect.family == "go" and collection.name != "Seq"
    return indexed(collection) if not is_position or collection.arguments else ()


def unwrapped(value: Value) -> Values:
    if value.is_outside and value.last_name == "Coroutine" and value.arguments:
        return value.arguments[-1]
    return value.arguments[0] if value.is_outside and value.last_name in _WRAPPERS and value.arguments else (value,)


def yielded(value: Value) -> Values:
    """What a generator gives as a context manager or a fixture."""
    return value.arguments[0] if value.last_name in _GENERATORS and value.arguments else (value,)


def owner_of(method: Value) -> Value:
    return method._replace(name=method.name.rpartition(".")[0])


def result_of(callee: Value, argument: Callable[[int], Values], count: int, dialect: Dialect) -> Values:
    """`argument` gives the values of the one at a position."""
    name = callee.last_name
    if name == "Callable":
        return callee.arguments[-1] if callee.arguments else ()
    if callee.arguments and callee.form == Form.OUTSIDE_INSTANCE and (held := _from_collection(callee, dialect)):
        return held
    if count and (given := _from_arguments(callee, argument)):
        return given
    if callee.form == Form.OUTSIDE and (name[:1].isupper() or callee.arguments):
        return (callee._replace(form=Form.OUTSIDE_INSTANCE),)
    # Where types are not declared, a library may well hand back one of the repository's own objects.
    if (dialect.is_dynamic and count and not callee.name.startswith("literal.")) or callee.arguments:
        return ()
    return (Value(Form.OUTSIDE_INSTANCE, name="result", package=callee.package),)


def _from_collection(method: Value, dialect: Dialect) -> Values:
    name, collection = method.last_name, owner_of(method)
    if name in _GIVE_SAME:
        return (collection,)
    is_rust = dialect.family == "rust"
    if is_rust and (name in _GIVE_WRAPPED or name in ("get", "pop", "next", "first", "last", "find", "peek")):
        return built_in("Option", indexed(collection))
    if name in _GIVE_ITEM:
        return indexed(collection)
    if name in ("values", "Values", "values_mut"):
        return built_in("list", indexed(collection))
    if name in ("items", "entries") and is_map(collection):
        return built_in("list", built_in("tuple", *collection.arguments))
    return ()


def _from_arguments(callee: Value, argument: Callable[[int], Values]) -> Values:
    name = callee.last_name
    if name in _PASS_ON or callee.name in _PASS_ON:
        return argument(0)
    if name in ("cast", "make") or callee.name == "new":
        return instances_of(argument(0))
    if name in ("Some", "Ok"):
        return built_in("Option", argument(0))
    items = distinct(item for value in argument(0) for item in indexed(value)) if name in _OF_ITEMS else ()
    if name == "enumerate":
        return built_in("list", built_in("tuple", (), items))
    return built_in("list", items) if name == "values" and items else items


_OF_ITEMS = _names("enumerate next max min values")


def instances_of(types: Values) -> Values:
    return distinct(_instances_of(types))


def _instances_of(types: Values) -> Iterator[Value]:
    for value in types:
        if value.is_outside and value.last_name in ("type", "Type") and value.arguments:
            yield from value.arguments[0]
        elif value.is_outside:
            if value.last_name not in VAGUE:
                yield value._replace(form=Form.OUTSIDE_INSTANCE).holding(map(instances_of, value.arguments))
        elif value.form in (Form.TYPE, Form.FUNCTION):
            bindings = ((parameter, instances_of(bound)) for parameter, bound in value.bindings)
            yield value._replace(form=Form.INSTANCE if value.form == Form.TYPE else value.form).holding((), bindings)
        else:
            yield value
