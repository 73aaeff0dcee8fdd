subjects:
  - {match: held, owner: shop, actions: {incompatible: approve}}
