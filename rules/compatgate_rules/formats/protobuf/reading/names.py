"""The names that protoc derives from a field's name."""


def usual_json_name(field_name: str) -> str:
    """Turn `unit_price` into `unitPrice`."""
    if "_" not in field_name:
        return field_name
    first, *others = field_name.split("_")
    return first + "".join([word[:1].upper() + word[1:] for word in others])


def map_entry_name(field_name: str) -> str:
    """Turn `unit_prices` into `UnitPricesEntry`."""
    return f"{usual_json_name('_' + field_name)}Entry"
