apiVersion: 1
providers:
  - name: compatgate
    type: file
    options:
      path: /etc/grafana/dashboards
