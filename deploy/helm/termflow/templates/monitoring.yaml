{{- $fullname := include "termflow.fullname" . }}
{{- with .Values.monitoring }}
{{- if .serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "termflow.metadata" (dict "root" $ "objectName" $fullname "labels" .serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "termflow.selector" (dict "root" $ "name" "ops") | nindent 6 }}
  endpoints:
    - port: ops
      interval: {{ .serviceMonitor.interval }}
      # The labels that the dashboard and the alerts rely on.
      relabelings:
        - {action: replace, targetLabel: job, replacement: termflow}
        - {action: replace, targetLabel: pipeline, replacement: {{ quote $.Values.pipeline.prefix }}}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
{{- end }}
{{- if .rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "termflow.metadata" (dict "root" $ "objectName" $fullname "labels" .rules.labels) | nindent 2 }}
spec: {{- $.Files.Get "monitoring/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "termflow.metadata" (dict "root" $ "name" "dashboard" "labels" .dashboard.labels) | nindent 2 }}
data:
  termflow.json: | {{- $.Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
