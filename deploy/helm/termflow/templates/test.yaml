{{- $containers := dict "doctor" (list "termflow" "doctor") }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- $component := dict "root" . "name" "test" "containers" $containers "annotations" $hook }}
{{- $pod := include "termflow.pod" $component | fromYaml }}
apiVersion: v1
kind: Pod
metadata: {{- merge (include "termflow.metadata" $component | fromYaml) $pod.metadata | toYaml | nindent 2 }}
spec: {{- toYaml $pod.spec | nindent 2 }}
