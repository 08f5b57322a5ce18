{{- range $name := list "scan" "gc" "verify" }}
{{- $values := get $.Values $name }}
{{- if $values.enabled }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "termflow.metadata" (dict "root" $ "name" $name) | nindent 2 }}
spec:
  schedule: {{ quote $values.schedule }}
  {{- with $values.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  suspend: {{ $.Values.reset.enabled }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec: {{- include "termflow.job" (dict "root" $ "name" $name "retries" 1) | nindent 6 }}
{{- end }}
{{- end }}

{{- if .Values.rebuild.enabled }}
{{- $component := dict "root" . "name" "rebuild" "retries" 6 }}
{{- $spec := include "termflow.job" $component }}
{{- $name := printf "%s-%s" (include "termflow.name" $component) (print $spec .Values.pipeline.epoch | sha256sum | trunc 8) }}
---
# Not a hook, because services with new analysis settings get ready only once it
# has begun. A Job cannot be changed, so a different one gets a different name.
apiVersion: batch/v1
kind: Job
metadata: {{- include "termflow.metadata" (set $component "objectName" $name) | nindent 2 }}
spec: {{- $spec | nindent 2 }}
{{- end }}

{{- if .Values.reset.enabled }}
{{- $hook := dict "helm.sh/hook" "post-install,post-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- $component := dict "root" . "name" "reset" "args" (list "--yes") "retries" 6 "annotations" $hook }}
---
# A hook, so that a rollback never runs it. It is retried until the services have stopped.
apiVersion: batch/v1
kind: Job
metadata: {{- include "termflow.metadata" $component | nindent 2 }}
spec: {{- include "termflow.job" $component | nindent 2 }}
{{- end }}
