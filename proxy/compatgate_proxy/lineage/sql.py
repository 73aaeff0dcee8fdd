"""SQL text: its statements, what each builds and what each reads."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError, UnsupportedError
from sqlglot.tokenizer_core import Token

from compatgate_proxy.lineage.model import UNKNOWN, Lineage, Reading, Usage
from compatgate_proxy.lineage.names import unquoted
from compatgate_proxy.lineage.sql_columns import columns_read
from compatgate_proxy.lineage.sql_sources import KnownColumns, table_name

# It warns of each statement that it cannot parse, without saying where. Our notes do.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "synapse": "tsql", "glue": "spark"}
_TEMPLATE = re.compile(r"\{[{%]|\$\{")
_STRING_OR_COMMENT = re.compile(r"'[^'\n]*'|--[^\n]*|/\*.*?\*/", re.DOTALL)
_READS_NOTHING = (
    *(exp.Alter, exp.Analyze, exp.Comment, exp.Commit, exp.Describe, exp.Drop, exp.Grant, exp.Revoke, exp.Rollback),
    *(exp.Set, exp.Transaction, exp.TruncateTable, exp.Use),
)


@dataclass(frozen=True, slots=True)
class Statement:
    line: int
    text: str
    builds: str | None = None
    usages: dict[str, Usage] = field(default_factory=dict)
    names: frozenset[str] = frozenset()
    """Tables that it defines, writes or alters."""
    quoted: frozenset[str] = frozenset()
    """Words in the strings that it selects from, as in IDENTIFIER('orders') or EXTERNAL_QUERY(...)."""
    problem: str | None = None


def dialect_named(name: str) -> str | None:
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    return name if name.isalnum() and Dialect.get(name) else None


def read(source: str, place: str, stem: str, dialect: str | None, into: Lineage) -> None:
    for statement in statements(source, dialect, {}):
        consumer = statement.builds or stem
        for name in statement.names:
            into.know(name)
        into.readings += [Reading(consumer, table, usage) for table, usage in statement.usages.items()]
        mentioned = words(statement.text) if statement.problem else statement.quoted
        into.readings += [Reading(consumer, word, guessed=True) for word in mentioned]
        if statement.problem:
            hint = "" if dialect or "template" in statement.problem else " (try --dialect)"
            into.notes.append(
                f"{place}: line {statement.line}: {statement.problem}{hint}; the tables that it mentions are table_only"
            )


def words(code: str) -> set[str]:
    """Everything in code that could be a table's name."""
    plain = unquoted(re.sub(r"""(?<![.\s])(["'`\[])(?=\w)|(?<=\w)(["'`\]])(?=\w)""", " ", code))
    return {*re.findall(r"\w+(?:\.\w+)*", plain), *re.findall(r"\w+(?:[.$-]\w+)*", plain)}


def usages(parsed: list[Statement]) -> dict[str, Usage]:
    together: dict[str, Usage] = {}
    for statement in parsed:
        for table, usage in statement.usages.items():
            together[table] = together.get(table, usage) | usage
    return together


def statements(source: str, dialect: str | None, known: KnownColumns) -> list[Statement]:
    code = _STRING_OR_COMMENT.sub(lambda match: "\n" * match[0].count("\n"), source)
    if template := _TEMPLATE.search(code):
        return [Statement(code.count("\n", 0, template.start()) + 1, source, problem="this is a template, not SQL")]
    grammar = Dialect.get_or_raise(dialect)
    tokenizer = grammar.tokenizer()
    try:
        tokens = tokenizer.tokenize(source)
    except SqlglotError:
        line = tokenizer.tokens[-1].line if tokenizer.tokens else 1
        return [Statement(line, source, problem="cannot parse the SQL: a quote or a comment is not closed")]
    defined = dict(known)
    return [_statement(grammar, chunk, text, source, defined) for chunk, text in _split(tokens, source)]


def _split(tokens: list[Token], source: str) -> Iterator[tuple[list[Token], str]]:
    """So that one statement that cannot be parsed does not spoil the others."""
    ends = [index for index, token in enumerate(tokens) if token.token_type is TokenType.SEMICOLON]
    for before, end in zip([-1, *ends], [*ends, len(tokens)], strict=True):
        if chunk := tokens[before + 1 : end]:
            yield chunk, source[chunk[0].start : tokens[end].start if end < len(tokens) else None]


