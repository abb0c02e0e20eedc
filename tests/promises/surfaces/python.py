"""Prints, as JSON, what the names in each `__all__` of a package take and give.

It reads the sources and imports nothing, so the adapters' frameworks need not be installed.

Usage: python.py PACKAGE_FOLDER
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Schema = dict[str, Any]
Function = ast.FunctionDef | ast.AsyncFunctionDef

# An abstract type also lists those that it stands for, so that to take it is to take more.
TYPES = {
    "str": ["string"],
    "int": ["integer"],
    "float": ["number"],
    "bool": ["boolean"],
    "NoneType": ["null"],
    "list": ["array"],
    "dict": ["object"],
    "Sequence": ["array", "Sequence"],
    "Iterable": ["array", "Sequence", "Iterator", "Iterable"],
    "Mapping": ["object", "Mapping"],
}


class Definition(NamedTuple):
    module: str
    name: str
    node: ast.stmt


def bound_name(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return name
    return None


def last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def typed_fields(node: ast.stmt) -> dict[str, ast.expr] | None:
    """The fields of a `TypedDict`, in either of its forms."""
    match node:
        case ast.ClassDef(bases=[ast.Name("TypedDict")], keywords=options):
            declared = [it for it in node.body if isinstance(it, ast.AnnAssign)]
            fields = {ast.unparse(it.target): it.annotation for it in declared}
        case ast.Assign(value=ast.Call(ast.Name("TypedDict"), [_, given], options)):
            fields = dict(zip(map(ast.literal_eval, given.keys), given.values, strict=True))
        case _:
            return None
    if options:
        sys.exit(f"{bound_name(node)}: tests/promises cannot yet compare a TypedDict with options")
    return fields


def either(schemas: list[Schema]) -> Schema:
    """One schema that allows what any of these does."""
    if not all(schemas):
        return {}
    union = {keyword: value for schema in schemas for keyword, value in schema.items()}
    union["type"] = sorted({kind for schema in schemas for kind in schema["type"]})
    union.pop("enum", None)
    others = [schema for schema in schemas if schema["type"] != ["null"]]
    if others and all("enum" in schema for schema in others):
        union["enum"] = [value for schema in others for value in schema["enum"]]
    return union


class Package:
    def __init__(self, folder: Path) -> None:
        self.modules: dict[str, dict[str, ast.stmt | tuple[str, str]]] = {}
        for file in sorted(folder.rglob("*.py")):
            *parents, stem = file.relative_to(folder.parent).with_suffix("").parts
            module = ".".join(parents if stem == "__init__" else [*parents, stem])
            self.modules[module] = dict(self._bindings(file, parents))
        self.exports = {
            module: {name: self.find(module, name) for name in ast.literal_eval(listed.value)}
            for module, names in self.modules.items()
            if "._" not in module and (listed := names.get("__all__"))
        }
        self.public = {it for names in self.exports.values() for it in names.values()}

    @staticmethod
    def _bindings(file: Path, parents: list[str]) -> Iterator[tuple[str, Any]]:
        """Each name's statement, or the module and the name that it is imported from."""
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ImportFrom):
                start = parents[: len(parents) - node.level + 1] if node.level else []
                source = ".".join(filter(None, [*start, node.module]))
                yield from ((it.asname or it.name, (source, it.name)) for it in node.names)
            elif name := bound_name(node):
                yield name, node

    def find(self, module: str, dotted: str) -> Definition | None:
        """`None` if the package does not define it."""
        name, _, rest = dotted.partition(".")
        found = self.modules.get(module, {}).get(name)
        if not isinstance(found, tuple):
            return found and Definition(module, name, found)
        return self.find(".".join(found), rest) if rest else self.find(*found)

    def schema(self, module: str, node: ast.expr | None) -> Schema:
        """A JSON Schema, whose types may also be the names of classes."""
        match node:
            case None | ast.Name("Any" | "object"):
                return {}
            case ast.Constant(None):
                return {"type": ["null"]}
            case ast.Constant(str(quoted)):
                return self.schema(module, ast.parse(quoted, mode="eval").body)
            case ast.BinOp(left, ast.BitOr(), right):
                return either([self.schema(module, left), self.schema(module, right)])
            case ast.Subscript(generic, given):
                parameters = given.elts if isinstance(given, ast.Tuple) else [given]
                return self._generic(module, last_name(generic), parameters)
        found = self.find(module, ast.unparse(node))
        if not found:
            return {"type": TYPES.get(last_name(node), [last_name(node)])}
        is_record = typed_fields(found.node) is not None
        # An exported record is described once, under its own name.
        is_named = found in self.public if is_record else isinstance(found.node, ast.ClassDef)
        return {"type": [found.name]} if is_named else self._spelled_out(found)

    def _generic(self, module: str, name: str, parameters: list[ast.expr]) -> Schema:
        if name == "Literal":
            values = [ast.literal_eval(it) for it in parameters]
            return either([{"type": TYPES[type(it).__name__], "enum": [it]} for it in values])
        if name in ("NotRequired", "ClassVar"):
            return self.schema(module, parameters[0])
        if name in ("list", "Sequence", "Iterable", "Iterator"):
            return {"type": TYPES.get(name, [name]), "items": self.schema(module, parameters[0])}
        if name in ("dict", "Mapping"):
            return {"type": TYPES[name], "additionalProperties": self.schema(module, parameters[1])}
        # In a snapshot, `|` stands between the types of a field.
        return {"type": [f"{name}[{', '.join(map(ast.unparse, parameters))}]".replace("|", "or")]}

    def _spelled_out(self, definition: Definition) -> Schema:
        """What a `TypedDict` or an alias stands for."""
        module, _, node = definition
        if (fields := typed_fields(node)) is None:
            return self.schema(module, node.value)
        return {
            "type": ["object"],
            "properties": {name: self.schema(module, kind) for name, kind in fields.items()},
            "required": [
                name for name in fields if "NotRequired[" not in ast.unparse(fields[name])
            ],
        }

    def _function(self, module: str, node: Function, *, is_method: bool) -> dict[str, Any]:
        decorators = [last_name(it) for it in node.decorator_list]
        result = self.schema(module, node.returns)
        if "property" in decorators:
            return {"gives": {"value": result}}
        given = node.args
        ordered = given.posonlyargs + given.args
        padding = [None] * (len(ordered) - len(given.defaults))
        defaults = padding + given.defaults + given.kw_defaults
        parameters = list(zip(ordered + given.kwonlyargs, defaults, strict=True))
        receivers = is_method and "staticmethod" not in decorators
        has = {it: True for it in decorators if it in ("classmethod", "staticmethod")}
        takes, required = {}, []
        for position, (parameter, default) in enumerate(parameters[receivers:], 1):
            name = f"argument {position}" if parameter in given.posonlyargs else parameter.arg
            if parameter in given.args:
                has[f"argument {position}"] = name
            takes[name] = self.schema(module, parameter.annotation)
            if default:
                takes[name] |= {"default": ast.unparse(default)}
            else:
                required.append(name)
        for name, rest in (("more arguments", given.vararg), ("more keywords", given.kwarg)):
            if rest:
                takes[name] = self.schema(module, rest.annotation)
        gives = {"awaited" if isinstance(node, ast.AsyncFunctionDef) else "result": result}
        return {"has": has, "takes": takes, "required": required, "gives": gives}

    def _lineage(self, definition: Definition) -> Iterator[Definition | str]:
        """A class and its ancestors, with those of other packages by name."""
        yield definition
        for base in definition.node.bases:
            found = self.find(definition.module, ast.unparse(base))
            yield from self._lineage(found) if found else [last_name(base)]

    def _is_internal(self, module: str, constructor: Function) -> bool:
        """Whether it takes a class that a user cannot name."""
        kinds = (it.annotation for it in constructor.args.args if it.annotation)
        found = (self.find(module, ast.unparse(kind)) for kind in kinds)
        return any(
            it and isinstance(it.node, ast.ClassDef) and it not in self.public for it in found
        )

    def _class(self, path: str, definition: Definition) -> Iterator[tuple[str, Any]]:
        has, members = {}, {}
        for ancestor in reversed(list(self._lineage(definition))):
            if isinstance(ancestor, str):
                has |= {} if ancestor == "ABC" else {f"extends {ancestor}": True}
                continue
            if ancestor != definition and ancestor in self.public:
                has[f"extends {ancestor.name}"] = True
            members |= {bound_name(it): (ancestor.module, it) for it in ancestor.node.body}
        for name, (module, node) in members.items():
            if not name or (name.startswith("_") and not name.endswith("__")):
                continue
            if not isinstance(node, Function):
                has[name] = True
                if node.value:
                    has[f"value of {name}"] = ast.unparse(node.value)
            elif name != "__init__" or not self._is_internal(module, node):
                yield f"{path}.{name}", self._function(module, node, is_method=True)
        yield path, {"has": has}

    def parts(self) -> Iterator[tuple[str, Any]]:
        for module, names in self.exports.items():
            yield module, {"has": dict.fromkeys(names, True)}
            for name, found in names.items():
                path = f"{module}.{name}"
                if not found:
                    sys.exit(f"{path} is in __all__, but the package does not define it")
                if isinstance(found.node, Function):
                    yield path, self._function(found.module, found.node, is_method=False)
                elif isinstance(found.node, ast.ClassDef) and typed_fields(found.node) is None:
                    yield from self._class(path, found)
                else:
                    yield path, {"gives": {"value": self._spelled_out(found)}}


if __name__ == "__main__":
    json.dump(dict(Package(Path(sys.argv[1])).parts()), sys.stdout)
