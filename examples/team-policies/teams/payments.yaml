defaults:
  compatibility: FULL_TRANSITIVE
  actions: {major: approve, incompatible: approve}
subjects:
  - match: payments.cards-value
    consumers:
      - {id: payments.refunds, owner: payments-team, reads: [amount]}
