defaults:
  compatibility: BACKWARD
subjects:
  - match: "payments.*"
    owner: payments-team
    include: teams/payments.yaml
    may_loosen: [actions.incompatible]  # Leave this out to lock everything.
