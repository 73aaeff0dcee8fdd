"""JSON Schema, from draft 4 to 2020-12. `format` is the entry point, and the modules run in this order.

1. Loading turns the documents into a graph of `constraint.Constraint` nodes. `loader` does it, with `drafts` for
   the keywords that count, `references` for each `$ref`, `assertions` for one spelling of each keyword, and `lint`
   and `slips` for the checks that only a new schema must pass.
2. Parsing turns that graph into the logical model. `parser` builds the types. `branches` multiplies out `allOf`,
   `anyOf` and `oneOf`, helped by `overlap` and `unevaluated`. `alternatives`, `scalars` and `containers` give
   each branch its dimensions. What no dimension expresses, such as `not` or `if`, is kept as an extra constraint.
3. `comparer` goes dimension by dimension. `changes` finds what changed, and `compatibility` finds the conflicts.
   Before a conflict stands, `fallbacks` tries the reader's other branches, and `inclusion` tries to prove that all
   values fit. `open_objects` says what a writer is assumed not to send, `conditions` lets both comparisons look
   inside an `if`, and `describe` words the result.
4. `examples` finds a record that shows a conflict, and `samples` makes valid records for a consumer's tests. Both
   draw on `values`, `scalar_values` and `pattern_samples`.

Every step may ask `prover`, the only module of a verdict that calls jsonschema-rs. `cost` keeps those calls
short, and `rendering` writes a constraint as a document for them. `strings` and `same_shape` add proofs about patterns
and formats. `keywords` holds small questions about constraints, and `types` about the model's types. `canonical` writes
the text that is fingerprinted, `files` reads schemas in files, and `decoding` checks records.
"""
