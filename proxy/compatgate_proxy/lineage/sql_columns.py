"""The columns that one query reads from each of its tables.

Every column that is named counts where it is named. A star in a CTE or a derived table counts for nothing by itself:
it only passes on the names that are used further out.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from compatgate_proxy.lineage.model import UNKNOWN, Usage
from compatgate_proxy.lineage.names import same_table
from compatgate_proxy.lineage.sql_sources import KnownColumns, Source, Sources, stars, table_name
from compatgate_rules.evidence import EVERY_FIELD, Confidence

_TIME_UNIT = re.compile(
    r"(iso_?)?((nano|micro|milli)?sec(ond)?|min(ute)?|hour|day|week|month|quarter|year|decade|century|millennium"
    r"|epoch|do[wy]|dayof\w+|[dhmqswy]|dd|hh|mi|mm|ss|wk|yy|yyyy)s?",
    re.IGNORECASE,
)


def columns_read(query: exp.Expr, known: KnownColumns, dialect: Dialect) -> dict[str, Usage]:
    return _Query(query, known, dialect).usages()


class _Query:
    def __init__(self, query: exp.Expr, known: KnownColumns, dialect: Dialect) -> None:
        self._dialect = dialect
        self._query = query
        self._scopes = traverse_scope(query)
        self._sources = Sources(self._scopes, known, dialect)
        self._columns: dict[str, set[str]] = defaultdict(set)
        self._doubted: set[str] = set()
        self._visited: set[int] = set()

    def usages(self) -> dict[str, Usage]:
        for scope in self._scopes:
            self._read_sources(scope)
            self._read_expressions(scope, joined_on=self._read_joins(scope))
            if not _only_passes_on(scope):
                self._read_whole(self._sources.starred(scope))
        tables = {each.table for scope in self._scopes for each in self._sources.of(scope) if each.table}
        # Syntax that the scopes do not cover must not hide a read.
        for column in self._query.find_all(exp.Column):
            if id(column) not in self._visited:
                self._doubted |= tables
                for table in tables:
                    self._columns[table].add(column.name)
        unfollowed = set(self._unfollowed_tables())
        if {name.casefold() for name in unfollowed} & {cte.alias.casefold() for cte in self._query.find_all(exp.CTE)}:
            self._doubted |= tables
        usages = {
            table: Usage(
                frozenset(self._columns[table]), Confidence.INFERRED if table in self._doubted else Confidence.PARSED
            )
            for table in tables
        }
        for name in unfollowed:
            usages[name] = usages.get(name, UNKNOWN) | UNKNOWN
        return usages

    def _unfollowed_tables(self) -> Iterator[str]:
        followed = {id(each.node) for scope in self._scopes for each in self._sources.of(scope)}
        for table in self._query.find_all(exp.Table):
            if id(table) not in followed and table_name(table) and not table.find_ancestor(exp.Hint, exp.Lock):
                yield table_name(table)
        # A table function may take a table as its argument, which parses as a column: TUMBLE(orders, ...).
        for call in self._query.find_all(exp.Anonymous):
            first = next(iter(call.expressions), None)
            if isinstance(call.parent, exp.Table | exp.TableFromRows) and isinstance(first, exp.Column):
                yield ".".join(_path(first))
        for test in self._query.find_all(exp.In):
            if isinstance(table_after_in := test.args.get("field"), exp.Column):
                yield ".".join(_path(table_after_in))

    def _read_sources(self, scope: Scope) -> None:
        sources = self._sources.of(scope)
        if isinstance(scope.expression, exp.Table | exp.Subquery):
            self._read_whole(sources)
        for source in sources:
            # A pivot groups by every column that it does not name, and a list of aliases goes by position.
            if source.holder.args.get("pivots") or source.holder.alias_column_names:
                self._read_whole([source])
            if source.table and isinstance(source.node, exp.Table) and source.node.db:
                owner, *path = source.table.split(".")  # FROM orders o, o.items
                near = [each for level in _levels(scope, source.node, self._sources) for each in level]
                self._read([each for each in near if each.alias == owner.casefold() and each is not source], path)

    def _read_joins(self, scope: Scope) -> set[str]:
        sources = self._sources.of(scope)
        shared: set[str] = set()
        for join in (each for each in scope.walk() if isinstance(each, exp.Join)):
            visible = [each for each in _up_to(join, sources) if _is_within(each.node, join.parent)]
            right = [each for each in visible if each.join is join]
            if join.method == "NATURAL":
                self._read_whole(visible)
            for key in join.args.get("using") or ():
                for source in right:
                    self._read([source], [key.name])
                if key.name.casefold() not in shared:
                    self._read([each for each in visible if each.join is not join], [key.name])
                shared.add(key.name.casefold())
        return shared

    def _read_expressions(self, scope: Scope, joined_on: set[str]) -> None:
        output = {id(each) for each in stars(scope)}
        selected = scope.expression.expressions if isinstance(scope.expression, exp.Select) else []
        aliases = {each.alias.casefold(): each for each in selected if each.alias}
        for node in scope.walk():
            self._visited.add(id(node))
            if isinstance(node, exp.Column):
                path = _path(node)
                name = ".".join(path).casefold()
                if id(node) in output and any(_named(each, path) == len(path) - 1 for each in self._sources.of(scope)):
                    continue
                if name in joined_on or (name in aliases and _is_sort_key(node, scope)):
                    continue
                may_be_alias = name in aliases and not _is_within(node, aliases[name])
                self._resolve(scope, node, path, may_be_alias=may_be_alias)
            elif id(node) not in output and _takes_any_column(node, self._dialect):
                self._read_whole(each for level in _levels(scope, node, self._sources) for each in level)
            elif isinstance(node, exp.TableColumn):
                self._resolve(scope, node, [node.name])
            else:
                for name in _disguised_columns(node):
                    self._resolve(scope, node, [name])

    def _resolve(self, scope: Scope, node: exp.Expr, path: list[str], *, may_be_alias: bool = False) -> None:
        levels = list(_levels(scope, node, self._sources))
        for sources in levels:
            named = [(each, length) for each in sources if (length := _named(each, path))]
            for source, length in named:
                if path[length:] in ([], [EVERY_FIELD]):
                    self._read_whole([source])
                else:
                    self._read([source], path[length:])
            if named and len(path) > 1:
                return
            if named and all(each.table is None for each, _ in named) and len(path) == 1:
                may_be_alias = True
        for depth, sources in enumerate(levels):
            # A subquery's own tables come first, but unless they are known to have the column, it may be from outside.
            if self._read(sources, path, doubt=depth == 0 and not may_be_alias):
                return

    def _read(self, sources: list[Source], path: list[str], *, doubt: bool = True) -> bool:
        """Returns whether the column is known to be in these sources."""
        origin = self._sources.origin(sources, path[0])
        for table in origin.tables:
            self._columns[table].add(".".join(path).removesuffix(".*"))
        if doubt and len(origin.tables) > 1 and not origin.certain:
            self._doubted |= origin.tables
        return origin.certain

    def _read_whole(self, sources: Iterable[Source]) -> None:
        for table in self._sources.tables_under(sources):
            self._columns[table].add(EVERY_FIELD)


def _only_passes_on(scope: Scope) -> bool:
    """Whether the scope's stars leave the choice of columns to whatever selects from it."""
    query = scope.expression
    if not isinstance(query, exp.Select) or scope.outer_columns:
        return False
    distinct = query.args.get("distinct")
    if distinct and not distinct.args.get("on"):
        return False
    for clause in filter(None, map(query.args.get, ("group", "order", "distinct"))):
        keys = (clause.args.get("on") or clause).expressions
        keys = [each.this if isinstance(each, exp.Ordered) else each for each in keys]
        if clause.args.get("all") or any(each.is_int or each.name.upper() == "ALL" for each in keys):
            return False
    is_selected_from = scope.is_derived_table and scope.parent and isinstance(scope.parent.expression, exp.Select)
    return bool(scope.is_cte or is_selected_from or isinstance(query.parent, exp.Exists))


