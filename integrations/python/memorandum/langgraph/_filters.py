"""LangGraph's conditions on values and on namespaces."""

import operator
from typing import Any

from langgraph.store.base import MatchCondition

ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(name.startswith("$") for name in wanted):
            return all(_holds(value, name, bound) for name, bound in wanted.items())
        return isinstance(value, dict) and has_fields(value, wanted)
    if isinstance(wanted, list | tuple):
        is_as_long = isinstance(value, list) and len(value) == len(wanted)
        return is_as_long and all(map(matches, value, wanted))
    return bool(value == wanted)


def has_fields(value: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return all(matches(value.get(name), field) for name, field in wanted.items())


def _holds(value: Any, name: str, bound: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == bound) == (name == "$eq")
    if name not in ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}")
    number = float(bound)
    try:
        return bool(ORDERINGS[name](float(value), number))
    except (TypeError, ValueError):
        # One item that lacks the field must not fail the whole search.
        return False


def is_within(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    path = condition.path
    if len(namespace) < len(path):
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    pairs = zip(namespace[start:], path, strict=False)
    return all(wanted in ("*", label) for label, wanted in pairs)
