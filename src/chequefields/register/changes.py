"""Validation of a change that a reviewer asks for."""

from typing import Any, get_args

from chequefields.checks import parse_correction
from chequefields.checks.corrections import BLANK, INVALID_DATE
from chequefields.errors import InputError
from chequefields.fields.input_parsers import parse_date
from chequefields.register.derivation import index_names
from chequefields.register.items import Item, Kind, Status
from chequefields.register.questions import ATTRIBUTE_CHECKS, find_questions
from chequefields.results import Purpose, format_value


def parse_change(item: Item, kind: Kind, name: str, value: object) -> Any:
    """Return `value` as the log stores it. Raises `InputError` if it is not valid for `kind` and `name`."""
    match kind, name, value:
        case "field", _, str(text):
            return parse_correction(name, text)
        case "attribute", _, bool() if name in ATTRIBUTE_CHECKS:
            return value
        case "check", _, bool():
            if (kind, name) not in find_questions(item.result):
                raise InputError(f"the check {name!r} is not an open question of item {item.id}")
            return value
        case "setting", "on", _:
            try:
                return parse_date(value).isoformat()
            except ValueError as error:
                raise InputError(f"this {error}") from None
        case "setting", "purpose", _ if value in get_args(Purpose):
            return value
        case "setting", "payee" | "holder", list(names) if all(isinstance(text, str) for text in names):
            return list(index_names(tuple(names)))
        case "status", "status", _ if value in get_args(Status):
            return value
    raise InputError(f"the {kind} {name!r} does not exist, or does not take this {type(value).__name__}")


def get_current_value(item: Item, kind: Kind, name: str) -> Any:
    """Return what a change of `name` replaces. For an unsure field that is None, not its guess."""
    match kind:
        case "field":
            field = dict(item.result.iter_fields()).get(name)
            if field is None:
                return None
            if field.state == "empty":
                return BLANK
            return INVALID_DATE if field.invalid else format_value(field.value)
        case "attribute":
            return getattr(item.result, name)
        case "check":
            return next((check.reason for check in item.result.checks if check.name == name), None)
        case "setting":
            return item.settings[name]
        case "status":
            return item.status
