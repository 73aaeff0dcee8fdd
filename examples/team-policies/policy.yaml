defaults:
  compatibility: BACKWARD
subjects:
  - match: "payments.*"
    owner: payments-team
    include: teams/payments.yaml
    may_loosen: [actions.incompatible]  # Leave this out to lock everything.
  - match: payments.cards-value
    consumers:  # Another team's consumer belongs here, where the producer cannot remove it.
      - {id: finance.daily-margin, owner: finance, reads: [amount]}
