{{/*
The pod template of every component. With "containers", a map from name to
command, it is a pod that runs to its end; without, it is a service.

Settings are in the template itself, so changing one restarts the pods that take it.
A service's analysis settings are not: it follows the pipeline's, and needs them only to begin one.
*/}}
{{- define "termflow.pod" -}}
{{- $root := .root -}}
{{- $values := get $root.Values .name -}}
{{- $pod := mergeOverwrite (deepCopy $root.Values.pod) ($values.pod | default dict) -}}
{{- $configuration := include "termflow.configuration" . | fromJson -}}
{{- $analyses := $configuration.analysis -}}
{{- $isService := not .containers -}}
{{- $isWeb := eq .name "web" -}}
{{- $command := $isWeb | ternary (list "termflow" "serve") (list (include "termflow.command" .)) -}}
{{- $annotations := deepCopy $pod.annotations -}}
{{- $settings := $configuration.settings -}}
{{- if and $analyses (not $isService) -}}
  {{- $settings = merge $settings $configuration.analysis -}}
  {{- $_ := set $annotations "checksum/stop-words" (include "termflow.stopWords" $root | sha256sum) -}}
{{- end -}}
{{- $image := $root.Values.image -}}
metadata:
  labels: {{- merge (include "termflow.selector" . | fromYaml) $pod.labels | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "termflow.serviceAccount" $root }}
  automountServiceAccountToken: false
  # The links of a Service named termflow-... would pass for settings.
  enableServiceLinks: false
  restartPolicy: {{ $isService | ternary "Always" "Never" }}
  {{- range $key, $value := pick $pod "securityContext" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
  {{- if $value }}
  {{- dict $key $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- with $image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  containers:
    {{- range $name, $command := .containers | default (dict .name $command) }}
    - name: {{ $name }}
      image: {{ print $image.repository (empty $image.digest | ternary (print ":" $image.tag) (print "@" $image.digest)) | quote }}
      imagePullPolicy: {{ $image.pullPolicy }}
      command: {{ toJson $command }}
      {{- if and $analyses $isService }}
      envFrom:
        - configMapRef: {name: {{ include "termflow.fullname" $root }}-analysis}
      {{- end }}
      env:
        {{- range $flag, $text := $settings }}
        - name: {{ include "termflow.variable" $flag }}
          value: {{ quote $text }}
        {{- end }}
        {{- with $pod.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if $isService }}
      ports:
        - {name: ops, containerPort: 9090}
        {{- if $isWeb }}
        - {name: http, containerPort: 8080}
        {{- end }}
      # Liveness ignores Kafka, S3 and the index: a restart cures no outage of theirs.
      livenessProbe:
        httpGet: {path: /healthz, port: ops}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: ops}
        periodSeconds: 5
        timeoutSeconds: 5
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {{- toYaml $values.resources | nindent 8 }}
      securityContext: {{- toYaml $pod.containerSecurityContext | nindent 8 }}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
        {{- if $analyses }}
        - {name: stop-words, mountPath: /etc/termflow, readOnly: true}
        {{- end }}
        {{- if $configuration.files }}
        - {name: secrets, mountPath: /var/run/secrets/termflow, readOnly: true}
        {{- end }}
        {{- with $pod.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- end }}
  volumes:
    {{- if eq (include "termflow.workloadKind" .) "Deployment" }}
    - {name: data, emptyDir: {}}
    {{- end }}
    - {name: tmp, emptyDir: {}}
    {{- if $analyses }}
    - name: stop-words
      configMap: {name: {{ include "termflow.fullname" $root }}-stop-words}
    {{- end }}
    {{- with $configuration.files }}
    - name: secrets
      projected:
        defaultMode: 288 # 0440
        sources:
          {{- range $flag, $reference := . }}
          - secret:
              name: {{ quote $reference.name }}
              items: [{key: {{ quote $reference.key }}, path: {{ $flag }}}]
          {{- end }}
    {{- end }}
    {{- with $pod.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end -}}

{{/* The spec of a Job that runs the subcommand of the component's name, with "args". */}}
{{- define "termflow.job" -}}
{{- $command := concat (list "termflow" .name) (.args | default list) -}}
backoffLimit: {{ .retries }}
# Wrong usage (2) and failed documents (3) would only happen again.
podFailurePolicy:
  rules:
    - action: FailJob
      onExitCodes: {operator: In, values: [2, 3]}
template: {{- include "termflow.pod" (dict "root" .root "name" .name "containers" (dict .name $command)) | nindent 2 }}
{{- end -}}
