{{- if and .Values.podDisruptionBudget.enabled (include "compatgate.replicated" .) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "compatgate.metadata" (list . "" dict) | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  # No pod is ready while the registry is down, and that must not stop nodes from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "compatgate.selector" . | nindent 6 }}
{{- end }}
