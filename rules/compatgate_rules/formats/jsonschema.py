"""JSON Schema into the logical model. What no dimension expresses stays on the alternative as its residue."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compatgate_rules.constraint import FALSE, TRUE, Constraint, all_of, rival, rival_in, same_value, sealed
from compatgate_rules.digest import seal, tie
from compatgate_rules.formats import json_keywords as keywords
from compatgate_rules.formats.json_branches import (
    Branch,
    Brancher,
    kinds_of,
    property_schemas,
    unconditional,
    values_of,
)
from compatgate_rules.formats.json_drafts import read_constraints
from compatgate_rules.formats.options import FIELD_PROPERTIES, Options, is_key, stable_id
from compatgate_rules.jsontext import canonical
from compatgate_rules.model import (
    ANY,
    NEVER,
    About,
    Alternative,
    Array,
    Field,
    Integer,
    Number,
    Object,
    Pairs,
    Physical,
    String,
    Type,
)
from compatgate_rules.prover import Prover
from compatgate_rules.schema import Schema, Translation

_UNLISTED = FIELD_PROPERTIES | {"description", "title"}
_PYTHON_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def read_json_schema(schema: Schema, options: Options) -> Translation:
    document = options.load(schema.text, comments=False)
    references = {name: options.load(text, comments=False, reference=name) for name, text in schema.references.items()}
    constraint, slips = read_constraints(document, references, options)
    members = constraint.named.get("properties", {}).values()
    by_connect = any("connect.index" in node.annotations for node in members)
    return Translation(
        root=Builder(options).build(constraint),
        properties=constraint.annotations,
        can_declare=isinstance(document, dict) and not by_connect,
        slips=tuple(dict.fromkeys(slips)),
    )


class Builder:
    def __init__(self, options: Options, *, bare: bool = False) -> None:
        """`bare` types say only which values are valid: they have no stated meanings and no logical types."""
        self._options = options
        self._bare = bare
        self._rivals: dict[Constraint, Constraint] = {}
        self._brancher = Brancher(options)
        self._prover = Prover()
        self._types: dict[tuple[Constraint, ...], Type] = {}
        self._queue: list[tuple[Type, tuple[Constraint, ...]]] = []
        self._alternatives: dict[tuple[Branch, About], list[Alternative]] = {}

    def build(self, *members: Constraint) -> Type:
        root = self._type(members)
        for kind, nodes in self._queue:
            self._fill(kind, nodes)
        self._queue.clear()
        seal(root)
        return root

    def _type(self, members: Sequence[Constraint]) -> Type:
        """The type of values that meet all `members`. It is filled in later, so that it may contain itself."""
        nodes = tuple(dict.fromkeys(each for each in members if each.shape != TRUE.shape or each.annotations))
        if not nodes:
            return ANY
        if any(each.shape == FALSE.shape for each in nodes):
            return NEVER
        key = tuple(sorted(nodes, key=id))
        if key not in self._types:
            self._types[key] = Type()
            self._queue.append((self._types[key], nodes))
        return self._types[key]

    def _fill(self, kind: Type, nodes: tuple[Constraint, ...]) -> None:
        sure = unconditional(*nodes)
        source = all_of(*nodes)
        tie(kind, about=self._about(sure), source=source)
        if source.shape == TRUE.shape:
            tie(kind, alternatives=ANY.alternatives, nullable=True)
            return
        found: list[Alternative] = []
        nullable = False
        common = set(sure)
        for branch in self._brancher.of_all(nodes):
            about = self._about([node for node in branch.nodes if node not in common])
            # The same definition gives the same alternatives wherever it is used, so it is reported once.
            shared = branch._replace(nodes=tuple(node for node in branch.nodes if keywords.shapes_values(node)))
            if (shared, about) not in self._alternatives:
                self._alternatives[shared, about] = list(self._branch(shared, about))
            found += self._alternatives[shared, about]
            nullable = nullable or self._allows_null(branch)
        tie(kind, alternatives=keywords.merge_values(list(dict.fromkeys(found))), nullable=nullable)

    def _about(self, nodes: Sequence[Constraint]) -> About:
        merged = keywords.annotations_of(nodes)
        custom = [key for key in merged if key not in _UNLISTED]
        about = self._options.about(merged, custom, merged.get("description"), merged.get("title"))
        if self._bare:
            return about._replace(meaning=())
        if about.meaning:  # an outer statement must not hide a change to an inner one
            stated = {pair for node in nodes for pair in self._options.stated(node.annotations)}
            return about._replace(meaning=tuple(sorted(stated)))
        return about

    def _allows_null(self, branch: Branch) -> bool:
        values = values_of(branch.nodes)
        if "null" not in kinds_of(branch.nodes) or (values is not None and "null" not in values):
            return False
        return all(self._prover.accepts(each, None) is not False for each in self._residue(branch, "null"))

    def _branch(self, branch: Branch, about: About) -> Iterator[Alternative]:
        kinds = kinds_of(branch.nodes)
        values = values_of(branch.nodes)
        for kind in ("string", "number" if "number" in kinds else "integer", "boolean", "object", "array"):
            if kind not in kinds:
                continue
            residue = self._residue(branch, kind)
            own = (sealed(Constraint(plain={"type": [kind]})), *map(keywords.own_keywords, branch.nodes), *residue)
            source = sealed(Constraint(many={"allOf": own}))
            made: Physical | None
            if values is not None or kind == "boolean":
                made = self._finite(branch, kind, values, residue, source)
            else:
                made = self._infinite(branch, kind, residue, source)
            if made is not None:
                meaning = tuple(sorted({*about.meaning, *(() if self._bare else self._conditional_meanings(branch))}))
                tie(
                    made,
                    about=about._replace(
                        meaning=meaning, title=keywords.title_of(branch.nodes) if kind == "object" else ""
                    ),
                )
                yield made if self._bare else keywords.with_logical_type(made, branch.nodes)

    def _finite(
        self, branch: Branch, kind: str, values: frozenset[str] | None, residue: list[Constraint], source: Constraint
    ) -> Physical | None:
        """The listed values of this kind that the other keywords let through."""
        wanted = (kind, "integer") if kind == "number" else (kind,)
        texts = ["false", "true"] if values is None else sorted(values)
        parsed = zip(texts, json.loads(f"[{','.join(texts)}]"), strict=True)
        loaded = {text: value for text, value in parsed if _PYTHON_KINDS.get(type(value)) in wanted}
        unknown = False
        if loaded and (residue or any(keywords.limits_more_than_values(node) for node in branch.nodes)):
            answers = {text: self._prover.accepts(source, value) for text, value in loaded.items()}
            loaded = {text: value for text, value in loaded.items() if answers[text] is not False}
            unknown = None in answers.values()
        if not loaded:
            return None
        if kind == "number" and all(type(value) is int for value in loaded.values()):
            kind = "integer"
        made = replace(keywords.unconstrained(kind), source=source, residue=(source,) if unknown else ())
        if isinstance(made, Integer | Number):
            made = keywords.with_formats(made, branch.nodes)
        return made if kind == "boolean" and len(loaded) == 2 else replace(made, values=tuple(loaded))

    def _infinite(self, branch: Branch, kind: str, residue: list[Constraint], source: Constraint) -> Physical | None:
        nodes = branch.nodes
        made: Physical
        if kind == "string":
            patterns, formats = (tuple(sorted(set(keywords.all_values(nodes, key)))) for key in ("pattern", "format"))
            made = String(encoding=kind, length=keywords.span(nodes, "Length"), patterns=patterns, formats=formats)
        elif kind == "array":
            made = self._array(nodes)
        elif kind == "object":
            made = self._object(nodes, residue)
        else:
            made = keywords.with_formats(keywords.numeric(kind, nodes), nodes)
        if any(each.shape == FALSE.shape for each in residue):
            return None
        tie(made, residue=tuple(residue), source=source)
        return made

    def _array(self, nodes: Sequence[Constraint]) -> Array:
        def at(node: Constraint, index: int) -> Constraint:
            prefix = node.many.get("prefixItems", ())
            return prefix[index] if index < len(prefix) else node.one.get("items", TRUE)

        length = max((len(node.many.get("prefixItems", ())) for node in nodes), default=0)
        *prefix, items = (self._type([at(node, index) for node in nodes]) for index in range(length + 1))
        unique = any(keywords.all_values(nodes, "uniqueItems"))
        return Array(
            encoding="array", items=items, prefix=tuple(prefix), size=keywords.span(nodes, "Items"), unique=unique
        )

    def _object(self, nodes: Sequence[Constraint], residue: list[Constraint]) -> Object:
        declared = {name for node in nodes for name in node.named.get("properties", {})}
        required = {name for names in keywords.all_values(nodes, "required") for name in names}
        self._options.spend(len(declared))
        own = keywords.annotations_of(nodes)
        fields = []
        for name in sorted(declared | required):
            schemas = [each for node in nodes for each in property_schemas(node, name)]
            said = keywords.annotations_of(unconditional(*schemas))
            aliases = said.get("x-aliases", said.get("aliases"))
            fields.append(
                Field(
                    name=name,
                    type=self._type(schemas),
                    required=name in required,
                    default=canonical(said["default"]) if "default" in said else None,
                    aliases=tuple(sorted(set(map(str, aliases)) - {name})) if isinstance(aliases, list) else (),
                    id=stable_id(said),
                    key=is_key(name, said, own),
                    declared=name in declared,
                )
            )
        # A node that closes the object over only some of the patterns has no place in `keyed` and `extras`.
        patterns = {pattern for node in nodes for pattern in node.named.get("patternProperties", {})}
        rest: list[Constraint] = []
        keyed: dict[str, list[Constraint]] = {pattern: [] for pattern in sorted(patterns)}
        for node in nodes:
            its = node.named.get("patternProperties", {})
            extras = node.one.get("additionalProperties", TRUE)
            if its and len(its) < len(patterns) and extras.shape != TRUE.shape:
                residue.append(keywords.own_keywords(node))
            rest.append(extras)
            for pattern, schemas in keyed.items():
                schemas.append(its.get(pattern, TRUE if its else extras))
        rules = (each for each in residue if not rival_in(each))
        mentioned = {name for node in same_value(*rules) for name in keywords.names_in(node)}
        return Object(
            encoding="object",
            fields=tuple(fields),
            extras=self._type(rest),
            keyed=tuple((pattern, self._type(schemas)) for pattern, schemas in keyed.items()),
            size=keywords.span(nodes, "Properties"),
            mentions=tuple(sorted(mentioned - declared - required)),
        )

    def _residue(self, branch: Branch, kind: str) -> list[Constraint]:
        found = [*branch.whole, *(each for node in branch.nodes for each in keywords.beyond_dimensions(node, kind))]
        for option in self._brancher.overlapping(branch, kind):
            if option not in self._rivals:
                self._rivals[option] = rival(option)
            found.append(self._rivals[option])
        return list({sealed(each).shape: each for each in found}.values())

    def _conditional_meanings(self, branch: Branch) -> Pairs:
        """Meanings stated inside the residue, which the prover would overlook."""
        keys = ("then", "else", "contains")
        queue = [(node.one[key], key) for node in branch.nodes for key in keys if key in node.one]
        queue += [(each, key) for node in branch.nodes for key, each in node.named.get("dependentSchemas", {}).items()]
        queue += [(each, "") for each in branch.whole if each not in branch.nodes]
        seen = {node for node, _ in queue}
        for node, place in queue:
            self._options.spend()
            for label, child in node.links():
                if child not in seen:
                    seen.add(child)
                    name = label.removeprefix("properties/")
                    queue.append((child, place if name == label else f"{place} {name}".strip()))
        stated = ((place, self._options.stated(node.annotations)) for node, place in queue)
        return tuple((f"{key} ({place})", value) for place, pairs in stated for key, value in pairs)