def _statement(
    grammar: Dialect, tokens: list[Token], text: str, source: str, known: dict[str, frozenset[str]]
) -> Statement:
    line = tokens[0].line
    try:
        [tree] = filter(None, grammar.parser().parse(tokens, source))
        return _analysed(tree, line, text, known, grammar)
    except ParseError as error:
        detail = error.errors[0] if error.errors else {}
        near = f" near {detail['highlight'][:40]!r}" if detail.get("highlight") else ""
        return Statement(detail.get("line") or line, text, problem=f"cannot parse the SQL{near}")
    except Exception:  # on odd syntax sqlglot also raises built-in errors, and the cautious answer is the same
        return Statement(line, text, problem="cannot follow this statement")


def _analysed(tree: exp.Expr, line: int, text: str, known: dict[str, frozenset[str]], grammar: Dialect) -> Statement:
    target = _target(tree)
    name = table_name(target) if target else ""
    others = [each for each in tree.find_all(exp.Table) if each is not target and table_name(each)]
    is_definition = isinstance(tree, exp.Create) and not tree.expression and tree.kind not in ("FUNCTION", "PROCEDURE")
    if (is_definition or isinstance(tree, _READS_NOTHING)) and not tree.find(exp.Query, exp.Clone, exp.LikeProperty):
        if is_definition and name:
            known[name] = frozenset(each.name.casefold() for each in tree.this.expressions)
        return Statement(line, text, names=frozenset(filter(None, [name, *map(table_name, others)])))
    query = _as_query(tree, target)
    found = columns_read(query, known, grammar)
    for table in others:
        if table.root() is not query:
            found[table_name(table)] = found.get(table_name(table), UNKNOWN) | UNKNOWN
    builds = None if isinstance(tree, exp.Update | exp.Delete) else name
    calls = [each for each in query.find_all(exp.Table, exp.TableFromRows) if not isinstance(each.this, exp.Identifier)]
    strings = [each.name for call in calls for each in call.this.find_all(exp.Literal, exp.RawString, exp.Heredoc)]
    return Statement(line, text, builds, found, frozenset(filter(None, [name])), frozenset(words(" ".join(strings))))


def _target(tree: exp.Expr) -> exp.Table | None:
    holder = tree.args["into"].pop() if isinstance(tree, exp.Select) and tree.args.get("into") else tree
    target = holder.this if isinstance(holder, exp.Into | exp.Create | exp.DML) else None
    target = target.this if isinstance(target, exp.Schema) else target
    return target if isinstance(target, exp.Table) else None


def _as_query(tree: exp.Expr, target: exp.Table | None) -> exp.Expr:
    """A query that reads what the statement reads. It is built from the statement's own nodes."""
    if isinstance(tree, exp.Query):
        if any(isinstance(cte.this, exp.DML) for cte in tree.find_all(exp.CTE)):
            raise UnsupportedError("a CTE writes")
        return tree
    query = exp.Select(with_=tree.args.get("with_"))
    if isinstance(tree, exp.Create | exp.Insert) and isinstance(tree.expression, exp.Query | exp.Values):
        extras = [each for key in ("conflict", "returning", "where") if (each := tree.args.get(key))]
        parts = [exp.Subquery(this=tree.expression) if isinstance(tree.expression, exp.Query) else tree.expression]
        if extras and target:
            parts.append(exp.Subquery(this=exp.Select(expressions=extras, from_=exp.From(this=target))))
        query.set("expressions", parts)
        return query
    if not isinstance(tree, exp.Update | exp.Delete | exp.Merge) or not target or tree.args.get("using_cond"):
        raise UnsupportedError("not a statement that we know")
    using = tree.args.get("using") or []
    joined = [tree.args["from_"].this] if tree.args.get("from_") else using if isinstance(using, list) else [using]
    _drop_written_columns(tree)
    rest = [
        each for each in tree.iter_expressions() if each.arg_key not in ("this", "with_", "from_", "using", "tables")
    ]
    query.set("from_", exp.From(this=target))
    query.set("joins", [exp.Join(this=each) for each in joined])
    query.set("expressions", [exp.Tuple(expressions=rest)])
    return query


def _drop_written_columns(tree: exp.Expr) -> None:
    for action in list(tree.find_all(exp.Update, exp.Insert)):
        if isinstance(action, exp.Update) and isinstance(action.args.get("expressions"), list) and action.expressions:
            action.set("expressions", [each.right if isinstance(each, exp.EQ) else each for each in action.expressions])
        elif isinstance(action, exp.Insert) and action.expression:
            action.set("this", None)
        else:  # UPDATE SET *, INSERT * and INSERT ROW
            action.replace(exp.Star())
