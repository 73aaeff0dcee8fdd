"""The table that a view reads, or that the DDL creates or alters."""

from collections.abc import Mapping
from dataclasses import dataclass

from compatgate_rules.sql.dialects import Dialect


@dataclass(frozen=True, slots=True)
class SinkTable:
    name: str
    """The name as the user wrote it. It may be dotted, and it is not quoted."""
    dialect: Dialect
    policy_types: Mapping[str, str]
    """The SQL types that the policy sets for columns in this dialect, by column name."""
    message: str | None = None
    """The name of the message whose records it holds, if the user has chosen one."""

    @property
    def quoted_name(self) -> str:
        return self.dialect.quote_dotted(self.name)
