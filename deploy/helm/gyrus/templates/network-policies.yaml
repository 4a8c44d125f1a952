{{- /* Services talk through Redis, so no pod needs to reach another. A rule with no peers would admit everyone. */}}
{{- $name := include "gyrus.name" . }}
{{- $release := include "gyrus.release" . }}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- $release | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $release | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .metricsFrom }}
  ingress: [{from: {{ toJson . }}, ports: [{port: 9100}]}]
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range .servers }}
    - {{ toJson . }}
    {{- end }}
{{- with .gatewayFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-gateway
  labels: {{- $release | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- $release | nindent 6 }}
      app.kubernetes.io/component: gateway
  policyTypes: [Ingress]
  ingress: [{from: {{ toJson . }}, ports: [{port: 8000}]}]
{{- end }}
{{- with .outside }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-outside
  labels: {{- $release | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $release | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [gateway, ingest, retrieve, memory, judge, writer]}
  policyTypes: [Egress]
  egress: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
