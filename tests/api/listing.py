"""Lists a public API as lines, each a promise to its users that starts with an item's path.

Adding to an API only adds lines, and breaking it removes one. So what may not grow, such as the
variants of an exhaustive enum, is on a single line. No line names a private module.
"""

from collections.abc import Iterator
from typing import Any

from syntax import Json, Syntax

# An item, by the path of its definition and its kind. Ids do not hold between crates.
Key = tuple[str, str]

# Rustdoc shows these, but stable Rust cannot name them.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def listing(crates: list[Json], released: list[str]) -> list[str]:
    """An item with several paths is described under the one that `released` uses, if any."""
    api = Api(crates, released)
    return sorted({line for key in api.paths for line in api.describe(key)})


def key_of(crate: Json, item_id: int) -> Key:
    summary = crate["paths"][str(item_id)]
    return "::".join(summary["path"]), summary["kind"]


def kind_of(item: Json) -> tuple[str, Any]:
    [(kind, inner)] = item["inner"].items()
    return kind, inner


class Api:
    """The items of some crates, and all the public paths to each."""

    def __init__(self, crates: list[Json], released: list[str]):
        self.items = {
            key_of(crate, item["id"]): (crate, item)
            for crate in crates
            for item in crate["index"].values()
            if item["crate_id"] == 0 and str(item["id"]) in crate["paths"]
        }
        self.paths: dict[Key, list[str]] = {}
        for crate in crates:
            root = key_of(crate, crate["root"])
            self.visit(root, root[0])
        self.described = {line.split()[0] for line in released if line.split()[1] != "="}

    def visit(self, key: Key, path: str) -> None:
        known = self.paths.setdefault(key, [])
        is_cycle = any(path.startswith(f"{outer}::") for outer in known)
        known.append(path)
        if key[1] == "module" and key in self.items and not is_cycle:
            for name, child in self.children(*self.items[key]):
                self.visit(child, f"{path}::{name}")

    def children(self, crate: Json, parent: Json) -> Iterator[tuple[str, Key]]:
        _, inner = kind_of(parent)
        for child_id in inner.get("items", inner.get("variants")):
            child = crate["index"][str(child_id)]
            match kind_of(child):
                case "use", {"is_glob": True, "id": target} if str(target) in crate["index"]:
                    yield from self.children(crate, crate["index"][str(target)])
                case "use", {"is_glob": True, "id": target}:
                    yield from self.children(*self.items[key_of(crate, target)])
                case "use", {"name": name, "id": target}:
                    yield name, key_of(crate, target)
                case _:
                    yield child["name"], key_of(crate, child_id)

    def name(self, key: Key) -> str:
        if key in self.items and key in self.paths:
            return min(self.paths[key], key=lambda it: (it not in self.described, len(it), it))
        crate, *modules, name = key[0].split("::")
        # The standard library moves items between its crates, but rarely between its top modules.
        return f"{modules[0] if modules and crate in ('core', 'alloc', 'std') else crate}::{name}"

    def describe(self, key: Key) -> Iterator[str]:
        path = self.name(key)
        if key[1] == "module":
            yield from (f"{alias} mod" for alias in self.paths[key])
            return
        yield from (f"{alias} = {path}" for alias in self.paths[key] if alias != path)
        if key in self.items:
            crate, item = self.items[key]
            syntax = Syntax(lambda item_id: self.name(key_of(crate, item_id)))
            yield from Describer(crate["index"], syntax).item(path, item)


