# Scrapes one daemon on the same host. To scrape from elsewhere, change `listen` in forensics.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: forensics
    static_configs:
      - targets: ["127.0.0.1:9477"]
