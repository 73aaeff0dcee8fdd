"""Reads Avro into the logical model. Strict reading refuses what Apache Avro's Java parser (1.12) refuses."""

import math
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

from compatgate_rules import catalog
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.defaults import DefaultChecker, DefaultValidity, default_of
from compatgate_rules.formats.avro.faults import Faults, required_key
from compatgate_rules.formats.avro.logical_types import avro_logical_type, read_differently, with_ignored_logical_type
from compatgate_rules.formats.avro.misplaced import with_misplaced_meaning
from compatgate_rules.formats.avro.names import NAMED_KINDS, NamedTypes, is_name, name_of
from compatgate_rules.formats.avro.pending import PendingDefault, PendingUnion, PendingWork, Redefinition
from compatgate_rules.formats.avro.shared_types import (
    PRIMITIVES,
    SCALARS,
    SHARED_FIELDS,
    SHARED_TYPES,
    is_shareable,
)
from compatgate_rules.formats.avro.written import WrittenBranches, WrittenFields, WrittenSymbols
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.formats.connect import connect_limits, connect_type, connect_width
from compatgate_rules.formats.logical_types import Scalar, with_unknown_logical_type
from compatgate_rules.formats.options import FIELD_PROPERTIES, ParseOptions, is_key, stable_id
from compatgate_rules.model.describe import describe
from compatgate_rules.model.hashing import fill_in, seal
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import (
    NEVER,
    Alternative,
    Annotations,
    Array,
    Boolean,
    Field,
    Object,
    Span,
    String,
    Type,
    TypeName,
)
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json, canonical, ends_in_comment
from compatgate_rules.text.wording import show

_TYPE_KEYS = frozenset(
    {"type", "name", "namespace", "aliases", "doc", "fields", "symbols", "default", "items", "values", "size"}
    | {"logicalType", "precision", "scale"}
)
_NAMED_TYPE_KEYS = _TYPE_KEYS | {"x-key"}
_FIELD_KEYS = frozenset({"name", "type", "doc"} | FIELD_PROPERTIES)
_LARGEST_FIXED = 2**31 - 9  # This is the largest array that Java allocates.


def parse_avro(schema: Schema, options: ParseOptions) -> ParsedSchema:
    parser = _AvroParser(options, schema.text)
    for name, text in schema.references.items():
        parser.read_reference(name, options.load(text, comments=True, reference=name))
    document = options.load(schema.text, comments=True)
    if options.strict and ends_in_comment(schema.text):
        options.refuse("Java's parser refuses a comment after the schema: move it before or inside")
    root = parser.read_own_text(document)

    properties = document if isinstance(document, dict) else {}
    keeps_properties = properties.get("type") in (*NAMED_KINDS, "array", "map")
    is_from_connect = "connect.name" in properties or properties.get("namespace") == "io.confluent.connect.avro"
    return ParsedSchema(
        root=root,
        properties={key: value for key, value in properties.items() if key != "fields"},
        can_declare=keeps_properties and not is_from_connect,
        lint_warnings=tuple(parser.faults.lint_warnings),
        generated_by_connect=is_from_connect,
    )


