{{/* What every object's name starts with. It leaves room for a service and a pool. */}}
{{- define "gyrus.name" -}}
{{- $name := ternary .Release.Name (printf "%s-gyrus" .Release.Name) (contains "gyrus" .Release.Name) -}}
{{- $name | trunc 30 | trimSuffix "-" -}}
{{- end }}

{{/* Selects all pods of this release. */}}
{{- define "gyrus.release" -}}
app.kubernetes.io/name: gyrus
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Selects the pods of one workload. Takes it, with the chart's context as `root`. */}}
{{- define "gyrus.selector" -}}
{{ include "gyrus.release" .root }}
app.kubernetes.io/component: {{ .service }}
gyrus/pool: {{ .pool | quote }}
{{- end }}

{{/* The Deployments, by name, as JSON. Each has its values, `service`, `pool` and `isScaled`. */}}
{{- define "gyrus.workloads" -}}
{{- $prefix := include "gyrus.name" . -}}
{{- $workloads := dict -}}
{{- range $service, $values := .Values.services -}}
  {{- $provider := get $.Values.settings (printf "GYRUS_%s" (upper $service)) | lower -}}
  {{- $isOff := and (has $service (list "judge" "writer")) (has $provider (list "" "off" "none")) -}}
  {{- if not $isOff -}}
    {{- $workload := merge (dict "service" $service "pool" "default") $values -}}
    {{- $_ := set $workloads (printf "%s-%s" $prefix $service) $workload -}}
  {{- end -}}
{{- end -}}
{{- range $pool, $own := .Values.pools -}}
  {{- range $service := list "ingest" "retrieve" -}}
    {{- $values := mergeOverwrite (deepCopy (get $.Values.services $service)) (get $own $service | default dict) -}}
    {{- $workload := merge (dict "service" $service "pool" $pool) $values -}}
    {{- $_ := set $workloads (printf "%s-%s-%s" $prefix $service $pool) $workload -}}
  {{- end -}}
{{- end -}}
{{- range $workloads -}}
  {{- $hasQueue := not (has .service (list "gateway" "beat")) -}}
  {{- $mayGrow := gt (int .maxReplicas) (int .replicas) -}}
  {{- $_ := set . "isScaled" (and $hasQueue $mayGrow (not (empty $.Values.keda.prometheusUrl))) -}}
{{- end -}}
{{- toJson $workloads -}}
{{- end }}
