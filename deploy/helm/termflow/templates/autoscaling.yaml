{{- $kafka := .Values.kafka }}
{{- $partitions := int .Values.pipeline.partitions }}
{{- $secrets := dict }}
{{- range $parameter := list "password" "ca" "cert" "key" }}
{{- with get $kafka $parameter }}{{ $_ := set $secrets $parameter . }}{{ end }}
{{- end }}
{{- $mechanisms := dict "none" "none" "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512" }}

{{- range $name := list "loader" "tokenizer" "tfidf" "indexer" }}
{{- $values := get $.Values $name }}
{{- if $values.autoscaling.enabled }}
{{- $component := dict "root" $ "name" $name }}
{{- $threshold := int $values.autoscaling.lagThreshold | quote }}
{{- if ne $name "loader" }}
---
# A rebuild renames this service's groups and topics, so KEDA asks the service for its lag.
# Any pod knows that of all, even while it is restoring its state.
apiVersion: v1
kind: Service
metadata: {{- include "termflow.metadata" $component | nindent 2 }}
spec:
  publishNotReadyAddresses: true
  selector: {{- include "termflow.selector" $component | nindent 4 }}
  ports:
    - {name: lag, port: 9090, targetPort: ops}
{{- end }}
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
  # There is no lag to read until the services have run, which after a reset takes this.
  fallback: {failureThreshold: 3, replicas: {{ $values.replicas }}}
  triggers:
    {{- if ne $name "loader" }}
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://{{ include "termflow.name" $component }}.{{ $.Release.Namespace }}.svc:9090/v1/lag
        valueLocation: lag
        targetValue: {{ $threshold }}
    {{- else }}
    {{- range include "termflow.loaderInputs" $ | fromYamlArray }}
    - type: kafka
      metricType: AverageValue
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: {{ quote .group }}
        topic: {{ quote .topic }}
        lagThreshold: {{ $threshold }}
        offsetResetPolicy: earliest
        sasl: {{ get $mechanisms $kafka.sasl }}
        tls: {{ if or $kafka.tls $kafka.ca $kafka.cert }}enable{{ else }}disable{{ end }}
      {{- if $secrets }}
      authenticationRef: {name: {{ include "termflow.fullname" $ }}-kafka}
      {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- if and .Values.loader.autoscaling.enabled $secrets }}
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
