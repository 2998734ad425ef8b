"""What to do about a wrong key deep in an experiment's tables, where msgspec only names it."""

import re
from typing import Any

from msgspec import inspect

from ..base.errors import suggest


def remedy_for(kind: Any, place: str, cause: str) -> str:
    """``place`` is such as ``analog.require[0]``. Return text to append to the ``cause``."""
    forms = _forms(inspect.type_info(kind))
    for step in re.findall(r"\w+|\[[^\]]*\]", place):
        tables = [form for form in forms if isinstance(form, inspect.StructType)]
        if tags := [str(table.tag) for table in tables if table.tag_field == step]:
            return f"; the choices are {', '.join(tags)}"
        forms = [
            inner for form in forms for child in _within(form, step) for inner in _forms(child)
        ]
    wrong = "".join(re.findall(r"(?:unknown field|enum value) [`']([^`']*)", cause)[:1])
    tables = [form for form in forms if isinstance(form, inspect.StructType)]
    if tables and "unknown field" in cause:
        # A table of several kinds is offered the keys of those that lack the wrong one.
        keys = [[field.encode_name for field in table.fields] for table in tables]
        lacking = (key for own in keys if wrong not in own for key in own)
        return "; " + suggest(wrong, dict.fromkeys(lacking))
    for form in forms:
        if isinstance(form, inspect.LiteralType) and wrong:
            return "; " + suggest(wrong.lower(), map(str, form.values))
        if isinstance(form, inspect.ListType) and "got `object`" in cause:
            return f"; head each of its tables [[{place}]]"
    return ""


def _forms(info: inspect.Type) -> list[inspect.Type]:
    if isinstance(info, inspect.Metadata):
        return _forms(info.type)
    if isinstance(info, inspect.UnionType):
        return [form for option in info.types for form in _forms(option)]
    return [info]


def _within(info: inspect.Type, step: str) -> list[inspect.Type]:
    if isinstance(info, inspect.StructType):
        return [field.type for field in info.fields if field.encode_name == step]
    if isinstance(info, inspect.ListType):
        return [info.item_type]
    return [info.value_type] if isinstance(info, inspect.DictType) else []
