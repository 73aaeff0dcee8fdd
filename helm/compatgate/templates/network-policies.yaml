{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "compatgate.metadata" (list . "" dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "compatgate.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8081, protocol: TCP}]
      {{- with .Values.networkPolicy.clients }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{port: 9081, protocol: TCP}]
      from:
        {{- .Values.networkPolicy.admin | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
{{- $registry := .Values.networkPolicy.registry }}
{{- if and .Values.upstream.url $registry.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  # With our namespace in it, since releases of one name in several namespaces may guard pods in the same one.
  name: {{ include "compatgate.name" . }}-{{ .Release.Namespace }}-registry
  namespace: {{ $registry.namespace | default .Release.Namespace | quote }}
  labels:
    {{- include "compatgate.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- toYaml $registry.podLabels | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $registry.port }}, protocol: TCP}]
      from:
        # One peer with both selectors: these pods in this namespace.
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
          podSelector:
            matchLabels:
              {{- include "compatgate.selector" . | nindent 14 }}
    # Followers forward writes to their leader, perhaps on a listener of its own.
    - from:
        - podSelector:
            matchLabels:
              {{- toYaml $registry.podLabels | nindent 14 }}
    {{- with $registry.extraIngress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
