"""Schemas as SQL tables: the views that serve an old version, and the DDL that a sink table needs.

This package only writes SQL. It runs none, and it never sees the user's table.

A *column* is a top-level field, and a *member* is a field of a nested record. A *mapping* is an entry of a view in
the policy, which says how to serve one old field. A field that cannot be planned safely is *blocked*: the plan then
holds the reason and the fix, and no SQL.

A view is planned in this order, starting at `view.plan_view`:

1. `across_versions` follows each old field through the versions between the old one and the new one.
2. `projection` decides how to read each old field from the new version. Its result, a tree of the values in
   `read_plan`, is the same for every engine. It leaves each changed scalar to `scalar_casts`. The gate stops after
   this step when it asks whether a view serves a consumer.
3. `select` turns that tree into the SQL expressions of one engine.
4. `view` puts those expressions into a CREATE VIEW statement.

A table is planned in this order, starting at `ddl.plan_ddl`:

1. `renames` finds the step of the history at which each mapping renamed its field.
2. `merge` replays the history step by step, to find the columns that hold the rows of every version.
3. `statements` writes the CREATE TABLE or ALTER TABLE statements for those columns.
4. `ddl` collects the statements, the notes and the blocked columns.

Both use these modules:

- `table` describes the table that a plan is for, and `dialects` holds everything that differs between engines.
- `message_choice` picks the message that the table holds, before either plan starts.
- `layout` says how a schema's type is stored in a column, and `conversions` says which layouts hold which.
- `matching` pairs the fields of two versions, and `field_history` follows one field through many versions.
- `symbols` follows the symbols of an enum through renames.
- `meanings` finds the unit, currency or other meaning that a schema states for a value.
- `stored_json` checks a value that the table keeps as JSON, since SQL does not rewrite such a value.
- `default_values` checks a default and spells it for SQL, and `messages` holds the messages that several modules use.
"""
