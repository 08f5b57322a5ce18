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

{{- if not .Values.reset.enabled }}
{{- $component := dict "root" . "name" "rebuild" "retries" 20 }}
{{- $spec := include "termflow.job" $component }}
{{- $run := .Values.rebuild.enabled | ternary .Values.pipeline.epoch "" }}
{{- $name := printf "%s-%s" (include "termflow.name" $component) (print $spec $run | sha256sum | trunc 8) }}
---
# Rebuilds if the pipeline has other analysis settings. Not a hook, since it may outlast
# Helm's timeout. A Job cannot be changed, so a different one gets a different name:
# it runs, and its predecessor is deleted, in a rollback too.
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
