rule_files: [alerts.yml]
scrape_configs:
  - job_name: surety
    scrape_interval: 15s
    static_configs:
      - targets: ["surety:9464"]
