{{/* Short enough for the longest suffix, "-dashboard". */}}
{{- define "compatgate.name" -}}
{{- $name := contains "compatgate" .Release.Name | ternary .Release.Name (printf "%s-compatgate" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "compatgate.selector" -}}
app.kubernetes.io/name: compatgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "compatgate.labels" -}}
{{ include "compatgate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes the root, a suffix for the name, and more labels. */}}
{{- define "compatgate.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "compatgate.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge (include "compatgate.labels" $root | fromYaml) (index . 2) | toYaml | nindent 2 }}
{{- end -}}

{{/* Not empty when a pod keeps nothing of its own. */}}
{{- define "compatgate.stateless" -}}
{{- if and .Values.upstream.url .Values.database.existingSecret }}true{{ end -}}
{{- end -}}

{{- define "compatgate.replicated" -}}
{{- if or .Values.autoscaling.enabled (gt (int .Values.replicaCount) 1) }}true{{ end -}}
{{- end -}}

{{- define "compatgate.hasVolume" -}}
{{- if and .Values.persistence.enabled (not (include "compatgate.stateless" .)) }}true{{ end -}}
{{- end -}}

{{/* The Secrets that are mounted, by their folder under /etc/compatgate, and the options that name their keys. */}}
{{- define "compatgate.secretFiles" -}}
{{- range $prefix, $port := dict "tls" .Values.tls.registry "admin-tls" .Values.tls.admin }}
{{- with $port.existingSecret }}
{{ $prefix }}: {secret: {{ quote . }}, options: { {{ $prefix }}-cert: tls.crt, {{ $prefix }}-key: tls.key }}
{{- end }}
{{- with $port.clientCA.existingSecret }}
{{ $prefix }}-client-ca: {secret: {{ quote . }}, options: { {{ $prefix }}-client-ca: {{ quote $port.clientCA.key }} }}
{{- end }}
{{- end }}
{{- with .Values.upstream.ca.existingSecret }}
upstream-ca: {secret: {{ quote . }}, options: {upstream-ca: {{ quote $.Values.upstream.ca.key }} }}
{{- end }}
{{- with .Values.upstream.clientCertificate.existingSecret }}
upstream-tls: {secret: {{ quote . }}, options: {upstream-cert: tls.crt, upstream-key: tls.key}}
{{- end }}
{{- with .Values.kafka.config.existingSecret }}
kafka: {secret: {{ quote . }}, whole: true, options: {kafka-config: {{ quote $.Values.kafka.config.key }} }}
{{- end }}
{{- end -}}

{{/* Takes a variable's name, a Secret's name and a key. */}}
{{- define "compatgate.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end -}}

{{/* Takes the root and a path. The kubelet has no client certificate, so with one required it can only connect. */}}
{{- define "compatgate.probe" -}}
{{- $tls := (index . 0).Values.tls.admin -}}
{{- if $tls.clientCA.existingSecret -}}
tcpSocket: {port: admin}
{{- else -}}
httpGet: {path: {{ index . 1 }}, port: admin, scheme: {{ empty $tls.existingSecret | ternary "HTTP" "HTTPS" }}}
{{- end }}
timeoutSeconds: 3
{{- end -}}
