{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "termflow.metadata" (dict "root" $ "objectName" (include "termflow.fullname" $)) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "termflow.selector" (dict "root" $) | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- $opsFrom := .metricsFrom | default list }}
  {{- if or $.Values.tokenizer.autoscaling.enabled $.Values.tfidf.autoscaling.enabled $.Values.indexer.autoscaling.enabled }}
  {{- $keda := dict "matchLabels" (dict "kubernetes.io/metadata.name" (.kedaNamespace | default "keda")) }}
  {{- $opsFrom = append $opsFrom (dict "namespaceSelector" $keda) }}
  {{- end }}
  {{- /* A rule without peers would let everyone in, so an empty list gives no rule. */}}
  {{- if or .webFrom $opsFrom }}
  ingress:
    {{- range $port, $peers := dict "http" .webFrom "ops" $opsFrom }}
    {{- with $peers }}
    - ports: [{port: {{ $port }}, protocol: TCP}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- end }}
  {{- end }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
