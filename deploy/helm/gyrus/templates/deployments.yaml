{{- range $name, $values := include "gyrus.workloads" . | fromJson }}
{{- $workload := merge (dict "root" $) $values }}
{{- $selector := include "gyrus.selector" $workload }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $selector | nindent 4 }}
spec:
  {{- if not .isScaled }}
  replicas: {{ .replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      {{- include "gyrus.pod" $workload | nindent 6 }}
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      containers:
        - {{ include "gyrus.container" $workload | indent 10 | trim }}
          {{- if eq .service "gateway" }}
          args: [serve, gateway, --host, 0.0.0.0, --port, "8000"]
          ports: [{name: http, containerPort: 8000}, {name: metrics, containerPort: 9100}]
          # Its /health fails on all replicas together, and callers are better served by its errors than by none.
          startupProbe: {tcpSocket: {port: 8000}, periodSeconds: 2, failureThreshold: 60}
          readinessProbe: {tcpSocket: {port: 8000}}
          livenessProbe: {tcpSocket: {port: 8000}}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}  # until the Service has stopped sending it requests
          {{- else }}
          args: [serve, {{ .service }}{{ if ne .pool "default" }}, --pool, {{ quote .pool }}{{ end }}]
          ports: [{name: metrics, containerPort: 9100}]
          readinessProbe: {httpGet: {path: /health, port: 9100}, timeoutSeconds: 10}
          # It also fails while Redis is down, which a restart does not mend, so it is given five minutes.
          livenessProbe: {httpGet: {path: /health, port: 9100}, timeoutSeconds: 10, periodSeconds: 30, failureThreshold: 10}
          {{- end }}
{{- if gt (int .replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $selector | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
