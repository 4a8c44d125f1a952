{{- $workload := merge (dict "root" $ "service" "migrate" "pool" "default") .Values.migrations }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "gyrus.name" . }}-migrate
  labels: {{- include "gyrus.selector" $workload | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "gyrus.selector" $workload | nindent 8 }}
    spec:
      {{- include "gyrus.pod" $workload | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{ include "gyrus.container" $workload | indent 10 | trim }}
          args: [admin, migrate]
