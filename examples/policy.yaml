# docs/policy.md explains every key. The gate reloads this file when it changes.
version: 1

defaults:
  compatibility: NONE # a floor under the registry's own level, which starts as BACKWARD
  declare: major # a major change must name its version in x-semver

subjects:
  # Money: every version must read every other, and an intended break needs a second person.
  - match: "payments.*"
    owner: payments-team
    compatibility: FULL_TRANSITIVE
    actions: {major: approve, incompatible: approve}
    fields:
      - {match: "debug.*", actions: {major: allow}}

  # A change to a field that this consumer reads is stopped, and the rejection names its owner.
  - match: orders-value
    consumers:
      - {id: finance.daily-margin, owner: finance, reads: [id, fee]}
    records: {monitor: true} # `compatgate monitor` checks the records on the topic orders

  # Experiments: record what would have happened, and refuse nothing.
  - match: "sandbox.*"
    mode: observe
