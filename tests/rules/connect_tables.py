"""The schemas that Kafka Connect's converters write for a table that Debezium captures."""


def column(name, column_type="string"):
    return {"name": name, "type": ["null", column_type], "default": None}


def numeric(name, scale):
    decimal = {
        "type": "bytes",
        "scale": scale,
        "precision": 9,
        "connect.version": 1,
        "connect.parameters": {"scale": str(scale), "connect.decimal.precision": "9"},
        "connect.name": "org.apache.kafka.connect.data.Decimal",
        "logicalType": "decimal",
    }
    return {"name": name, "type": decimal}


def struct(name, *fields):
    return {
        "type": "record",
        "name": name,
        "namespace": "shop.orders",
        "fields": list(fields),
        "connect.name": f"shop.orders.{name}",
    }


def envelope(*columns):
    row = struct("Value", {"name": "id", "type": "long"}, *columns)
    return struct("Envelope", column("before", row), column("after", "Value"), {"name": "op", "type": "string"})


def json_row(**types):
    properties = {name: {"type": types[name], "connect.index": index} for index, name in enumerate(types)}
    return {"type": "object", "title": "shop.orders.Value", "properties": properties}


CREATED = envelope(numeric("fee", 2))
RESCALED = envelope(numeric("fee", 4))
EXTENDED = envelope(numeric("fee", 4), column("note"))
"""RESCALED with another column, which is harmless by itself."""
