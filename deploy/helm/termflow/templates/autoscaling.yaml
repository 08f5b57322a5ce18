{{- $kafka := .Values.kafka }}
{{- $partitions := int .Values.pipeline.partitions }}
{{- $secrets := dict }}
{{- range $parameter := list "password" "ca" "cert" "key" }}
{{- with get $kafka $parameter }}{{ $_ := set $secrets $parameter . }}{{ end }}
{{- end }}
{{- $mechanisms := dict "none" "none" "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512" }}
{{- $scaled := false }}

{{- range $name := list "loader" "tokenizer" "tfidf" "indexer" }}
{{- $values := get $.Values $name }}
{{- if $values.autoscaling.enabled }}
{{- $scaled = true }}
{{- $component := dict "root" $ "name" $name }}
{{- if $.Values.reset.enabled }}
{{- $_ := set $component "annotations" (dict "autoscaling.keda.sh/paused-replicas" "0") }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "termflow.metadata" $component | nindent 2 }}
spec:
  scaleTargetRef:
    kind: {{ include "termflow.workloadKind" $component }}
    name: {{ include "termflow.name" $component }}
  minReplicaCount: {{ $values.replicas }}
  maxReplicaCount: {{ min $partitions ($values.autoscaling.maxReplicas | default $partitions) }}
  # The topics do not exist until the services have run, which after a reset takes this.
  fallback: {failureThreshold: 3, replicas: {{ $values.replicas }}}
  triggers:
    {{- range include "termflow.inputs" $component | fromYamlArray }}
    - type: kafka
      metricType: AverageValue
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: {{ quote .group }}
        topic: {{ quote .topic }}
        lagThreshold: {{ int $values.autoscaling.lagThreshold | quote }}
        offsetResetPolicy: earliest
        sasl: {{ get $mechanisms $kafka.sasl }}
        tls: {{ if or $kafka.tls $kafka.ca $kafka.cert }}enable{{ else }}disable{{ end }}
      {{- if $secrets }}
      authenticationRef: {name: {{ include "termflow.fullname" $ }}-kafka}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- if and $scaled $secrets }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "termflow.metadata" (dict "root" . "name" "kafka") | nindent 2 }}
spec:
  {{- if $kafka.username }}
  env:
    - {parameter: username, name: TERMFLOW_KAFKA_USERNAME}
  {{- end }}
  secretTargetRef:
    {{- range $parameter, $reference := $secrets }}
    - {parameter: {{ $parameter }}, name: {{ quote $reference.name }}, key: {{ quote $reference.key }}}
    {{- end }}
{{- end }}
