{{- $containers := dict "doctor" (list "termflow" "doctor") }}
{{- range $name := list "tokenizer" "tfidf" "indexer" }}
{{- if (get $.Values $name).autoscaling.enabled }}
{{- $script := `epoch=$(termflow status --format csv | grep '^epoch,' | tr -cd 0-9)
[ "$epoch" = %d ] || { echo "KEDA watches epoch %[1]d: set pipeline.epoch to ${epoch:-what termflow status shows}"; exit 1; }` }}
{{- $_ := set $containers "epoch" (list "sh" "-c" (printf $script (int $.Values.pipeline.epoch))) }}
{{- end }}
{{- end }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- $component := dict "root" . "name" "test" "containers" $containers "annotations" $hook }}
{{- $pod := include "termflow.pod" $component | fromYaml }}
apiVersion: v1
kind: Pod
metadata: {{- merge (include "termflow.metadata" $component | fromYaml) $pod.metadata | toYaml | nindent 2 }}
spec: {{- toYaml $pod.spec | nindent 2 }}
