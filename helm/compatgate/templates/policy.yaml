{{- if not .Values.policy.existingConfigMap -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "compatgate.metadata" (list . "-policy" dict) | nindent 2 }}
data:
  {{- $data := dict "policy.yaml" .Values.policy.text }}
  {{- range $path, $text := .Values.policy.includes }}
    {{- $_ := set $data (include "compatgate.policyKey" $path) $text }}
  {{- end }}
  {{- toYaml $data | nindent 2 }}
{{- end }}
