"""Whether a default is a value of its Avro type."""

from enum import IntEnum

from compatgate_rules.jsontext import Json, canonical
from compatgate_rules.model import Alternative, Array, Object, Type, physical


class Fit(IntEnum):
    INVALID = 0
    UNUSABLE = 1
    """Parsers accept it, but no reader can supply it: a symbol that the enum lacks."""
    VALID = 2


class Defaults:
    def __init__(self) -> None:
        # Unions of recursive records would otherwise try the same pair exponentially often.
        self._known: dict[tuple[Type, int], Fit] = {}

    def fit(self, kind: Type, value: Json) -> Fit:
        if value is None:
            return Fit.VALID if kind.nullable else Fit.INVALID
        key = (kind, id(value))
        if key not in self._known:
            self._known[key] = max((self.fit_one(each, value) for each in kind.alternatives), default=Fit.INVALID)
        return self._known[key]

    def fit_one(self, alternative: Alternative, value: Json) -> Fit:
        plain = physical(alternative)
        match plain, value:
            case Array(), list():
                return min((self.fit(plain.items, item) for item in value), default=Fit.VALID)
            case Object(encoding="map"), dict():
                return min((self.fit(plain.extras, item) for item in value.values()), default=Fit.VALID)
            case Object(), dict():
                fits = (
                    self.fit(field.type, value[field.name]) if field.name in value else Fit.INVALID
                    for field in plain.fields
                    if field.name in value or field.default is None
                )
                return min(fits, default=Fit.VALID)
            case _, str() if plain.encoding == "enum":
                return Fit.VALID if canonical(value) in (plain.values or ()) else Fit.UNUSABLE
        return Fit.VALID if _is_scalar(plain.encoding, value) else Fit.INVALID


def _is_scalar(encoding: str, value: Json) -> bool:
    match encoding:
        case "boolean":
            return type(value) is bool
        case "int" | "long":
            limit = 2 ** (31 if encoding == "int" else 63)
            return type(value) is int and -limit <= value < limit
        case "float" | "double":
            return type(value) in (int, float) or (type(value) is str and _spells_a_number(value))
    return type(value) is str and encoding in ("string", "bytes", "fixed")


def _spells_a_number(text: str) -> bool:
    """JSON has no NaN, so Avro's parsers take numbers in quotes."""
    if text in ("NaN", "Infinity", "-Infinity"):
        return True
    try:
        float(text)
    except ValueError:
        return False
    return text.strip("+-.eE0123456789") == ""
