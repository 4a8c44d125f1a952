{{/* These take a workload, with the chart's context as `root`. */}}

{{- define "gyrus.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false  # they would be read as GYRUS_* settings
shareProcessNamespace: true  # so that the pod's first process reaps what git leaves behind
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with pick . "nodeSelector" "tolerations" "affinity" }}
{{ toYaml . }}
{{- end }}
volumes:
  - name: home
    emptyDir: {sizeLimit: {{ .disk | default "2Gi" }}}
  - name: tmp
    emptyDir: {}
  {{- with .root.Values.authorities }}
  - name: authorities
    configMap: {name: {{ quote . }}}
  {{- end }}
  {{- with .volumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "gyrus.container" -}}
{{- $image := .root.Values.image -}}
name: {{ .service }}
image: {{ printf "%s:%s" $image.repository (toString ($image.tag | default .root.Chart.AppVersion)) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson .resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: home, mountPath: /var/lib/gyrus}
  - {name: tmp, mountPath: /tmp}
  {{- if .root.Values.authorities }}
  - {name: authorities, mountPath: /etc/gyrus, readOnly: true}
  {{- end }}
  {{- with .volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
env:
  {{- include "gyrus.settings" . | trim | nindent 2 }}
  {{- include "gyrus.secrets" . | trim | nindent 2 }}
{{- end }}

{{- define "gyrus.settings" -}}
{{- $settings := dict "GYRUS_METRICS_ADDRESS" "0.0.0.0:9100" "XDG_CACHE_HOME" "/tmp" -}}
{{- if .root.Values.authorities -}}
  {{- $bundle := "/etc/gyrus/authorities.pem" -}}
  {{- $settings = merge $settings (dict "SSL_CERT_FILE" $bundle "GIT_SSL_CAINFO" $bundle) -}}
{{- end -}}
{{- range $name, $value := mergeOverwrite $settings .root.Values.settings (.settings | default dict) }}
  {{- if regexMatch "(_KEY|_SECRET|_DATABASE_URL|_REDIS_URL)$" $name }}
    {{- fail (printf "%s is a secret. Put it in the Secret %s, not in `settings`." $name $.root.Values.secret) }}
  {{- end }}
- name: {{ quote $name }}
  {{- /* `quote` alone would write a million as 1e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}

{{- define "gyrus.secrets" -}}
{{- $embedder := list "GYRUS_EMBEDDER_API_KEY" "DEEPINFRA_API_KEY" "VOYAGE_API_KEY" -}}
{{- $needed := dict
  "migrate" (list "GYRUS_MIGRATION_DATABASE_URL" "GYRUS_FIRST_KEY")
  "gateway" (list "GYRUS_SECRET_KEY")
  "ingest" (list "GYRUS_SECRET_KEY")
-}}
{{- $optional := dict
  "gateway" (list "GYRUS_FORGE_CLIENT_SECRET" "GYRUS_OIDC_CLIENT_SECRET")
  "ingest" $embedder
  "retrieve" $embedder
  "judge" (list "GYRUS_JUDGE_API_KEY" "OPENROUTER_API_KEY" "TYPESAFE_API_KEY")
  "writer" (list "GYRUS_WRITER_API_KEY" "ANTHROPIC_API_KEY" "FIREWORKS_API_KEY" "OPENAI_API_KEY" "OPENROUTER_API_KEY")
-}}
{{- $secret := quote .root.Values.secret -}}
{{- range concat (list "GYRUS_DATABASE_URL" "GYRUS_REDIS_URL") (get $needed .service | default list) }}
- name: {{ . }}
  valueFrom: {secretKeyRef: {name: {{ $secret }}, key: {{ . }}}}
{{- end }}
{{- range get $optional .service | default list }}
- name: {{ . }}
  valueFrom: {secretKeyRef: {name: {{ $secret }}, key: {{ . }}, optional: true}}
{{- end }}
{{- end }}
