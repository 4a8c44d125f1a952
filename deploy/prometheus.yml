global:
  scrape_interval: 15s

scrape_configs:
  - job_name: gyrus
    # A service's name resolves to each of its replicas.
    dns_sd_configs:
      - names: [gateway, ingest, retrieve, review, memory, beat, judge, writer]
        type: A
        port: 9100
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
