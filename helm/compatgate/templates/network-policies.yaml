{{- if .Values.networkPolicy.enabled -}}
{{- $admins := .Values.networkPolicy.admin | default (list (dict "podSelector" dict)) -}}
{{- $monitor := dict "podSelector" (dict "matchLabels" (include "compatgate.monitorSelector" . | fromYaml)) -}}
{{- $monitors := .Values.monitor.enabled | ternary (list $monitor) list -}}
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
        {{- concat . $monitors | toYaml | nindent 8 }}
      {{- end }}
    - ports: [{port: 9081, protocol: TCP}]
      from:
        {{- concat $admins $monitors | toYaml | nindent 8 }}
{{- if .Values.monitor.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "compatgate.monitorMetadata" (list . dict) | nindent 2 }}
spec:
  {{- toYaml $monitor | nindent 2 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9082, protocol: TCP}]
      from:
        {{- toYaml $admins | nindent 8 }}
{{- end }}
{{- $registry := .Values.networkPolicy.registry }}
{{- if and .Values.upstream.url $registry.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  # The name includes the gate's namespace, because releases of the same name in several namespaces may all
  # create a policy in the registry's namespace.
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
        # Both selectors are in one peer, so that only the gate's pods in the gate's namespace match.
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
          podSelector:
            matchLabels:
              {{- include "compatgate.selector" . | nindent 14 }}
        {{- if and .Values.monitor.enabled .Values.monitor.registry.url }}
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
          {{- toYaml $monitor | nindent 10 }}
        {{- end }}
    # The registry's followers forward writes to their leader, possibly on another port.
    - from:
        - podSelector:
            matchLabels:
              {{- toYaml $registry.podLabels | nindent 14 }}
    {{- with $registry.extraIngress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
