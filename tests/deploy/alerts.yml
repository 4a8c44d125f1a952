# For `promtool test rules`. Each series is healthy for 20 minutes, and then goes wrong.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m

tests:
  - name: each alert is quiet while all is well, and fires at its fault
    interval: 1m
    input_series:
      - {series: 'up{service="gateway"}', values: 1x20 0x30}
      - {series: 'gyrus_server_up{server="postgres"}', values: 1x20 0x30}
      - {series: 'gyrus_server_up{server="redis"}', values: 1x51}
      - {series: 'gyrus_workers{queue="retrieve", pool="large", instance="a"}', values: 1x20 0x30}
      - {series: 'gyrus_workers{queue="retrieve", pool="large", instance="b"}', values: 1x20 0x30}
      - {series: 'gyrus_workers{queue="retrieve", pool="default", instance="a"}', values: 2x20 1x30}
      - {series: gyrus_beat_leading, values: 1x20 stale}
      - {series: 'gyrus_http_requests_total{route="retrieve", status="200"}', values: 0+100x51}
      - {series: 'gyrus_http_requests_total{route="retrieve", status="503"}', values: 0+1x20 30+10x30}
      - {series: 'gyrus_http_requests_total{route="health", status="503"}', values: 0+100x51}
      - {series: 'gyrus_calls_shed_total{queue="retrieve", pool="default"}', values: 0+1x20 80+60x30}
      - {series: 'gyrus_queue_age_seconds{queue="judge", pool="default"}', values: 0.1x20 4x30}
      - {series: 'gyrus_index_lag_seconds{stage="tip", pool="default"}', values: 0x20 60+60x30}
      - {series: 'gyrus_index_lag_seconds{stage="history", pool="default"}', values: 3600+60x51}
      - {series: 'gyrus_ingest_slices_total{outcome="crashed"}', values: 0x20 1+1x30}
      - {series: gyrus_judge_circuit_open, values: 1x51}  # it stays open while nobody asks
      - {series: gyrus_judge_unjudged_total, values: 0x20 50+50x30}
      - {series: 'gyrus_writer_answers_total{outcome="complete"}', values: 0+10x51}
      - {series: 'gyrus_writer_answers_total{outcome="failed"}', values: 0+1x20 30+10x30}
      - {series: gyrus_consolidation_failures_total, values: 0x20 1+1x30}
      - {series: gyrus_audit_entries_lost_total, values: 0x20 5+5x30}
      - {series: gyrus_unreadable_secrets, values: 0x20 2x30}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS[17m])', eval_time: 20m, exp_samples: []}
      - expr: count by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="GatewayDown"}', value: 1}
          - {labels: '{alertname="ServerDown"}', value: 1}
          - {labels: '{alertname="PoolHasNoWorker", pool="large"}', value: 1}
          - {labels: '{alertname="BeatStopped"}', value: 1}
          - {labels: '{alertname="RequestsFailing"}', value: 1}
          - {labels: '{alertname="SheddingLoad", pool="default"}', value: 1}
          - {labels: '{alertname="QueueSlow", pool="default"}', value: 1}
          - {labels: '{alertname="IndexBehind", pool="default"}', value: 1}
          - {labels: '{alertname="IndexingCrashes"}', value: 1}
          - {labels: '{alertname="JudgeFailing"}', value: 1}
          - {labels: '{alertname="WriterFailing"}', value: 1}
          - {labels: '{alertname="ConsolidationFailing"}', value: 1}
          - {labels: '{alertname="AuditEntriesLost"}', value: 1}
          - {labels: '{alertname="SecretsUnreadable"}', value: 1}
    alert_rule_test:
      - alertname: PoolHasNoWorker
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical, queue: retrieve, pool: large}
            exp_annotations: {summary: Pool large has no retrieve worker.}

  - name: a restart, a spare beat and one gateway of two are no alarm
    interval: 1m
    input_series:
      - {series: 'up{service="gateway", instance="a"}', values: 1x10}
      - {series: 'up{service="gateway", instance="b"}', values: 0x10}
      - {series: 'gyrus_beat_leading{instance="a"}', values: 1x10}
      - {series: 'gyrus_beat_leading{instance="b"}', values: 0x10}
      - {series: 'gyrus_workers{queue="ingest", pool="default"}', values: 1x4 0 1x5}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[10m])', eval_time: 10m, exp_samples: []}
