
subjects:
  - {match: held, owner: shop, actions: {incompatible: approve}}
  - {match: gone, actions: {delete: allow}}
