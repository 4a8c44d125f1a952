{{- $keda := .Values.keda }}
{{- range $name, $values := include "gyrus.workloads" . | fromJson }}
{{- if .isScaled }}
{{- /* Every gateway reports the same figure for a queue, hence `max`. */}}
{{- $where := printf "namespace=%q,pod=~\"%s-gateway-.*\",pool=%q" $.Release.Namespace (include "gyrus.name" $) .pool }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "gyrus.selector" (merge (dict "root" $) $values) | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .replicas }}
  maxReplicaCount: {{ .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 900}  # a new worker has to copy the index or the clones again
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $keda.prometheusUrl }}
        ignoreNullValues: "false"  # a missing metric is an error to see, and not an empty queue
        {{- if eq .service "ingest" }}
        query: {{ printf "sum(max by (stage) (gyrus_jobs{%s,state=\"queued\"}))" $where | quote }}
        threshold: {{ quote $keda.waitingJobs }}
        {{- else }}
        query: {{ printf "max(avg_over_time(gyrus_queue_depth{%s,queue=%q}[1m]))" $where .service | quote }}
        threshold: {{ quote $keda.waitingCalls }}
        {{- end }}
    - type: cpu
      metricType: Utilization
      metadata: {value: {{ quote $keda.busyPercent }}}
{{- end }}
{{- end }}
