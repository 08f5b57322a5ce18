{{/* What values.schema.json cannot say, or could not say helpfully. All problems are reported at once. */}}
{{- define "termflow.check" -}}
{{- $problems := print (include "termflow.connectionProblems" .) (include "termflow.workloadProblems" .) (include "termflow.settingProblems" .) -}}
{{- with regexFindAll "\\S[^\\n]*" $problems -1 -}}
{{- fail (print "\n- " (join "\n- " .)) -}}
{{- end -}}
{{- end -}}

{{- define "termflow.connectionProblems" }}
{{- with .Values }}
{{- if not .image.repository }}
image.repository is empty: build the Dockerfile, push the image and name it here
{{- end }}
{{- if not (or .image.tag .image.digest) }}
image.tag is empty: set it or image.digest
{{- end }}
{{- if not .kafka.brokers }}
kafka.brokers is empty: list your brokers as HOST:PORT
{{- end }}
{{- range .kafka.brokers }}
{{- if not (regexMatch "^[^/, ]+:[0-9]+$" .) }}
kafka.brokers holds {{ quote . }}: write each broker as HOST:PORT, in an item of its own
{{- end }}
{{- end }}
{{- if and (ne .kafka.sasl "none") (not (and .kafka.username .kafka.password)) }}
kafka.sasl is {{ .kafka.sasl }}: set kafka.username and kafka.password too
{{- end }}
{{- if and (eq .kafka.sasl "none") (or .kafka.username .kafka.password) }}
kafka.username or kafka.password is set without a mechanism: set kafka.sasl
{{- end }}
{{- if ne (empty .kafka.cert) (empty .kafka.key) }}
a client certificate needs its key: set both kafka.cert and kafka.key
{{- end }}
{{- if ne (empty .s3.accessKey) (empty .s3.secretKey) }}
half of the S3 key pair is missing: set both s3.accessKey and s3.secretKey
{{- end }}
{{- if not .elasticsearch.urls }}
elasticsearch.urls is empty: list your cluster as https://HOST:PORT
{{- end }}
{{- range append .elasticsearch.urls .s3.endpoint | compact }}
{{- if contains "@" . }}
a URL in elasticsearch.urls or s3.endpoint holds credentials: keep them in a Secret, and refer to that
{{- else if not (regexMatch "^https?://." .) }}
{{ quote . }} in elasticsearch.urls or s3.endpoint is not a URL: start it with https:// or http://
{{- end }}
{{- end }}
{{- if ne (empty .elasticsearch.username) (empty .elasticsearch.password) }}
basic authentication is half set: set both elasticsearch.username and elasticsearch.password
{{- end }}
{{- if and .elasticsearch.apiKey .elasticsearch.password }}
elasticsearch.apiKey and elasticsearch.password are both set: keep one
{{- end }}
{{- if not (regexMatch "^(s3://[^/]|/)" .pipeline.offloadPath) }}
pipeline.offloadPath is {{ quote .pipeline.offloadPath }}: set it to s3://bucket/prefix
{{- end }}
{{- if not (or .pipeline.sources .pipeline.inputTopics .web.allowWrite) }}
the loader has nothing to read: set pipeline.sources to [s3://bucket/prefix], or set pipeline.inputTopics or web.allowWrite
{{- end }}
{{- range .pipeline.sources }}
{{- if not (regexMatch "^(s3://[^/]|/|file:///)" .) }}
pipeline.sources holds {{ quote . }}: write s3://bucket/prefix, or the absolute path of a mounted folder
{{- end }}
{{- end }}
{{- end }}
{{ end }}

{{- define "termflow.workloadProblems" }}
{{- with .Values }}
{{- $partitions := int .pipeline.partitions }}
{{- range $name := list "loader" "tokenizer" "tfidf" "indexer" }}
{{- $service := get $.Values $name }}
{{- $replicas := int $service.replicas }}
{{- if gt $replicas $partitions }}
{{ $name }}.replicas is {{ $replicas }}, and those beyond the {{ $partitions }} partitions would idle: lower it
{{- else if and $service.autoscaling.enabled (or (eq $replicas 0) (gt $replicas (int ($service.autoscaling.maxReplicas | default $partitions)))) }}
{{ $name }}.replicas is {{ $replicas }}, and is the least that autoscaling runs: set it between 1 and {{ $name }}.autoscaling.maxReplicas
{{- end }}
{{- end }}
{{- with dig "limits" "memory" "" (.loader.resources | default dict) | include "termflow.text" }}
{{- $units := dict "" 1 "k" 1e3 "Ki" 1024 "M" 1e6 "Mi" 1048576 "G" 1e9 "Gi" 1073741824 }}
{{- $unit := get $units (regexFind "[A-Za-z]*$" .) }}
{{- if and $unit (lt (mulf (regexFind "^[0-9.]+" .) $unit) 1e9) }}
loader.resources.limits.memory is {{ . }}, too little for the PDF engine: give it at least 1Gi
{{- end }}
{{- end }}
{{- if and .web.enabled (eq (empty .web.token) (not .web.allowAnonymous)) }}
the web page shows every document: set either web.token to {name: SECRET, key: KEY} or web.allowAnonymous to true
{{- end }}
{{- if ne (empty .web.allowWrite) (empty .web.writeToken) }}
pushes need a token of their own: set both web.allowWrite and web.writeToken, or neither
{{- end }}
{{- if and .web.ingress.enabled (not (and .web.enabled .web.ingress.host)) }}
web.ingress is enabled: set web.ingress.host, and keep web.enabled
{{- end }}
{{- if and .scan.enabled (not .pipeline.sources) }}
scan has nothing to list: set pipeline.sources, or disable it
{{- end }}
{{- if and .reset.enabled (ne .reset.confirm .pipeline.prefix) }}
reset deletes the pipeline's topics, offloaded values and indices: to go ahead, set reset.confirm to {{ .pipeline.prefix }}
{{- end }}
{{- if and .reset.enabled .rebuild.enabled }}
reset and rebuild are both enabled: disable one
{{- end }}
{{- end }}
{{ end }}

{{- define "termflow.settingProblems" }}
{{- $flags := .Files.Get "flags.json" | fromJson }}
{{- $owned := merge (include "termflow.ownedSettings" . | fromJson) (include "termflow.ownedFiles" . | fromJson) }}
{{- range $component := list "" "loader" "tokenizer" "tfidf" "indexer" "web" "scan" "gc" "verify" "rebuild" "reset" "test" }}
{{- $command := include "termflow.command" (dict "name" $component) }}
{{- range $name, $value := (get $.Values $component | default $.Values).settings }}
{{- $path := print $component ".settings." $name | trimPrefix "." }}
{{- $flag := get $flags $name }}
{{- if not $flag }}
{{ $path }} is not a setting: use a flag of docs/settings.md without its dashes, such as log-level
{{- else if $flag.secret }}
{{ $path }} is a secret: keep it in a Secret, and set {{ get $owned (print $name "-file") | default (list (print "secretFiles." $name "-file")) | first }} to {name: SECRET, key: KEY}
{{- else if hasKey $owned $name }}
{{ $path }} is set by the chart: remove it, and use {{ get $owned $name | first }}
{{- else if and $component (not (has $command $flag.commands)) }}
{{ $path }} means nothing to {{ $command }}: move it to settings.{{ $name }}
{{- else if and $component $flag.analysis }}
{{ $path }} must be the same for all services: move it to settings.{{ $name }}
{{- else }}
{{- with include "termflow.text" $value }}
{{ include "termflow.valueProblem" (dict "path" $path "flag" $flag "text" .) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $name, $_ := .Values.secretFiles }}
{{- if hasKey $owned $name }}
secretFiles.{{ $name }} is set by the chart: remove it, and use {{ get $owned $name | first }}
{{- else if not (and (hasKey $flags $name) (hasSuffix "-file" $name)) }}
secretFiles.{{ $name }} is not a setting that names a file: use a flag of docs/settings.md that ends in -file
{{- end }}
{{- end }}
{{ end }}

{{- define "termflow.valueProblem" }}
{{- $syntaxes := dict
  "bool" (list "^(true|false)$" "true or false")
  "int" (list "^-?[0-9]+$" "a whole number")
  "number" (list "^-?[0-9.]+(e[-+]?[0-9]+)?$" "a number")
  "duration" (list "^(0|([0-9.]+(ns|us|ms|s|m|h))+|[0-9.]+d)$" "a duration such as 30s, 15m or 7d")
  "size" (list "(?i)^[0-9.]+ ?([kmgt]i?)?b?$" "a size such as 64KB or 256MiB") }}
{{- $syntax := get $syntaxes .flag.type }}
{{- $numeric := has .flag.type (list "int" "number") }}
{{- if and $syntax (not (regexMatch (first $syntax) .text)) }}
{{ .path }} is {{ quote .text }}: give {{ last $syntax }}
{{- else if and $numeric .flag.min (lt (float64 .text) (float64 .flag.min)) }}
{{ .path }} is {{ .text }}: give at least {{ .flag.min }}
{{- else if and $numeric .flag.max (gt (float64 .text) (float64 .flag.max)) }}
{{ .path }} is {{ .text }}: give at most {{ .flag.max }}
{{- else if .flag.choices }}
{{- range splitList "," .text }}
{{- if not (has . $.flag.choices) }}
{{ $.path }} is {{ quote . }}: give one of {{ join ", " $.flag.choices }}
{{- end }}
{{- end }}
{{- end }}
{{ end }}
