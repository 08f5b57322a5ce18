{{/*
Values become flags here. flags.json is generated from the code, and says which
commands take each flag and what it may hold.
*/}}

{{/* The flags that have a place of their own in the values: flag: [that place, value]. */}}
{{- define "termflow.ownedSettings" -}}
{{- $v := .Values -}}
{{- $web := include "termflow.name" (dict "root" . "name" "web") -}}
{{- $qualified := print $web "." .Release.Namespace -}}
{{- $hosts := list $web $qualified (print $qualified ".svc") (print $qualified ".svc.cluster.local") $v.web.ingress.host -}}
{{- dict
  "prefix" (list "pipeline.prefix" $v.pipeline.prefix)
  "topic-template" (list "pipeline.topicTemplate" $v.pipeline.topicTemplate)
  "group-template" (list "pipeline.groupTemplate" $v.pipeline.groupTemplate)
  "partitions" (list "pipeline.partitions" $v.pipeline.partitions)
  "offload-path" (list "pipeline.offloadPath" $v.pipeline.offloadPath)
  "source" (list "pipeline.sources" $v.pipeline.sources)
  "input-topic" (list "pipeline.inputTopics" $v.pipeline.inputTopics)
  "stop-words" (list "pipeline.stopWords" "/etc/termflow/stop-words.txt")
  "brokers" (list "kafka.brokers" $v.kafka.brokers)
  "kafka-tls" (list "kafka.tls" $v.kafka.tls)
  "kafka-sasl" (list "kafka.sasl" $v.kafka.sasl)
  "kafka-username" (list "kafka.username" $v.kafka.username)
  "s3-endpoint" (list "s3.endpoint" $v.s3.endpoint)
  "s3-region" (list "s3.region" $v.s3.region)
  "elasticsearch" (list "elasticsearch.urls" $v.elasticsearch.urls)
  "elasticsearch-username" (list "elasticsearch.username" $v.elasticsearch.username)
  "allow-anonymous" (list "web.allowAnonymous" $v.web.allowAnonymous)
  "allow-write" (list "web.allowWrite" $v.web.allowWrite)
  "no-source" (list "web.allowWrite" (not (or $v.pipeline.sources $v.pipeline.inputTopics)))
  "search-log" (list "web.searchLog" $v.web.searchLog)
  "follow-analysis" (list "rebuild.enabled" true)
  "if-changed" (list "rebuild.enabled" (not $v.rebuild.enabled))
  "allowed-hosts" (list "web.allowedHosts" (concat $hosts $v.web.allowedHosts | compact))
  "listen" (list "web.service.port" ":8080")
  "ops-listen" (list "monitoring.serviceMonitor" ":9090")
  | toJson -}}
{{- end -}}

{{/* The same for the flags that name a file: flag: [place, secret reference]. */}}
{{- define "termflow.ownedFiles" -}}
{{- $v := .Values -}}
{{- dict
  "kafka-password-file" (list "kafka.password" $v.kafka.password)
  "kafka-ca-file" (list "kafka.ca" $v.kafka.ca)
  "kafka-cert-file" (list "kafka.cert" $v.kafka.cert)
  "kafka-key-file" (list "kafka.key" $v.kafka.key)
  "s3-access-key-file" (list "s3.accessKey" $v.s3.accessKey)
  "s3-secret-key-file" (list "s3.secretKey" $v.s3.secretKey)
  "s3-ca-file" (list "s3.ca" $v.s3.ca)
  "elasticsearch-password-file" (list "elasticsearch.password" $v.elasticsearch.password)
  "elasticsearch-api-key-file" (list "elasticsearch.apiKey" $v.elasticsearch.apiKey)
  "elasticsearch-ca-file" (list "elasticsearch.ca" $v.elasticsearch.ca)
  "token-file" (list "web.token" $v.web.token)
  "write-token-file" (list "web.writeToken" $v.web.writeToken)
  | toJson -}}
{{- end -}}

{{/* A value as a flag takes it. toString would write a million as 1e+06. */}}
{{- define "termflow.text" -}}
{{- if kindIs "slice" . }}{{ join "," . }}{{ else if kindIs "string" . }}{{ . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end -}}
{{- end -}}

{{/* What a component's command takes, as JSON: {settings: {flag: text}, analysis: {flag: text}, files: {flag: secret reference}}. */}}
{{- define "termflow.configuration" -}}
{{- $command := include "termflow.command" . -}}
{{- $own := (get .root.Values .name).settings | default dict -}}
{{- $shared := .root.Values.settings | default dict -}}
{{/* tfidf would keep what a rebuild was given, even once it is taken out of the values. */}}
{{- if eq $command "rebuild" }}{{ $shared = omit $shared "top" "tolerance" }}{{ end -}}
{{- $secretFiles := .root.Values.secretFiles -}}
{{- $ownedSettings := include "termflow.ownedSettings" .root | fromJson -}}
{{- $ownedFiles := include "termflow.ownedFiles" .root | fromJson -}}
{{- $settings := dict -}}
{{- $analysis := dict -}}
{{- $files := dict -}}
{{- range $name, $flag := .root.Files.Get "flags.json" | fromJson -}}
  {{- if has $command $flag.commands -}}
    {{/* Analysis defaults are spelt out, since a rebuild keeps what it is not given. */}}
    {{- $value := $flag.default -}}
    {{- with get $shared $name | include "termflow.text" }}{{ $value = . }}{{ end -}}
    {{- with get $own $name | include "termflow.text" }}{{ $value = . }}{{ end -}}
    {{- with get $ownedSettings $name }}{{ $value = last . | default "" }}{{ end -}}
    {{- with include "termflow.text" $value }}{{ $_ := set (empty $flag.analysis | ternary $settings $analysis) $name . }}{{ end -}}

    {{- $reference := get $secretFiles $name -}}
    {{- with get $ownedFiles $name }}{{ $reference = last . }}{{ end -}}
    {{- with $reference -}}
      {{- $_ := set $files $name . -}}
      {{- $_ := set $settings $name (print "/var/run/secrets/termflow/" $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- dict "settings" $settings "analysis" $analysis "files" $files | toJson -}}
{{- end -}}

{{- define "termflow.variable" -}}
TERMFLOW_{{ . | upper | replace "-" "_" }}
{{- end -}}

{{- define "termflow.stopWords" -}}
{{- join "\n" .Values.pipeline.stopWords -}}
{{- end -}}
