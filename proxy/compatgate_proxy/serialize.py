"""The last step of an answer or a report: turning typed values into JSON data."""

from dataclasses import fields, is_dataclass
from datetime import date

from compatgate_rules.levels import Action, Bump
from compatgate_rules.text.jsontext import Json


def to_json(value: object) -> Json:
    """Convert a typed value to the data that `json.dumps` takes.

    A dataclass becomes an object with one key for each field, in order, unless it has a `to_dict` method of its own.
    A dict is taken to be JSON already, such as a user's record, and is not looked into.
    """
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Action | Bump):
        return str(value)
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
    return value