def _levels(scope: Scope, node: exp.Expr, sources: Sources) -> Iterator[list[Source]]:
    """The sources that `node` can see, nearest first."""
    current: Scope | None = scope
    sees_siblings = True
    while current:
        if sees_siblings and not current.is_udtf:
            place = node.find_ancestor(exp.Join, exp.Select)
            visible = [each for each in sources.of(current) if not _is_within(node, each.node) or each.table]
            yield _up_to(place, visible) if isinstance(place, exp.Join) else visible
        if not current.can_be_correlated:
            return
        sees_siblings = current.is_subquery or current.is_udtf
        node = current.expression
        current = current.parent


def _up_to(join: exp.Join, sources: list[Source]) -> list[Source]:
    def is_later(other: exp.Join | None) -> bool:
        return other is not None and other.parent is join.parent and (other.index or 0) > (join.index or 0)

    return [each for each in sources if not is_later(each.join)]


def _named(source: Source, path: list[str]) -> int:
    """How many of the path's first parts name the source: 1 in `o.id`, 2 in `shop.orders.id`."""
    if path[0].casefold() == source.alias:
        return 1
    table = source.table
    if table and not source.node.alias:
        return next((length for length in (3, 2) if path[length:] and same_table(".".join(path[:length]), table)), 0)
    return 0


def _path(column: exp.Column) -> list[str]:
    path = [part.name for part in column.parts]
    node: exp.Expr = column
    while isinstance(node.parent, exp.Dot) and node.arg_key == "this":
        node = node.parent
        if not isinstance(node.expression, exp.Identifier):
            break
        path.append(node.expression.name)
    return path


def _is_within(node: exp.Expr | None, ancestor: exp.Expr | None) -> bool:
    while node is not None and node is not ancestor:
        node = node.parent
    return node is not None


def _is_sort_key(column: exp.Column, scope: Scope) -> bool:
    """Only here does an alias win over a column of the same name in every dialect."""
    return isinstance(column.parent, exp.Ordered) and column.parent.parent is scope.expression.args.get("order")


def _takes_any_column(node: exp.Expr, dialect: Dialect) -> bool:
    if isinstance(node, exp.Star):
        return not isinstance(node.parent, exp.Count | exp.Column | exp.Dot)
    computed_name = node.key == "dynamicidentifier" or (
        isinstance(node, exp.Anonymous) and node.name.upper() == "IDENTIFIER"
    )
    by_number = isinstance(node, exp.Parameter) and node.name.isdigit() and dialect == "snowflake"
    return computed_name or by_number or isinstance(node, exp.Columns | exp.PositionalColumn)


def _disguised_columns(node: exp.Expr) -> Iterator[str]:
    """Columns that the parser takes for something else when it is given the wrong dialect."""
    unit = node.args.get("unit")
    if isinstance(node, exp.Func) and isinstance(unit, exp.Var | exp.Literal) and not _TIME_UNIT.fullmatch(unit.name):
        yield unit.name.lower()  # DATEDIFF(day, ordered, shipped)
    if isinstance(node, exp.Lambda):
        used = {each.name for each in node.this.find_all(exp.Identifier)}
        yield from (each.name for each in node.expressions if each.name not in used)  # LOWER(payload -> 'key')
