"""Avro into the logical model. Strict reading refuses what Apache Avro's Java parser (1.12) refuses."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import blake2b

from compatgate_rules import catalog
from compatgate_rules.describe import describe, describe_type
from compatgate_rules.digest import seal, tie
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import logical
from compatgate_rules.formats.avro_defaults import Defaults, Fit
from compatgate_rules.formats.options import FIELD_PROPERTIES, Options, is_key, misspelling, stable_id
from compatgate_rules.jsontext import Json, canonical, show
from compatgate_rules.model import (
    NEVER,
    About,
    Alternative,
    Array,
    Boolean,
    Date,
    Field,
    Integer,
    Name,
    Number,
    Object,
    Span,
    String,
    Type,
    physical,
)
from compatgate_rules.schema import Schema, Slip, Translation

_NAME = re.compile(r"[^\W\d]\w*")
_SCALARS: dict[str, logical.Scalar] = {
    "int": Integer(encoding="int", bits=32),
    "long": Integer(encoding="long", bits=64),
    "float": Number(encoding="float", bits=32),
    "double": Number(encoding="double", bits=64),
    "string": String(encoding="string"),
    "bytes": String(encoding="bytes", binary=True),
}
_PRIMITIVES = {
    "null": Type(nullable=True),
    "boolean": Type(alternatives=(Boolean(encoding="boolean"),)),
    **{name: Type(alternatives=(scalar,)) for name, scalar in _SCALARS.items()},
}
for _primitive in _PRIMITIVES.values():
    seal(_primitive)  # they are shared, so no reader may be the first to touch them

_TYPE_KEYS = frozenset(
    {"type", "name", "namespace", "aliases", "doc", "fields", "symbols", "default", "items", "values", "size"}
    | {"logicalType", "precision", "scale"}
)
_FIELD_KEYS = frozenset({"name", "type", "doc"} | FIELD_PROPERTIES)
_SPELLINGS = _TYPE_KEYS - {"name", "type", "items", "values", "scale", "size", "fields"} | {"order"}


def read_avro(schema: Schema, options: Options) -> Translation:
    reader = _Reader(options, schema.text)
    for name, text in schema.references.items():
        reader.read(options.load(text, comments=True, reference=name), "", name)
    reader.begin_own_text()
    document = options.load(schema.text, comments=True)
    root = reader.read(document, "", "")
    reader.finish()
    seal(root)
    properties = document if isinstance(document, dict) else {}
    is_complex = properties.get("type") in ("record", "error", "enum", "fixed", "array", "map")
    by_connect = "connect.name" in properties or properties.get("namespace") == "io.confluent.connect.avro"
    return Translation(
        root=root,
        properties={key: value for key, value in properties.items() if key != "fields"},
        can_declare=is_complex and not by_connect,
        slips=tuple(reader.slips),
        size=options.size,
    )


class _Reader:
    def __init__(self, options: Options, text: str) -> None:
        self.options = options
        self.text = text
        self.own_text = False
        self.slips: list[Slip] = []
        self._named: dict[str, Type] = {}
        self._borrowed: dict[str, Json] = {}
        self._simple_unions: dict[tuple[str, ...], Type] = {}
        # Names may be used before they are defined, so these wait for the end, in this order.
        self._links: list[Callable[[], None]] = []
        self._unions: list[Callable[[], None]] = []
        self._defaults: list[tuple[Field, Json, str, bool]] = []

    def begin_own_text(self) -> None:
        """References are stored versions, so only what follows is read strictly and linted."""
        self.own_text = True

    @property
    def strict(self) -> bool:
        return self.own_text and self.options.strict

    def read(self, source: Json, namespace: str, path: str) -> Type:
        if isinstance(source, str):
            return _PRIMITIVES.get(source) or self._use(source, namespace, path)
        if isinstance(source, list):
            return self._union(source, namespace, path)
        if not isinstance(source, dict):
            raise SchemaError(f"a type must be a name, an object or a list, not {show(source)}", path)
        kind = self._need(source, "type", path)
        if not isinstance(kind, str):
            self._refuse(f'"type" must be a name here, not {show(kind)}: remove the object around it', path)
            return self.read(kind, namespace, path)
        if kind in ("record", "error", "enum", "fixed"):
            return self._define(source, kind, namespace, path)
        about = self._about(source, _TYPE_KEYS, path)
        made: Alternative
        if kind == "array":
            made = Array(
                encoding=kind, items=self.read(self._need(source, "items", path), namespace, path), about=about
            )
        elif kind == "map":
            values = self.read(self._need(source, "values", path), namespace, path)
            made = Object(encoding=kind, extras=values, about=about)
        elif kind == "boolean":
            made = Boolean(encoding=kind, about=about)
        elif kind in _SCALARS:
            made = self._logical(replace(_SCALARS[kind], about=about), source, path)
        else:
            return self.read(kind, namespace, path)
        return Type(alternatives=(made,))

    def finish(self) -> None:
        for step in (*self._links, *self._unions):
            step()
        defaults = Defaults()
        for field, value, path, own_text in self._defaults:
            fit = defaults.fit(field.type, value)
            if fit is Fit.VALID:
                continue
            reason = f"the default {show(value)} is not a value of {describe_type(field.type)}"
            if own_text and self.options.strict and fit is Fit.INVALID:
                raise SchemaError(reason, path)
            if own_text:
                self.slips.append(Slip(catalog.DEFAULT_UNUSABLE, path, reason))
            tie(field, required=True, default=None)

    def _use(self, name: str, namespace: str, path: str) -> Type:
        full = name if "." in name or not namespace else f"{namespace}.{name}"
        if full in self._named:
            return self._named[full]
        later = Type()

        def link() -> None:
            target = self._named.get(full) or self._named.get(name.removeprefix("."))
            if target is None:
                raise SchemaError(f"the type {show(name)} is not defined here or in a reference", path)
            tie(later, alternatives=target.alternatives)

        self._links.append(link)
        return later

    def _union(self, members: list[Json], namespace: str, path: str) -> Type:
        simple = all(type(member) is str and member in _PRIMITIVES for member in members)
        if simple and tuple(members) in self._simple_unions and len(set(members)) == len(members):
            return self._simple_unions[tuple(members)]
        if any(isinstance(member, list) for member in members):
            self._refuse("a union cannot hold another union", path)
        branches = [self.read(member, namespace, path) for member in members]
        union, strict = Type(), self.strict

        def join() -> None:
            found: dict[str, Alternative | None] = {}
            for branch in branches:
                for each in (*branch.alternatives, *[None] * branch.nullable):
                    key = "null" if each is None else name.full if (name := physical(each).name) else each.encoding
                    if key in found and strict:
                        raise SchemaError(f"the union holds {key} twice", path)
                    found.setdefault(key, each)
            tie(union, alternatives=tuple(each for each in found.values() if each), nullable="null" in found)

        self._unions.append(join)
        if simple:
            self._simple_unions[tuple(members)] = union
        return union

    def _define(self, source: Mapping[str, Json], kind: str, namespace: str, path: str) -> Type:
        name = self._name(source, namespace, path)
        if name.full in self._borrowed and self._borrowed[name.full] == source:
            return self._named[name.full]  # the same type, inlined and also referenced
        if name.full in self._named:
            if not self.own_text and self.options.strict:
                raise SchemaError(f"two references define the type {show(name.full)} differently", path)
            self._refuse(f"the type {show(name.full)} is defined twice: define it once, then use its name", path)
        made = self._named[name.full] = Type()
        if not self.own_text:
            self._borrowed[name.full] = source
        about = self._about(source, _TYPE_KEYS | {"x-key"}, path)
        alternative: Alternative
        if kind == "enum":
            alternative = self._enum(source, name, about, path)
        elif kind == "fixed":
            size = self._need(source, "size", path)
            if type(size) is not int or not 0 <= size < 2**31 - 8:
                raise SchemaError(f'"size" must be a whole number of bytes, not {show(size)}', path)
            fixed = String(encoding=kind, name=name, binary=True, length=Span(size, size), about=about)
            alternative = self._logical(fixed, source, path)
        else:
            alternative = self._record(source, name, about, path)
        tie(made, alternatives=(alternative,))
        return made

    def _name(self, source: Mapping[str, Json], namespace: str, path: str) -> Name:
        name = self._need(source, "name", path)
        if not isinstance(name, str):
            raise SchemaError(f'"name" must be text, not {show(name)}', path)
        if "." in name:
            namespace, _, name = name.rpartition(".")
        elif isinstance(source.get("namespace"), str):
            namespace = source["namespace"]
        self._check_name("name", name, path)
        if namespace and not all(_NAME.fullmatch(part) for part in namespace.split(".")):
            self._check_name("namespace", namespace, path)
        if name in _PRIMITIVES and not namespace:
            raise SchemaError(f"a type cannot be named {show(name)}", path)
        aliases = {
            alias.removeprefix(".") if "." in alias or not namespace else f"{namespace}.{alias}"
            for alias in self._aliases(source, path)
        }
        return Name(namespace, name, tuple(sorted(aliases)))

    def _enum(self, source: Mapping[str, Json], name: Name, about: About, path: str) -> String:
        symbols = self._need(source, "symbols", path)
        if not isinstance(symbols, list) or not all(isinstance(symbol, str) for symbol in symbols):
            raise SchemaError(f'"symbols" must be a list of names, not {show(symbols)}', path)
        seen: dict[str, None] = {}
        for symbol in symbols:
            self._check_name("symbol", symbol, path)
            if symbol in seen:
                self._refuse(f"the symbol {show(symbol)} appears twice", path)
            seen[symbol] = None
        fallback = source.get("default") if isinstance(source.get("default"), str) else None
        if fallback is not None and fallback not in seen:
            self._refuse(f"the enum's default {show(fallback)} is not one of its symbols", path)
            fallback = None
        values = tuple(f'"{symbol}"' if symbol.isidentifier() else canonical(symbol) for symbol in seen)
        return String(encoding="enum", name=name, values=values, fallback=fallback, about=about)

    def _record(self, source: Mapping[str, Json], name: Name, about: About, path: str) -> Object:
        members = source.get("fields", None if self.strict else [])
        if not isinstance(members, list):
            raise SchemaError(f'the record {show(name.short)} needs a list of "fields"', path)
        self.options.count(len(members))
        fields: dict[str, Field] = {}
        for member in members:
            field = self._field(member, source, name.namespace, path)
            if fields.setdefault(field.name, field) is not field:
                self._refuse("the field appears twice", _join(path, field.name))
        taken = [(field.name, alias) for field in fields.values() for alias in field.aliases if alias in fields]
        for owner, alias in taken:
            self._slip(catalog.ALIAS_TAKEN, _join(path, owner), f"its alias {show(alias)} is another field's name")
        salt = blake2b(self.text.encode(errors="replace")).hexdigest() if taken else ""
        return Object(encoding="record", name=name, fields=tuple(fields.values()), extras=NEVER, about=about, salt=salt)

    def _field(self, source: Json, record: Mapping[str, Json], namespace: str, path: str) -> Field:
        if not isinstance(source, dict) or not isinstance(name := source.get("name"), str):
            raise SchemaError(f'each field must be an object with a "name", not {show(source)}', path)
        path = _join(path, name)
        self._check_name("field name", name, path)
        order = source.get("order", "ignore")
        if not isinstance(order, str) or order.lower() not in ("ascending", "descending", "ignore"):
            self._refuse(f'"order" must be ascending, descending or ignore, not {show(order)}', path)
        if "logicalType" in source:
            reason = f"{show(source['logicalType'])} is set on the field, where Avro ignores it"
            self._slip(catalog.LOGICAL_TYPE_MISPLACED, path, reason)
        has_default = "default" in source
        default = source.get("default")
        field = Field(
            name=name,
            type=self.read(self._need(source, "type", path), namespace, path),
            required=not has_default,
            default=None if not has_default else "null" if default is None else canonical(default),
            aliases=tuple(sorted(set(self._aliases(source, path)) - {name})) if "aliases" in source else (),
            id=stable_id(source),
            key=is_key(name, source, record),
            about=self._about(source, _FIELD_KEYS, path),
        )
        if has_default:
            self._defaults.append((field, default, path, self.own_text))
        return field

    def _logical(self, plain: logical.Scalar, source: Mapping[str, Json], path: str) -> Alternative:
        if not isinstance(plain, String):
            plain = logical.connect_width(plain, source)
        by_avro = logical.avro_logical_type(plain, source)
        by_connect = logical.connect_type(plain, source.get("connect.name"), source)
        if by_avro and by_connect and _reading(by_avro) != _reading(by_connect):
            self._refuse(f"logicalType says {describe(by_avro)}, but connect.name says {describe(by_connect)}", path)
        if known := by_avro or by_connect:
            return known
        label = {key: source[key] for key in ("logicalType", "precision", "scale") if key in source}
        if "logicalType" in label:
            reason = f"{show(label)} is not a valid logical type on {plain.encoding}, so readers ignore it"
            self._slip(catalog.LOGICAL_TYPE_IGNORED, path, reason)
            return logical.labelled(plain, label if "scale" in label else label["logicalType"])
        is_labelled = "connect.name" in source and plain.name is None
        return logical.labelled(plain, source["connect.name"]) if is_labelled else plain

    def _about(self, source: Mapping[str, Json], known: frozenset[str], path: str) -> About:
        custom = [key for key in source if key not in known]
        for key in custom:
            if key not in _SPELLINGS and (meant := misspelling(key, _SPELLINGS)):
                self._slip(catalog.KEYWORD_MISSPELT, path, f"{show(key)} has no effect: did you mean {show(meant)}?")
        return self.options.about(source, custom, source.get("doc"))

    def _aliases(self, source: Mapping[str, Json], path: str) -> list[str]:
        aliases = source.get("aliases", [])
        if isinstance(aliases, list) and all(isinstance(alias, str) for alias in aliases):
            return aliases
        self._refuse(f'"aliases" must be a list of names, not {show(aliases)}', path)
        return []

    def _check_name(self, what: str, name: str, path: str) -> None:
        if not _NAME.fullmatch(name):
            self._refuse(f"the {what} {show(name)} may hold only letters, digits and _, and no digit first", path)

    def _need(self, source: Mapping[str, Json], key: str, path: str) -> Json:
        if key not in source:
            raise SchemaError(f'"{key}" is missing from {show(source)}', path)
        return source[key]

    def _refuse(self, reason: str, path: str) -> None:
        if self.strict:
            raise SchemaError(reason, path)

    def _slip(self, rule: catalog.Rule, path: str, message: str) -> None:
        if self.strict:
            self.slips.append(Slip(rule, path, message))


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _reading(alternative: Alternative) -> object:
    """What two annotations of one value must agree on."""
    if isinstance(alternative, Date):
        return alternative.has_date, alternative.has_time, alternative.unit
    return alternative.scale if isinstance(alternative, Number) else alternative.formats
