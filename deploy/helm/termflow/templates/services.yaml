{{- include "termflow.check" . }}
{{- range $name := include "termflow.services" . | splitList " " }}
{{- $component := dict "root" $ "name" $name }}
{{- $values := get $.Values $name }}
{{- $kind := include "termflow.workloadKind" $component }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {{- include "termflow.metadata" $component | nindent 2 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $values) }}
  replicas: {{ $.Values.reset.enabled | ternary 0 (int $values.replicas) }}
  {{- end }}
  selector:
    matchLabels: {{- include "termflow.selector" $component | nindent 6 }}
  template: {{- include "termflow.pod" $component | nindent 4 }}
  {{- if eq $kind "Deployment" }}
  # A pod whose settings the pipeline refuses never gets ready, so the old one stays.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  {{- else }}
  serviceName: {{ include "termflow.fullname" $ }}-ops
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.persistence.size }}}
  {{- end }}
{{- if $.Values.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "termflow.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: {{ $.Values.disruptionBudget.maxUnavailable }}
  # An outage of Kafka makes every pod unready, which must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "termflow.selector" $component | nindent 6 }}
{{- end }}
{{- end }}
