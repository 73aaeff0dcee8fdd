subjects:
  - match: "shop.public.*"
    mode: alert
    owner: shop-dba
    compatibility: BACKWARD
  - match: shop.public.orders-value
    consumers:
      - {id: finance.daily-margin, owner: finance, reads: [id, fee]}
