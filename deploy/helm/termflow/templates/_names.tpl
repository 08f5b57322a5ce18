{{/*
Templates that concern one component take (dict "root" $ "name" NAME), where
NAME is the component's key in the values.
*/}}

{{/* At most 44 characters, so that the name of every job fits. */}}
{{- define "termflow.fullname" -}}
{{- $name := contains "termflow" .Release.Name | ternary .Release.Name (print .Release.Name "-termflow") -}}
{{- .Values.fullnameOverride | default $name | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "termflow.name" -}}
{{ include "termflow.fullname" .root }}-{{ .name }}
{{- end -}}

{{- define "termflow.selector" -}}
app.kubernetes.io/name: termflow
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{- define "termflow.labels" -}}
{{ include "termflow.selector" . }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
helm.sh/chart: {{ print "termflow-" .root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Also takes "objectName", "labels" and "annotations". */}}
{{- define "termflow.metadata" -}}
name: {{ .objectName | default (include "termflow.name" .) }}
namespace: {{ .root.Release.Namespace | quote }}
labels: {{- merge (include "termflow.labels" . | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "termflow.serviceAccount" -}}
{{- $account := .Values.serviceAccount -}}
{{- $account.name | default ($account.create | ternary (include "termflow.fullname" .) "default") -}}
{{- end -}}

{{/* The components that run all the time, separated by spaces. */}}
{{- define "termflow.services" -}}
loader tokenizer tfidf indexer{{ if .Values.web.enabled }} web{{ end }}
{{- end -}}

{{- define "termflow.workloadKind" -}}
{{- dig "persistence" "enabled" false (get .root.Values .name) | ternary "StatefulSet" "Deployment" -}}
{{- end -}}

{{/* A component's command, as flags.json names it. */}}
{{- define "termflow.command" -}}
{{- if has .name (list "loader" "tokenizer" "tfidf" "indexer") -}}
termflow-{{ .name }}
{{- else -}}
{{- get (dict "web" "serve" "test" "doctor") .name | default .name -}}
{{- end -}}
{{- end -}}

{{/* The groups and topics whose lag is the loader's work in hand, as a YAML list. */}}
{{- define "termflow.loaderInputs" -}}
{{- $pipeline := .Values.pipeline -}}
{{- $groups := replace "{prefix}" $pipeline.prefix $pipeline.groupTemplate -}}
{{- $topics := replace "{prefix}" $pipeline.prefix $pipeline.topicTemplate -}}
{{- range list "sources" "inbox" }}
- group: {{ replace "{name}" "loader" $groups | quote }}
  topic: {{ replace "{name}" . $topics | quote }}
{{- end }}
{{- range $pipeline.inputTopics }}
{{- $topic := splitList ":" . | first }}
- group: {{ replace "{name}" (print "input-" $topic) $groups | quote }}
  topic: {{ quote $topic }}
{{- end }}
{{- end -}}
