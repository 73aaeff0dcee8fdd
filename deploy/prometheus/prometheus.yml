global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yaml

scrape_configs:
  - job_name: compatgate # The rules expect a job name that starts with "compatgate".
    static_configs:
      - targets: ["gate:9081"]
  - job_name: record-monitor # A monitor's job name starts with this.
    static_configs:
      - targets: ["monitor:9082"]
