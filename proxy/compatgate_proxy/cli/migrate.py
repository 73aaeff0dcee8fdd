"""`compatgate migrate`."""

import click

from compatgate_proxy.cli.migrate_sql import ddl, views


@click.group(commands=[views, ddl])
def migrate() -> None:
    """Plan and judge the way through a breaking change."""
