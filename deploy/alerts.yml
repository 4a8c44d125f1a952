# docs/operations.md says what to do about each. Every gateway reports the same pools, hence the `max by`.
groups:
  - name: gyrus
    rules:
      - alert: GatewayDown
        expr: absent(up{service="gateway"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No gateway is running.}

      - alert: ServerDown
        expr: min by (server) (gyrus_server_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A gateway cannot reach {{ $labels.server }}."}

      - alert: PoolHasNoWorker
        expr: max by (queue, pool) (gyrus_workers) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Pool {{ $labels.pool }} has no {{ $labels.queue }} worker."}

      - alert: BeatStopped
        expr: absent(gyrus_beat_leading == 1)
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Beat is not running, so no notes are consolidated."}

      - alert: RequestsFailing
        expr: |
          sum(rate(gyrus_http_requests_total{status=~"5..", route!="health"}[5m]))
            / sum(rate(gyrus_http_requests_total{route!="health"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 5% of requests end in a server error.}

      - alert: SheddingLoad
        expr: sum by (queue, pool) (rate(gyrus_calls_shed_total[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.queue }} workers of pool {{ $labels.pool }} are past capacity."}

      - alert: QueueSlow
        expr: max by (queue, pool) (gyrus_queue_age_seconds) > 2
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Calls wait over 2 s for the {{ $labels.queue }} workers of pool {{ $labels.pool }}."}

      - alert: IndexBehind
        expr: max by (pool) (gyrus_index_lag_seconds{stage="tip"}) > 900
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A repository in pool {{ $labels.pool }} has been behind for over 15 minutes."}

      - alert: IndexingCrashes
        expr: sum(increase(gyrus_ingest_slices_total{outcome="crashed"}[15m])) > 3
        labels: {severity: warning}
        annotations: {summary: Indexing keeps crashing.}

      - alert: JudgeFailing
        expr: max(gyrus_judge_circuit_open) == 1 and sum(rate(gyrus_judge_unjudged_total[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The judge's provider is failing, so questions get the local ranking."}

      - alert: WriterFailing
        expr: |
          sum(rate(gyrus_writer_answers_total{outcome="failed"}[10m])) / sum(rate(gyrus_writer_answers_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over a quarter of the writer's answers fail.}

      - alert: ConsolidationFailing
        expr: sum(increase(gyrus_consolidation_failures_total[30m])) > 3
        labels: {severity: warning}
        annotations: {summary: Consolidation of notes keeps failing.}

      - alert: AuditEntriesLost
        expr: sum(increase(gyrus_audit_entries_lost_total[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: Entries of the audit log could not be stored.}

      - alert: SecretsUnreadable
        expr: max(gyrus_unreadable_secrets) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: GYRUS_SECRET_KEY does not open every stored token.}
