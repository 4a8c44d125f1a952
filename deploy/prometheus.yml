global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: gyrus
    # A service's name resolves to each of its replicas, and to the workers of pools (see pool.yml).
    dns_sd_configs:
      - names: [gateway, ingest, retrieve, review, memory, beat, judge, writer]
        type: A
        port: 9100
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
