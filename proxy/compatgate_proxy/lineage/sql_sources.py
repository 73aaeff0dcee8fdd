"""What a query selects from, and which table a column name leads to through CTEs and subqueries."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope

from compatgate_proxy.lineage.names import same_table, segments

KnownColumns = Mapping[str, frozenset[str]]
"""Folded names of columns that tables surely have. They may have more."""


class Source(NamedTuple):
    """A table, an inner query, or neither: a function such as UNNEST, whose arguments are read where they stand."""

    alias: str
    node: exp.Expr
    table: str | None
    scope: Scope | None

    @property
    def holder(self) -> exp.Expr:
        """The node that carries its alias and its pivots."""
        node = self.node
        while isinstance(node, exp.Query) and not node.alias and isinstance(node.parent, exp.Subquery):
            node = node.parent
        return node

    @property
    def join(self) -> exp.Join | None:
        found = self.node.find_ancestor(exp.Join, exp.Select)
        return found if isinstance(found, exp.Join) else None


class Origin(NamedTuple):
    tables: frozenset[str] = frozenset()
    """Empty where the column is computed, since what it is computed from has been counted already."""
    certain: bool = False
    """The column is known to be here, so it is nowhere else."""


def table_name(table: exp.Table) -> str:
    named = isinstance(table.this, exp.Identifier | exp.Dot) and not table.this.find(exp.Func)
    return ".".join(part.name for part in table.parts) if named else ""


def stars(scope: Scope) -> list[exp.Expr]:
    selected = scope.expression.expressions if isinstance(scope.expression, exp.Select) else []
    return [each for each in selected if isinstance(each, exp.Star | exp.Column) and each.is_star]


class Sources:
    def __init__(self, scopes: Sequence[Scope], known: KnownColumns, dialect: Dialect) -> None:
        self._left_wins = dialect == "clickhouse"  # where others refuse an ambiguous name
        self._allows_twins = dialect in ("clickhouse", "duckdb", "sqlite")
        self._known = known
        self._scopes = {id(scope.expression): scope for scope in scopes}
        self._listed = {id(scope): [self._source(scope, *each) for each in _references(scope)] for scope in scopes}
        self._origins: dict[tuple[int, str], Origin] = {}

    def of(self, scope: Scope) -> list[Source]:
        return self._listed[id(scope)]

    def starred(self, scope: Scope) -> list[Source]:
        """The sources whose columns pass through a star in the scope's output."""
        aliases = {star.text("table").casefold() for star in stars(scope)}
        return [each for each in self.of(scope) if "" in aliases or each.alias in aliases]

    def origin(self, sources: Iterable[Source], column: str) -> Origin:
        found = [self._origin(each, column.casefold()) for each in sources]
        certain = [each for each in found if each.certain]
        return Origin(frozenset(table for each in certain or found for table in each.tables), bool(certain))

    def tables_under(self, sources: Iterable[Source]) -> set[str]:
        """The tables that are read whole when these sources are."""
        tables, seen, waiting = set(), set(), list(sources)
        while waiting:
            source = waiting.pop()
            if source.table:
                tables.add(source.table)
            elif source.scope and id(source.scope) not in seen:
                seen.add(id(source.scope))
                waiting += self.starred(source.scope)
        return tables

    def _source(self, scope: Scope, alias: str, node: exp.Expr) -> Source:
        if not isinstance(node, exp.Table):
            return Source(alias.casefold(), node, None, self._scopes.get(id(node.unnest())))
        name = table_name(node)
        for cte, inner in reversed(scope.cte_sources.items()):
            if cte.casefold() == name.casefold() and isinstance(inner, Scope):
                return Source(alias.casefold(), node, None, self._scopes.get(id(inner.expression)))
        return Source(alias.casefold(), node, name or None, None)

    def _origin(self, source: Source, column: str) -> Origin:
        if column in map(str.casefold, source.holder.alias_column_names):
            origin = Origin(certain=True)
        elif source.table:
            listed = [columns for name, columns in self._known.items() if _is_exactly(source.table, name)]
            origin = Origin(frozenset([source.table]), len(listed) == 1 and column in listed[0])
        elif source.scope:
            origin = self._output(source.scope, column)
        else:
            origin = Origin()
        # The right side of a semi-join is hidden from the rest of the query, so the left may have the same names.
        hidden = source.join is not None and (self._left_wins or source.join.is_semi_or_anti_join)
        return origin._replace(certain=False) if hidden else origin

    def _output(self, scope: Scope, column: str) -> Origin:
        key = id(scope), column
        if key not in self._origins:
            query = scope.expression
            named = query.named_selects if isinstance(query, exp.Select | exp.SetOperation) else []
            if column in map(str.casefold, [*named, *scope.outer_columns]):
                # In `SELECT *, 1 AS a` the star may bring an `a` too, which comes first where that is allowed.
                twins = self.origin(self.starred(scope) if self._allows_twins else (), column)
                self._origins[key] = Origin(twins.tables, certain=True)
            else:
                origin = self.origin(self.starred(scope), column)
                # EXCEPT and RENAME take names away, which another source may then supply.
                altered = any(star.find(exp.Identifier) for each in stars(scope) for star in each.find_all(exp.Star))
                self._origins[key] = origin._replace(certain=False) if altered else origin
        return self._origins[key]


def _references(scope: Scope) -> list[tuple[str, exp.Expr]]:
    """In `(a JOIN b) j` the scope is rooted at `a`, which sqlglot then leaves out."""
    root = scope.expression
    listed: list[tuple[str, exp.Expr]] = list(scope.references)
    return [(root.alias_or_name, root), *listed] if isinstance(root, exp.Table) else listed


def _is_exactly(table: str, known: str) -> bool:
    return same_table(table, known) and len(segments(known)) >= len(segments(table))
