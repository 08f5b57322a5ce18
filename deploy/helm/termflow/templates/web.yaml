{{- $component := dict "root" . "name" "web" }}
{{- with .Values.web }}
{{- if .enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "termflow.metadata" (dict "root" $ "name" "web" "annotations" .service.annotations) | nindent 2 }}
spec:
  type: {{ .service.type }}
  selector: {{- include "termflow.selector" $component | nindent 4 }}
  ports:
    - {name: http, port: {{ .service.port }}, targetPort: http}
{{- end }}
{{- if .ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "termflow.metadata" (dict "root" $ "name" "web" "annotations" .ingress.annotations) | nindent 2 }}
spec:
  {{- with .ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote .ingress.host }}]
      secretName: {{ quote .ingress.tlsSecret }}
  {{- end }}
  rules:
    - host: {{ quote .ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "termflow.name" $component }}
                port: {name: http}
{{- end }}
{{- end }}
