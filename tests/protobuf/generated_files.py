"""Writes random `.proto` files that use the whole language. Some have a fault, and the writer does not know which."""

import random
import re

from compatgate_rules.formats.protobuf.reading.definitions import SCALAR_TYPES

REFERENCES = {
    "open.proto": 'syntax = "proto3"; package a; import public "closed.proto"; enum Open { O = 0; } message Far {}',
    "closed.proto": 'package a.b; import "hidden.proto"; enum Closed { C = 1; } '
    "message Base { extensions 100 to 199; }",
    "hidden.proto": "package a; message Hidden {}",
    "new.proto": 'edition = "2024"; message Top { message In {} export enum Out { OUT = 0; } } local message Own {}',
}
_SCALARS = sorted(SCALAR_TYPES)
_ODD_NAMES = ["a", "b", "M", "E", "foo_bar", "fooBar", "FooBar", "message", "option", "to", "max", "map", "inf", "E_V"]
_ODD_NAMES += ["V", "_", "x-y", "FooBarEntry", "stream", "true", "local", "Far"]
_ODD_TYPES = ["Hidden", "a.Hidden", "Top.In", "Own", "b.Closed", "Closed", "Far", "a", "M", "E", "Nowhere", "M.E"]
_ODD_NUMBERS = ["0", "1", "2", "-1", "19000", "19999", "20000", "536870911", "536870912", "2147483648", "100", "08"]
_INTEGERS = ["0", "7", "0x7F", "017", "2147483647"]
_FLOATS = ["1", "-0", "1.", ".5", "-1.5e3", "1E-7", "0.123456789", "inf", "-inf", "nan", "1e39", "0x10", "1" + "0" * 25]
_STRINGS = ['""', "'a\"b'", r'"\a\b\f\n\r\t\v\\\?\'\""', r'"\0\101\x41\x7"', r'"é\u00e9\U0001F600\ud83d\ude00"']
_STRINGS += ['"a" \'b\' "c"', '"// /* ;"']
_ODD_VALUES = ["-1", "-2147483649", "4294967296", "18446744073709551615", "18446744073709551616", "1.5", "true", "V"]
_ODD_VALUES += ['"a"', r'"\q"', "1x"]
_FIELD_FEATURES = {
    "field_presence": ["EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"],
    "repeated_field_encoding": ["PACKED", "EXPANDED"],
    "utf8_validation": ["VERIFY", "NONE"],
    "message_encoding": ["LENGTH_PREFIXED", "DELIMITED"],
}
_FEATURES = _FIELD_FEATURES | {"enum_type": ["OPEN", "CLOSED"], "json_format": ["ALLOW", "LEGACY_BEST_EFFORT"]}
_GAPS = ["\n", "\n", " ", "", "\n\n", "\r\n", "\t", " // {}\n", "\n// {}\n", "\n  /// {}\n  // more\n", " /* {} */ "]
_GAPS += ["\n/** {}\n * é */\n", "/* {}\n*/"]
_TOKEN = re.compile(r""""[^"\n]*"|//.*|\w+|\s+|.""")
_DEBRIS = [*"{}[]()<>;=,.-:/\\\"'", "/*", "*/", "//", "\n", "\0", "é", "1e", "0x", "9" * 30, "option", "message", "map"]
_DEBRIS += ["group", "oneof", "extend", "enum", "reserved", "repeated", "to", "max", "default", "features", "import"]


def generated_file(seed):
    return _Writer(random.Random(seed)).file()


