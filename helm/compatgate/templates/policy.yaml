{{- if not .Values.policy.existingConfigMap -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "compatgate.metadata" (list . "-policy" dict) | nindent 2 }}
data:
  {{- dict "policy.yaml" .Values.policy.text | toYaml | nindent 2 }}
{{- end }}