class _AvroParser:
    """Reads the references, and then the schema's own text. References are stored versions, so they are lenient."""

    def __init__(self, options: ParseOptions, text: str) -> None:
        self.faults = Faults(options)
        self._options = options
        self._text = text
        self._is_in_own_text = False
        self._reading_key = repr((options.meanings, options.as_release_0_1))
        self._named_types = NamedTypes()
        self._defined_by_references: set[str] = set()
        self._pending = PendingWork(self.faults)

    def read_reference(self, name: str, document: Json) -> None:
        self._read(document, "", name)

    def read_own_text(self, document: Json) -> Type:
        self._is_in_own_text = True
        self.faults.strict = self._options.strict
        root = self._read(document, "", "")
        self._pending.finish(self._named_types)
        seal(root)
        return root

    def _read(self, source: Json, namespace: str, path: str) -> Type:
        """Read a type, or take it from those that schemas share."""
        if isinstance(source, str):
            return PRIMITIVES.get(source) or self._named_types.use(source, namespace, path, strict=self.faults.strict)
        if not is_shareable(source):
            return self._new_type(source, namespace, path)
        key = (self._reading_key, repr(source))
        if (shared := SHARED_TYPES.get(key)) is not None:
            return shared
        faults_before, unions_before = self.faults.count, len(self._pending.unions)
        value_type = self._new_type(source, namespace, path)
        if len(self._pending.unions) > unions_before:  # It uses no name, so the union need not wait.
            self._pending.complete_union(self._pending.unions.pop())
        seal(value_type)
        if self.faults.count == faults_before:
            SHARED_TYPES[key] = value_type
        return value_type

    def _new_type(self, source: Json, namespace: str, path: str) -> Type:
        if isinstance(source, list):
            return self._union(source, namespace, path)
        if not isinstance(source, dict):
            raise SchemaError(f"a type must be a name, an object or a list, not {show(source)}", path)
        type_name = required_key(source, "type", path)
        if not isinstance(type_name, str):
            reason = f'"type" must be a name here, not {show(type_name)}: remove the object around it'
            self.faults.refuse(reason, path, identity="wrapped type")
            return self._read(type_name, namespace, path)
        if type_name in NAMED_KINDS:
            return self._define(source, namespace, path)
        annotations = self._annotations(source, _TYPE_KEYS, path)
        if alternative := self._unnamed(source, annotations, namespace, path):
            return Type(alternatives=(alternative,))
        target = self._read(type_name, namespace, path)
        if type_name == "null" or not annotations.meaning:
            return target
        # This use of a named type states a meaning of its own, such as a unit.
        use = Type(annotations=Annotations(meaning=annotations.meaning))
        self._pending.annotated_uses[use] = target
        return use

    def _unnamed(
        self, source: Mapping[str, Json], annotations: Annotations, namespace: str, path: str
    ) -> Alternative | None:
        """Read an array, a map or a scalar. Return None for null and for the use of a name."""
        type_name = source["type"]
        if type_name == "array":
            self.faults.check_properties(source, path)
            items = self._read(required_key(source, "items", path), namespace, path)
            return Array(encoding=encodings.ARRAY, items=items, annotations=annotations)
        if type_name == "map":
            self.faults.check_properties(source, path)
            values = self._read(required_key(source, "values", path), namespace, path)
            return Object(encoding=encodings.MAP, extras=values, annotations=annotations)
        if type_name == "boolean":
            return Boolean(encoding=encodings.BOOLEAN, annotations=annotations)
        if type_name in SCALARS:
            return self._with_logical_type(replace(SCALARS[type_name], annotations=annotations), source, path)
        return None

    def _union(self, members: list[Json], namespace: str, path: str) -> Type:
        if any(isinstance(member, list) for member in members):
            self.faults.refuse("a union cannot hold another union", path)
        branches = [self._read(member, namespace, path) for member in members]
        union = Type(source=WrittenBranches(tuple(branches)))
        self._pending.unions.append(PendingUnion(union, branches, path, self.faults.strict, members))
        return union

    def _define(self, source: Mapping[str, Json], namespace: str, path: str) -> Type:
        name = self._name(source, namespace, path)
        defined = Type()  # It is registered before it is filled in, since a record may contain itself.
        self._register(name.full, defined, path)
        annotations = self._annotations(source, _NAMED_TYPE_KEYS, path)
        alternative: Alternative
        if source["type"] == "enum":
            alternative = self._enum(source, name, annotations, path)
        elif source["type"] == "fixed":
            alternative = self._fixed(source, name, annotations, path)
        else:
            alternative = self._record(source, name, annotations, path)
        fill_in(defined, alternatives=(alternative,))
        return defined

    def _register(self, full_name: str, defined: Type, path: str) -> None:
        known = self._named_types.defined
        if full_name in self._defined_by_references:
            # A registry may hand out a reference with its own references inlined, so an equal repeat is allowed.
            if self._options.strict:
                self._pending.redefinitions.append(Redefinition(full_name, known[full_name], defined, path))
        elif full_name in known and self.faults.strict:
            reason = f"the type {show(full_name)} is defined twice: define it once, then use its name"
            self.faults.refuse(reason, path, trace="")
            self._pending.redefinitions.append(Redefinition(full_name, known[full_name], defined, path, is_own=True))
        known[full_name] = defined
        if self._is_in_own_text:
            self._defined_by_references.discard(full_name)
        else:
            self._defined_by_references.add(full_name)

    def _name(self, source: Mapping[str, Json], namespace: str, path: str) -> TypeName:
        written = required_key(source, "name", path)
        if not isinstance(written, str):
            raise SchemaError(f'"name" must be text, not {show(written)}', path)
        aliases = self.faults.checked_aliases(source, path)
        name = name_of(written, source, namespace, aliases)
        self.faults.check_name("name", name.short, path)
        if name.namespace and not all(map(is_name, name.namespace.split("."))):
            self.faults.check_name("namespace", name.namespace, path)
        for alias in aliases:
            self.faults.check_name("type alias", alias.rpartition(".")[2], path)
        if name.full in PRIMITIVES:
            raise SchemaError(f"a type cannot be named {show(name.full)}", path)
        return name

    def _enum(self, source: Mapping[str, Json], name: TypeName, annotations: Annotations, path: str) -> String:
        written = required_key(source, "symbols", path)
        if not isinstance(written, list) or not all(isinstance(symbol, str) for symbol in written):
            raise SchemaError(f'"symbols" must be a list of names, not {show(written)}', path)
        symbols: dict[str, None] = {}
        for symbol in written:
            self.faults.check_name("symbol", symbol, path)
            if symbol in symbols:
                self.faults.refuse(f"the symbol {show(symbol)} appears twice", path)
            symbols[symbol] = None
        fallback = source.get("default") if isinstance(source.get("default"), str) else None
        if fallback is not None and fallback not in symbols:
            self.faults.refuse(f"the enum's default {show(fallback)} is not one of its symbols", path)
            fallback = None
        # An identifier needs no escapes, and large enums are parsed much faster without the JSON encoder.
        values = tuple(f'"{symbol}"' if symbol.isidentifier() else canonical(symbol) for symbol in symbols)
        return String(
            encoding=encodings.ENUM,
            name=name,
            values=values,
            fallback=fallback,
            annotations=annotations,
            source=WrittenSymbols(tuple(written)) if len(written) > len(symbols) else None,
        )

    def _fixed(self, source: Mapping[str, Json], name: TypeName, annotations: Annotations, path: str) -> Alternative:
        size = required_key(source, "size", path)
        if type(size) is not int or not 0 <= size <= _LARGEST_FIXED:
            raise SchemaError(f'"size" must be a whole number of bytes, not {show(size)}', path)
        fixed = String(
            encoding=encodings.FIXED, name=name, binary=True, length=Span(size, size), annotations=annotations
        )
        return self._with_logical_type(fixed, source, path)

    def _record(self, source: Mapping[str, Json], name: TypeName, annotations: Annotations, path: str) -> Object:
        written = source.get("fields", [])
        if not isinstance(written, list) or "fields" not in source:
            reason = f'the record {show(name.short)} needs a list of "fields"'
            if "fields" in source:
                raise SchemaError(reason, path)
            self.faults.refuse(reason, path)
        self._options.count(len(written))
        self.faults.check_properties(source, path)
        fields: dict[str, Field] = {}
        listed = []
        for field_source in written:
            field = self._field(field_source, source, name.namespace, path)
            listed.append(field)
            if field.name in fields:
                # The repeat is not in the model, so no comparison would notice a change to it.
                identity = f"repeated field {canonical(field_source['type'])}"
                self.faults.refuse("the field appears twice", join(path, field.name), identity=identity)
            else:
                fields[field.name] = field
        clashes = [(field.name, alias) for field in fields.values() for alias in field.aliases if alias in fields]
        for field_name, alias in clashes:
            message = f"The alias {show(alias)} is another field's name."
            self.faults.warn(catalog.ALIAS_TAKEN, join(path, field_name), message)
        return Object(
            encoding=encodings.RECORD,
            name=name,
            fields=tuple(fields.values()),
            extras=NEVER,
            annotations=annotations,
            source=WrittenFields(tuple(listed)) if len(listed) > len(fields) else None,
            hash_salt=blake2b(self._text.encode(errors="replace")).hexdigest() if clashes else "",
        )

    def _field(self, source: Json, record: Mapping[str, Json], namespace: str, record_path: str) -> Field:
        """Read a field, or take it from those that schemas share."""
        if not isinstance(source, dict) or not isinstance(name := source.get("name"), str):
            raise SchemaError(f'each field must be an object with a "name", not {show(source)}', record_path)
        is_in_key = ("x-key" in source or "x-key" in record) and is_key(name, source, record)
        if not is_shareable(source.get("type")):
            return self._new_field(source, is_in_key, namespace, join(record_path, name))
        key = (self._reading_key, repr(source), is_in_key)
        if (shared := SHARED_FIELDS.get(key)) is not None:
            return shared
        faults_before = self.faults.count
        field = self._new_field(source, is_in_key, namespace, join(record_path, name))
        if self.faults.count == faults_before and (field.required or self._accept_default_now(field)):
            seal(field)
            SHARED_FIELDS[key] = field
        return field

    def _accept_default_now(self, field: Field) -> bool:
        """Check the default of the field that was just read. A valid one is taken off the pending list."""
        value = self._pending.defaults[-1].value
        if value is None:  # This is the usual default, and it needs no checker.
            is_valid = field.type.nullable
        else:
            is_valid = DefaultChecker({}, {}).validity(field.type, value) is DefaultValidity.VALID
        if is_valid:
            self._pending.defaults.pop()
        return is_valid

    def _new_field(self, source: Mapping[str, Json], is_in_key: bool, namespace: str, path: str) -> Field:
        name, order = source["name"], source.get("order", "ignore")
        self.faults.check_name("field name", name, path)
        if not isinstance(order, str) or order.lower() not in ("ascending", "descending", "ignore"):
            self.faults.refuse(f'"order" must be ascending, descending or ignore, not {show(order)}', path)
        if "logicalType" in source:
            message = f"The logicalType {show(source['logicalType'])} is set on the field, where Avro ignores it."
            self.faults.warn(catalog.LOGICAL_TYPE_MISPLACED, path, message)
        has_default = "default" in source
        field = Field(
            name=name,
            type=self._read(required_key(source, "type", path), namespace, path),
            required=not has_default,
            default=_default_text(source["default"]) if has_default else None,
            aliases=self._field_aliases(source, path) if "aliases" in source else (),
            id=stable_id(source),
            key=is_in_key,
            annotations=self._annotations(source, _FIELD_KEYS, path),
        )
        if not self._options.as_release_0_1:
            fill_in(field, annotations=with_misplaced_meaning(field.annotations, source))
        if has_default:
            value = default_of(source, field.type)
            if isinstance(value, float) and not self._options.as_release_0_1:
                fill_in(field, default=_float_text(value))
            self._pending.defaults.append(PendingDefault(field, value, path, self._is_in_own_text))
        return field

    def _field_aliases(self, source: Mapping[str, Json], path: str) -> tuple[str, ...]:
        return tuple(sorted(set(self.faults.checked_aliases(source, path)) - {source["name"]}))

    def _with_logical_type(self, scalar: Scalar, source: Mapping[str, Json], path: str) -> Alternative:
        if scalar.encoding is encodings.INT:  # Connect narrows no other Avro type.
            scalar = connect_width(scalar, source)
        scalar = connect_limits(scalar, source.get("connect.name"), source)
        by_avro = avro_logical_type(scalar, source)
        by_connect = connect_type(scalar, source.get("connect.name"), source, self._options)
        if by_avro and by_connect and read_differently(by_avro, by_connect):
            reason = f"logicalType says {describe(by_avro)}, but connect.name says {describe(by_connect)}"
            self.faults.refuse(reason, path)
        if known := by_avro or by_connect:
            return known
        if "logicalType" in source:
            written = {key: source[key] for key in ("logicalType", "precision", "scale") if key in source}
            message = f"The logical type {show(written)} is not valid on {scalar.encoding.name}, so readers ignore it."
            self.faults.warn(catalog.LOGICAL_TYPE_IGNORED, path, message)
            return with_ignored_logical_type(scalar, source)
        if "connect.name" in source and scalar.name is None:
            return with_unknown_logical_type(scalar, source["connect.name"])
        return scalar

    def _annotations(self, source: Mapping[str, Json], keywords: frozenset[str], path: str) -> Annotations:
        custom_keys = [key for key in source if key not in keywords]
        if custom_keys:
            self.faults.check_spelling(custom_keys, path)
        return self._options.annotations(source, custom_keys, source.get("doc"))


def _float_text(number: float) -> str:
    """Spell a default as Confluent's registry stores it, whether or not its author put it in quotes."""
    return canonical(number) if math.isfinite(number) else f'"{canonical(number)}"'


def _default_text(value: Json) -> str:
    return "null" if value is None else canonical(value)  # Null is the usual default, and needs no JSON encoder.
