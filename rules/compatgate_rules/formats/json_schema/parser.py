"""Parses a JSON Schema into the logical model."""

from collections.abc import Hashable, Iterator, Sequence

from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.formats.json_schema import keywords
from compatgate_rules.formats.json_schema.alternatives import AlternativeBuilder, merge_listed_values
from compatgate_rules.formats.json_schema.branches import Branch, BranchExpander
from compatgate_rules.formats.json_schema.constraint import Constraint, all_of, is_false, is_true, unconditional_nodes
from compatgate_rules.formats.json_schema.containers import ContainerBuilder
from compatgate_rules.formats.json_schema.loader import load_constraints
from compatgate_rules.formats.json_schema.overlap import requirements_of
from compatgate_rules.formats.json_schema.prover import Prover
from compatgate_rules.formats.json_schema.scalars import with_logical_type
from compatgate_rules.formats.json_schema.subtypes import SubtypeFinder
from compatgate_rules.formats.json_schema.union_uses import union_key
from compatgate_rules.formats.options import FIELD_PROPERTIES, ParseOptions
from compatgate_rules.model.hashing import fill_in, seal
from compatgate_rules.model.types import ANY, NEVER, Alternative, Annotations, Object, Subtype, Type
from compatgate_rules.schema import Schema

_NOT_CUSTOM_PROPERTIES = FIELD_PROPERTIES | {"description", "title"}
_LARGE_UNION = 8
"""From this many alternatives on, the uses of a union share the work of building, hashing and comparing it."""


def read_json_schema(schema: Schema, options: ParseOptions) -> ParsedSchema:
    document = options.load(schema.text, comments=False)
    references = {name: options.load(text, comments=False, reference=name) for name, text in schema.references.items()}
    root, lint_warnings = load_constraints(document, references, options)
    properties = root.subschema_maps.get("properties", {}).values()
    is_from_kafka_connect = any("connect.index" in node.annotations for node in properties)
    return ParsedSchema(
        root=JsonTypeBuilder(options).build(root),
        properties=root.annotations,
        can_declare=isinstance(document, dict) and not is_from_kafka_connect,
        lint_warnings=tuple(dict.fromkeys(lint_warnings)),
        generated_by_connect=is_from_kafka_connect,
    )


