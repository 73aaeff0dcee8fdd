global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yaml

scrape_configs:
  - job_name: compatgate # the rules expect a name that starts so
    static_configs:
      - targets: ["gate:9081"]