def damaged(text, seed):
    """Drop, repeat, replace or swap a few tokens."""
    rng = random.Random(seed)
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(tokens))
        replacements = [
            [],
            [rng.choice(_DEBRIS)],
            [rng.choice(tokens)],
            [tokens[at], " ", rng.choice(_DEBRIS + tokens)],
        ]
        tokens[at : at + 1] = rng.choice(replacements)
    return "".join(tokens)


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.syntax = rng.choice(["proto2", "proto3", "2023", "2024"])
        self.is_edition = self.syntax.isdigit()
        self.oddness = rng.choice([0, 0.01, 0.03])
        self.count = 0
        self.messages = [".a.Far", ".a.b.Base", "Top", ".google.protobuf.Timestamp"]
        self.enums = {".a.Open": "O", "Top.Out": "OUT"} | ({".a.b.Closed": "C"} if self.syntax == "proto2" else {})

    def chance(self, probability):
        return self.rng.random() < probability

    def odd(self):
        return self.chance(self.oddness)

    def pick(self, usual, odd):
        return self.rng.choice(odd if self.odd() else usual)

    def next(self):
        self.count += 1
        return self.count

    def name(self, stem):
        return self.pick([f"{stem}{self.next()}"], _ODD_NAMES)

    def number(self):
        number = self.next()
        return self.pick([str(number)] * 5 + [hex(number), f"0{number:o}"], _ODD_NUMBERS)

    def join(self, statements):
        gaps = ("".join(self.rng.choices(_GAPS, k=self.rng.choice([1, 1, 2, 3]))) for _ in range(len(statements) + 1))
        return "".join(
            gap.replace("{}", f"c{self.rng.randrange(999)}") + statement
            for gap, statement in zip(gaps, [*statements, ""], strict=True)
        )

    def block(self, head, statements):
        return f"{head} {{{self.join(statements)}}}"

    def some(self, most, *makers):
        return [self.rng.choice(makers)() for _ in range(self.rng.randint(0 if self.odd() else 1, most))]

    def feature(self, *usual):
        if not (self.odd() or (usual and self.is_edition and self.chance(0.3))):
            return []
        name = self.pick(usual or list(_FEATURES), list(_FEATURES))
        value = self.pick(_FEATURES[name], ["OPEN", "1"])
        return [self.rng.choice([f"features.{name} = {value}", f"features = {{ {name}: {value} }}"])]

    def options(self, *features):
        options = self.feature(*features) + ["deprecated = true"] * self.chance(0.1)
        return [f"option {option};" for option in options]

    def file(self):
        package = self.rng.choice(["", "a", "a.b", "shop.v1"])
        statements = [f'edition = "{self.syntax}";' if self.is_edition else f"syntax = '{self.syntax}';"]
        statements += [f"package {package};"] * bool(package)
        for path in ("open.proto", "new.proto", "google/protobuf/timestamp.proto"):
            statements.append(f'import {self.pick(["", "public "], ["weak "])}"{path}";')
        if self.syntax == "2024":
            statements.append("option features.enforce_naming_style = STYLE_LEGACY;")
        statements += [option for option in self.options(*_FEATURES) if "{" not in option or self.syntax != "2024"]
        scope = f".{package}" if package else ""
        makers = [lambda: self.message(scope, 0)] * 4 + [lambda: self.enum(scope), self.service, self.extend]
        return self.join(statements + self.some(4, *makers))

    def visibility(self):
        return self.pick(["", "", "export ", "local "] if self.syntax == "2024" else [""], ["export "])

    def message(self, scope, depth):
        name = self.name("M")
        full_name = f"{scope}.{name}"
        messages, enums = [*self.messages, full_name], dict(self.enums)
        self.messages = [*messages, name]
        makers = [self.field] * 8 + [self.oneof, self.map, self.reserved, self.extensions, self.extend]
        makers += [lambda: self.enum(full_name)] + [lambda: self.message(full_name, depth + 1)] * (depth < 3)
        body = self.options("json_format") + self.some(6, *makers)
        inner = [message for message in self.messages if message.startswith(f"{full_name}.")]
        self.messages, self.enums = [*messages, name, *inner, *(message[len(scope) + 1 :] for message in inner)], enums
        return self.block(f"{self.visibility()}message {name}", body)

    def type(self):
        return self.pick(self.rng.choice([_SCALARS, _SCALARS, self.messages, list(self.enums)]), _ODD_TYPES)

    def field(self, *, is_in_oneof=False, number=None):
        labels = {"proto2": ["optional", "required"], "proto3": ["", "optional"]}.get(self.syntax, ["", ""])
        usual = [""] if is_in_oneof else [labels[0], "repeated"] if number else [*labels, "repeated"]
        label = self.pick(usual, ["", "optional", "required", "repeated"])
        is_plain = not (is_in_oneof or number or label == "repeated")
        number = number or self.number()
        if self.odd() or (self.syntax == "proto2" and self.chance(0.05)):
            return self.block(f"{label} group {self.name('G')} = {number}", [self.field()])
        type_name = self.type()
        is_message = type_name in self.messages
        is_packable = label == "repeated" and not is_message and type_name not in ("string", "bytes")
        features = ["field_presence"] * is_plain + ["repeated_field_encoding"] * is_packable
        features += ["message_encoding"] * is_message + ["utf8_validation"] * (type_name == "string")
        options = self.feature(*features) + ["deprecated = true"] * self.chance(0.05)
        if self.odd() or (is_packable and not self.is_edition and self.chance(0.5)):
            options.append(f"packed = {self.pick(['true', 'false'], ['1'])}")
        if self.odd() or (self.syntax != "proto3" and label != "repeated" and not is_message and self.chance(0.4)):
            options.append(f"default = {self.default(type_name)}")
        if self.odd() or (is_plain and self.chance(0.1)):
            options.append(f'json_name = "{self.pick([self.name("j")], ["[x]", "fooBar"])}"')
        brackets = f" [{', '.join(options)}]" if options else ""
        space = self.rng.choice([" "] * 9 + ["\n", " /* inner */ "])
        return f"{label} {type_name}{space}{self.name('f_')} = {number}{brackets};".lstrip()

    def default(self, type_name):
        by_type = {"bool": ["true", "false"], "string": _STRINGS, "bytes": [*_STRINGS, r'"\xff\377"']}
        by_type |= {"float": _FLOATS, "double": _FLOATS} | {name: [value] for name, value in self.enums.items()}
        return self.rng.choice(_ODD_VALUES if self.chance(5 * self.oddness) else by_type.get(type_name, _INTEGERS))

    def oneof(self):
        fields = self.some(3, lambda: self.field(is_in_oneof=True))
        return self.block(f"oneof {self.name('o')}", [f"option {feature};" for feature in self.feature()] + fields)

    def map(self):
        key = self.pick(["string", "int32", "bool", "fixed64"], ["float", "bytes", ".a.Open", "Top"])
        options = "".join(f" [{feature}]" for feature in self.feature("utf8_validation", "repeated_field_encoding"))
        return f"map<{key}, {self.type()}> {self.name('m_')} = {self.number()}{options};"

    def ranges(self):
        return ", ".join(self.some(2, self.number, lambda: f"{self.number()} to {self.pick([self.number()], ['max'])}"))

    def reserved(self):
        names = self.some(2, lambda: self.name("r") if self.is_edition else f'"{self.name("r")}"')
        return f"reserved {self.rng.choice([self.ranges(), ', '.join(names)])};"

    def extensions(self):
        return f"extensions {self.ranges()};" if self.syntax != "proto3" or self.odd() else ";"

    def extend(self):
        if self.syntax == "proto3" and not self.odd():
            return ";"
        fields = self.some(2, lambda: self.field(number=self.pick([str(100 + self.next() % 100)], _ODD_NUMBERS)))
        return self.block(f"extend {self.pick(['.a.b.Base'], _ODD_TYPES)}", fields)

    def enum(self, scope):
        name, first = self.name("E"), self.name("V")
        body = [*self.options("enum_type", "json_format"), f"{first} = {self.pick(['0'], ['1'])};"]
        body += self.some(
            3, self.reserved, *[lambda: f"{self.name('V')} = {self.rng.choice(['', '-'])}{self.number()};"] * 3
        )
        if self.chance(0.1):
            body += [
                f"option allow_alias = {self.pick(['true'], ['false'])};",
                f"{self.name('V')} = 0 [deprecated = true];",
            ]
        self.enums |= {name: first, f"{scope}.{name}": first}
        return self.block(f"{self.visibility()}enum {name}", body)

    def service(self):
        def method():
            types = [f"({self.rng.choice(['', 'stream '])}{self.pick(self.messages, _ODD_TYPES)})" for _ in range(2)]
            head = f"rpc {self.name('Call')}{types[0]} returns {types[1]}"
            return f"{head};" if self.chance(0.5) else self.block(head, self.options())

        return self.block(f"service {self.name('S')}", self.options() + self.some(2, method))