class JsonTypeBuilder:
    """Builds the model's types from constraints.

    With `validation_only`, the types say only which values are valid. They have no meanings and no logical types.
    """

    def __init__(self, options: ParseOptions, *, validation_only: bool = False) -> None:
        self._options = options
        self._validation_only = validation_only
        self._expander = BranchExpander(options)
        containers = ContainerBuilder(options, self._type_of)
        prover = Prover(verbatim=options.as_release_0_1)
        self._alternative_builder = AlternativeBuilder(self._expander, containers, prover)
        self._subtype_finder = SubtypeFinder(containers.open_object_of)
        self._types: dict[tuple[Constraint, ...], Type] = {}
        self._unfilled: list[tuple[Type, tuple[Constraint, ...]]] = []
        self._alternatives: dict[Hashable, list[Alternative]] = {}
        self._large_unions: dict[Hashable, Type] = {}
        """The first use of each, by its `union_key`."""

    def build(self, *constraints: Constraint) -> Type:
        """Build the type of the values that meet all of the constraints."""
        root = self._type_of(constraints)
        for value_type, nodes in self._unfilled:  # Filling one type may add others to the list.
            self._fill(value_type, nodes)
        self._unfilled.clear()
        seal(root)
        return root

    def _type_of(self, constraints: Sequence[Constraint]) -> Type:
        """Return the type for these constraints. A new one is filled later, so that it may contain itself."""
        nodes = tuple(dict.fromkeys(node for node in constraints if node.annotations or not is_true(node)))
        if not nodes:
            return ANY
        if any(map(is_false, nodes)):
            return NEVER
        key = tuple(sorted(nodes, key=id))
        if key not in self._types:
            self._types[key] = Type()
            self._unfilled.append((self._types[key], nodes))
        return self._types[key]

    def _fill(self, value_type: Type, nodes: tuple[Constraint, ...]) -> None:
        # The nodes that are in every branch annotate the type. The others annotate their branch's alternatives.
        common_nodes = unconditional_nodes(*nodes)
        source = all_of(*nodes)
        fill_in(value_type, annotations=self._annotations(common_nodes), source=source)
        if is_true(source):
            fill_in(value_type, alternatives=ANY.alternatives, nullable=True)
            return
        key = None if self._options.as_release_0_1 else union_key(source, common_nodes)
        if first_use := self._large_unions.get(key):
            fill_in(value_type, alternatives=first_use.alternatives, large_union=first_use.large_union)
            fill_in(value_type, nullable=first_use.nullable, null_condition=first_use.null_condition)
            return
        self._fill_alternatives(value_type, nodes, set(common_nodes))
        if len(value_type.alternatives) >= _LARGE_UNION and not self._options.as_release_0_1:
            fill_in(value_type, large_union=Type(alternatives=value_type.alternatives, source=source))
            if key is not None:
                self._large_unions[key] = value_type

    def _fill_alternatives(self, value_type: Type, nodes: tuple[Constraint, ...], common: set[Constraint]) -> None:
        alternatives: list[Alternative] = []
        branches = self._expander.branches_of(nodes)
        for branch in branches:
            annotations = self._annotations([node for node in branch.nodes if node not in common])
            alternatives += self._shared_alternatives(branch, annotations)
        fill_in(value_type, alternatives=merge_listed_values(list(dict.fromkeys(alternatives))))
        self._fill_null(value_type, branches)

    def _fill_null(self, value_type: Type, branches: Sequence[Branch]) -> None:
        allows_null = self._alternative_builder.allows_null
        if_honoured = any(allows_null(branch, honours_nullable=True) for branch in branches)
        if_ignored = any(allows_null(branch, honours_nullable=False) for branch in branches)
        fill_in(value_type, nullable=if_honoured or if_ignored)
        if if_honoured != if_ignored:
            condition = f'(only for validators that {"honour" if if_honoured else "ignore"} "nullable")'
            fill_in(value_type, null_condition=condition)

    def _annotations(self, nodes: Sequence[Constraint]) -> Annotations:
        merged = keywords.merged_annotations(nodes)
        custom_keys = [key for key in merged if key not in _NOT_CUSTOM_PROPERTIES]
        annotations = self._options.annotations(merged, custom_keys, merged.get("description"), merged.get("title"))
        if self._validation_only:
            return annotations._replace(meaning=())
        if annotations.meaning:
            # Every node's meaning is kept, so that an outer statement cannot hide a change to an inner one.
            meanings = {meaning for node in nodes for meaning in self._options.stated(node.annotations)}
            return annotations._replace(meaning=tuple(sorted(meanings)))
        return annotations

    def _shared_alternatives(self, branch: Branch, annotations: Annotations) -> list[Alternative]:
        """Return the very same alternatives for every use of a definition, so that its changes are reported once."""
        definition = branch._replace(nodes=tuple(filter(keywords.affects_type, branch.nodes)))
        discriminators = () if self._options.as_release_0_1 else _declared_discriminators(branch.nodes)
        subtypes = () if self._validation_only else self._subtype_finder.subtypes_of(branch.nodes)
        key = (definition, annotations, discriminators, subtypes)
        if key not in self._alternatives:
            self._alternatives[key] = list(self._annotated_alternatives(*key))
        return self._alternatives[key]

    def _annotated_alternatives(
        self, branch: Branch, annotations: Annotations, discriminators: tuple[str, ...], subtypes: tuple[Subtype, ...]
    ) -> Iterator[Alternative]:
        for alternative in self._alternative_builder.alternatives_of(branch):
            meanings = set(annotations.meaning)
            if not self._validation_only:
                meanings.update(self._meanings_in_extra_constraints(branch))
            title = keywords.title_of(branch.nodes) if isinstance(alternative, Object) else ""
            fill_in(alternative, annotations=annotations._replace(meaning=tuple(sorted(meanings)), title=title))
            if isinstance(alternative, Object) and alternative.values is None:
                fill_in(alternative, discriminators=discriminators, subtypes=subtypes)
            yield alternative if self._validation_only else with_logical_type(alternative, branch.nodes, self._options)

    def _meanings_in_extra_constraints(self, branch: Branch) -> Iterator[tuple[str, str]]:
        """Yield the meanings that are stated inside extra constraints, where the prover would overlook them.

        Each key says where the meaning was found, as in `unit (then price)`.
        """
        queue = _roots_of_extra_constraints(branch)
        visited = {node for node, _ in queue}
        for node, location in queue:
            self._options.spend()
            for key, value in self._options.stated(node.annotations):
                yield f"{key} ({location})", value
            for label, child in node.children():
                if child in visited:
                    continue
                visited.add(child)
                if label.startswith("properties/"):
                    queue.append((child, f"{location} {label.removeprefix('properties/')}".strip()))
                else:
                    queue.append((child, location))


def _declared_discriminators(nodes: Sequence[Constraint]) -> tuple[str, ...]:
    """List the discriminators that are among the object's own properties, and that are not required tags.

    A closed object that had to send an undeclared one would have no value, so every reader would seem to read it.
    A required tag needs no assumption, and without one the member is shared with unions that have no discriminator.
    """
    if not (names := keywords.discriminator_names(nodes)):
        return ()
    requirements = requirements_of(nodes)
    required_tags = requirements.required_names.intersection(requirements.tags)
    return tuple(sorted(keywords.keys_of(nodes, "properties").intersection(names) - required_tags))


def _roots_of_extra_constraints(branch: Branch) -> list[tuple[Constraint, str]]:
    """List the subschemas that describe values from inside an extra constraint, each with a word for its location."""
    roots = [
        (node.subschemas[keyword], keyword)
        for node in branch.nodes
        for keyword in ("then", "else", "contains")
        if keyword in node.subschemas
    ]
    for node in branch.nodes:
        roots += [(schema, name) for name, schema in node.subschema_maps.get("dependentSchemas", {}).items()]
    return roots + [(node, "") for node in branch.unexpanded if node not in branch.nodes]
