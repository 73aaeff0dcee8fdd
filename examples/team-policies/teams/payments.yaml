defaults:
  compatibility: FULL_TRANSITIVE
  actions: {major: approve, incompatible: approve}
subjects:
  - match: payments.cards-value
    consumers:
      - {id: finance.daily-margin, owner: finance, reads: [amount]}