class Describer:
    """Turns the items of one crate into lines."""

    def __init__(self, index: Json, syntax: Syntax):
        self.index, self.syntax = index, syntax

    def all(self, ids: list[int | None]) -> list[Json]:
        return [self.index[str(it)] for it in ids if it is not None]

    def item(self, path: str, item: Json, context: str = "") -> Iterator[str]:
        """`context` is the header of the impl that the item is in, if that has conditions."""
        kind, inner = kind_of(item)
        syntax, is_exhaustive = self.syntax, "non_exhaustive" not in item["attrs"]
        match kind:
            case "function":
                yield f"{path} {syntax.function(inner)}{context}"
                if inner["header"]["is_const"]:
                    yield f"{path} is const{context}"
            case "constant" | "assoc_const" | "static":
                yield f"{path} {kind.removeprefix('assoc_')}: {syntax.type(inner['type'])}{context}"
            case "type_alias" | "assoc_type":
                bounds = syntax.bounds(inner.get("bounds", []), ": ")
                value = f" = {syntax.type(inner['type'])}" if inner["type"] else ""
                yield f"{path} type{syntax.generics(inner['generics'])}{bounds}{value}{context}"
            case "struct":
                yield f"{path} struct{syntax.generics(inner['generics'])}"
                yield from self.fields(path, inner["kind"], is_exhaustive)
                yield from self.impls(path, inner["impls"])
            case "enum":
                yield f"{path} enum{syntax.generics(inner['generics'])}"
                variants = self.all(inner["variants"])
                if is_exhaustive:
                    yield f"{path} has only {' | '.join(it['name'] for it in variants)}"
                for variant in variants:
                    yield from self.item(f"{path}::{variant['name']}", variant)
                yield from self.impls(path, inner["impls"])
            case "variant":
                number = inner["discriminant"]
                yield f"{path} variant" + (f" = {number['value']}" if number else "")
                yield from self.fields(path, inner["kind"], is_exhaustive)
            case "trait":
                yield from self.trait(path, inner)
            case "macro":
                yield f"{path} macro"
            case _:
                raise ValueError(f"cannot list {path}, which is a {kind}")

    def fields(self, path: str, shape: Any, is_exhaustive: bool) -> Iterator[str]:
        match shape:
            case {"tuple": ids}:
                brackets, has_private = "({})", None in ids
            case {"plain": named} | {"struct": named}:
                brackets, ids, has_private = "{{{}}}", named["fields"], named["has_stripped_fields"]
            case _:
                brackets, ids, has_private = "itself", [], False
        fields = self.all(ids)
        for field in fields:
            yield f"{path}::{field['name']} field: {self.syntax.type(kind_of(field)[1])}"
        if is_exhaustive and not has_private:
            names = ", ".join(sorted(field["name"] for field in fields))
            yield f"{path} is built from {brackets.format(names)}"

    def trait(self, path: str, trait: Json) -> Iterator[str]:
        generics = self.syntax.generics(trait["generics"])
        yield f"{path} trait{generics}{self.syntax.bounds(trait['bounds'], ': ')}"
        if trait["is_dyn_compatible"]:
            yield f"{path} can be dyn"
        items = self.all(trait["items"])
        required = sorted(item["name"] for item in items if is_required(item))
        yield f"{path} requires only ({', '.join(required)})"
        for item in items:
            yield from self.item(f"{path}::{item['name']}", item)
        yield from self.impls(path, trait["implementations"])

    def impls(self, path: str, ids: list[int | None]) -> Iterator[str]:
        syntax = self.syntax
        for _, impl in map(kind_of, self.all(ids)):
            if impl["blanket_impl"] or impl["is_negative"]:
                continue
            generics, target = syntax.generics(impl["generics"]), syntax.type(impl["for"])
            items = self.all(impl["items"])
            if not impl["trait"]:
                context = "" if target == path else f" in impl{generics} {target}"
                for item in items:
                    yield from self.item(f"{path}::{item['name']}", item, context)
                continue
            trait = syntax.path(impl["trait"])
            if trait.rpartition("::")[2] not in UNSTABLE_TRAITS:
                header = f"impl{generics} {trait}" + ("" if target == path else f" for {target}")
                yield f"{path} {header}"
                for item in items:
                    if kind_of(item)[0] == "assoc_type":
                        yield from self.item(f"{path}::{item['name']}", item, f" in {header}")


def is_required(item: Json) -> bool:
    kind, inner = kind_of(item)
    return not inner[{"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[kind]]
