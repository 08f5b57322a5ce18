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
