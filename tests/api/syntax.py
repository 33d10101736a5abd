"""Spells the types and signatures in rustdoc's JSON, much as Rust does."""

from collections.abc import Callable, Iterable
from typing import Any

Json = dict[str, Any]


def enclose(before: str, parts: Iterable[str], after: str = "", between: str = ", ") -> str:
    """The parts with something around them, or nothing if there are none."""
    text = between.join(parts)
    return f"{before}{text}{after}" if text else ""


class Syntax:
    """`name` gives the path by which the item with an id is known."""

    def __init__(self, name: Callable[[int], str]):
        self.name = name

    def function(self, function: Json) -> str:
        header, signature = function["header"], function["sig"]
        words = "".join(f"{word} " for word in ("async", "unsafe") if header[f"is_{word}"])
        # A parameter's name is no part of the API, but being a method is.
        inputs = [
            ("self: " if name == "self" else "") + self.type(it) for name, it in signature["inputs"]
        ]
        generics = self.generics(function["generics"]) if "generics" in function else ""
        return f"{words}fn{generics}({', '.join(inputs)}){self.output(signature['output'])}"

    def output(self, output: Json | None) -> str:
        return f" -> {self.type(output)}" if output else ""

    def type(self, it: Any) -> str:
        match it:
            case {"resolved_path": path}:
                return self.path(path)
            case {"generic": name} | {"primitive": name} | {"lifetime": name}:
                return str(name)
            case {"type": inner} | {"equality": inner}:
                return self.type(inner)
            case {"const": {"expr": value}} | {"constant": {"expr": value}}:
                return str(value)
            case {"tuple": members}:
                return f"({', '.join(map(self.type, members))})"
            case {"slice": inner}:
                return f"[{self.type(inner)}]"
            case {"array": {"type": inner, "len": length}}:
                return f"[{self.type(inner)}; {length}]"
            case {"borrowed_ref": {"lifetime": lifetime, "is_mutable": mutable, "type": inner}}:
                return f"&{lifetime + ' ' if lifetime else ''}{'mut ' * mutable}{self.type(inner)}"
            case {"impl_trait": bounds}:
                return self.bounds(bounds, "impl ")
            case {"dyn_trait": {"traits": traits, "lifetime": lifetime}}:
                bounds = sorted(self.path(bound["trait"]) for bound in traits)
                return enclose("dyn ", filter(None, [*bounds, lifetime]), between=" + ")
            case {"function_pointer": function}:
                return self.function(function)
            case {"qualified_path": {"self_type": inner, "name": name}}:
                return f"{self.type(inner)}::{name}"
            case {"constraint": bounds}:
                return self.bounds(bounds, "impl ")
        raise ValueError(f"cannot spell the type {it}")

    def path(self, path: Json) -> str:
        name = self.name(path["id"])
        match path["args"]:
            case {"angle_bracketed": {"args": arguments, "constraints": constraints}}:
                bound = [f"{it['name']} = {self.type(it['binding'])}" for it in constraints]
                return name + enclose("<", [*map(self.type, arguments), *bound], ">")
            case {"parenthesized": {"inputs": inputs, "output": output}}:
                return f"{name}({', '.join(map(self.type, inputs))}){self.output(output)}"
        return name

    def bounds(self, bounds: list[Json], before: str) -> str:
        return enclose(before, sorted(map(self.bound, bounds)), between=" + ")

    def bound(self, bound: Json) -> str:
        match bound:
            case {"trait_bound": {"trait": trait, "modifier": modifier}}:
                return ("?" if modifier == "maybe" else "") + self.path(trait)
            case {"outlives": lifetime}:
                return str(lifetime)
            case {"use": captured}:
                return f"use<{', '.join(name for it in captured for name in it.values())}>"
        raise ValueError(f"cannot spell the bound {bound}")

    def generics(self, generics: Json) -> str:
        """Parameters and then conditions, so that moving a bound into `where` changes nothing."""
        names, conditions = [], []
        for parameter in generics["params"]:
            name = parameter["name"]
            match parameter["kind"]:
                case {"type": {"is_synthetic": False, "bounds": bounds, "default": default}}:
                    names.append(f"{name} = {self.type(default)}" if default else name)
                    conditions += [f"{name}: {self.bound(it)}" for it in bounds]
                case {"lifetime": {"outlives": outlived}}:
                    names.append(name)
                    conditions += [f"{name}: {it}" for it in outlived]
                case {"const": {"type": inner}}:
                    names.append(f"const {name}: {self.type(inner)}")
        for predicate in generics["where_predicates"]:
            match predicate:
                case {"bound_predicate": {"type": inner, "bounds": bounds}}:
                    conditions += [f"{self.type(inner)}: {self.bound(it)}" for it in bounds]
                case {"lifetime_predicate": {"lifetime": name, "outlives": outlived}}:
                    conditions += [f"{name}: {it}" for it in outlived]
                case _:
                    raise ValueError(f"cannot spell the condition {predicate}")
        return enclose(
            "<", filter(None, [", ".join(names), ", ".join(sorted(conditions))]), ">", "; "
        )
