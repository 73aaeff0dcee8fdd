"""What the formats share in order to repair a schema.

A format's editor walks the new schema beside a stored version. Wherever the two differ, it offers an edit to the
`EditPlan`, and makes that edit only if the plan has chosen it. The editor never decides what is compatible:
`compatgate_rules.repair` chooses the edits by judging the results.

- `kinds` lists the edits, with what the producer is told about each.
- `plan` holds the protocols between an editor and the search.
- `fields` offers the edits to the fields of a record, in any format.
- `alternatives` offers the edits to the branches of a union and the values of an enum.
- `keywords` offers the edits to the keys of a JSON object, for the formats that are written in JSON.
"""
