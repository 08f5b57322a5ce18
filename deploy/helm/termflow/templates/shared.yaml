{{- $fullname := include "termflow.fullname" . }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "termflow.metadata" (dict "root" . "objectName" (include "termflow.serviceAccount" .) "annotations" .Values.serviceAccount.annotations) | nindent 2 }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "termflow.metadata" (dict "root" . "objectName" (print $fullname "-stop-words")) | nindent 2 }}
data:
  stop-words.txt: {{ include "termflow.stopWords" . | toJson }}
---
# What the tokenizer and tfidf begin a new pipeline with. A change restarts neither.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "termflow.metadata" (dict "root" . "name" "analysis") | nindent 2 }}
data:
  {{- range $flag, $text := (include "termflow.configuration" (dict "root" . "name" "tokenizer") | fromJson).analysis }}
  {{ include "termflow.variable" $flag }}: {{ quote $text }}
  {{- end }}
---
# Every pod that has an ops port, ready or not.
apiVersion: v1
kind: Service
metadata: {{- include "termflow.metadata" (dict "root" . "name" "ops") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "termflow.selector" (dict "root" .) | nindent 4 }}
  ports:
    - {name: ops, port: 9090, targetPort: ops}
