{{/* The name is cut short enough to leave room for the longest suffix, "-dashboard". */}}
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

{{/* The arguments are the root context, a suffix for the name, and further labels. */}}
{{- define "compatgate.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "compatgate.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge (include "compatgate.labels" $root | fromYaml) (index . 2) | toYaml | nindent 2 }}
{{- end -}}

{{/* This is "true" if the pods store nothing themselves, and empty otherwise. */}}
{{- define "compatgate.stateless" -}}
{{- if and .Values.upstream.url .Values.database.existingSecret }}true{{ end -}}
{{- end -}}

{{- define "compatgate.replicated" -}}
{{- if or .Values.autoscaling.enabled (gt (int .Values.replicaCount) 1) }}true{{ end -}}
{{- end -}}

{{- define "compatgate.hasVolume" -}}
{{- if and .Values.persistence.enabled (not (include "compatgate.stateless" .)) }}true{{ end -}}
{{- end -}}

{{/* This maps each folder under /etc/compatgate to the Secret mounted there and the options that name its keys. */}}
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
{{- with .Values.notifications.existingSecret }}
notifications: {secret: {{ quote . }}, options: {notifications: {{ quote $.Values.notifications.key }} }}
{{- end }}
{{- with .Values.kafka.config.existingSecret }}
kafka: {secret: {{ quote . }}, whole: true, options: {kafka-config: {{ quote $.Values.kafka.config.key }} }}
{{- end }}
{{- end -}}

{{/* The arguments are a variable's name, a Secret's name and a key. */}}
{{- define "compatgate.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end -}}

{{/*
The arguments are the root context and a path. The kubelet has no client certificate, so if the admin port requires
one, the probe only opens a connection.
*/}}
{{- define "compatgate.probe" -}}
{{- $tls := (index . 0).Values.tls.admin -}}
{{- if $tls.clientCA.existingSecret -}}
tcpSocket: {port: admin}
{{- else -}}
httpGet: {path: {{ index . 1 }}, port: admin, scheme: {{ empty $tls.existingSecret | ternary "HTTP" "HTTPS" }}}
{{- end }}
timeoutSeconds: 3
{{- end -}}

{{/* The ConfigMap's key for an included file. A key cannot hold a slash. */}}
{{- define "compatgate.policyKey" -}}
{{- replace "/" "__" . -}}
{{- end -}}

{{/* The source of the policy's volume. It lists the files only if it must, because a change to that list replaces the pods. */}}
{{- define "compatgate.policySource" -}}
{{- $policy := .policy -}}
name: {{ $policy.existingConfigMap | default (print .name "-policy") | quote }}
{{- if $policy.existingConfigMap }}
{{- with $policy.existingItems }}
items: {{ toJson . }}
{{- end }}
{{- else if keys ($policy.includes | default dict) | join "" | contains "/" }}
items:
  - {key: policy.yaml, path: policy.yaml}
  {{- range $path, $_ := $policy.includes }}
  - {key: {{ include "compatgate.policyKey" $path | quote }}, path: {{ quote $path }}}
  {{- end }}
{{- end }}
{{- end -}}

{{- define "compatgate.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
image: {{ printf "%s@%s" .repository .digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" .repository (.tag | default $.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ .pullPolicy }}
{{- end -}}
{{- end -}}

{{/* The arguments are the root context and the name of one of the gate's ports. */}}
{{- define "compatgate.url" -}}
{{- $root := index . 0 -}}
{{- $port := index . 1 -}}
{{- $scheme := empty (get $root.Values.tls $port).existingSecret | ternary "http" "https" -}}
{{ $scheme }}://{{ include "compatgate.name" $root }}{{ eq $port "admin" | ternary "-admin" "" }}.{{ $root.Release.Namespace }}.svc:{{ (get $root.Values.service $port).port }}
{{- end -}}

{{/* The monitor has another name than the gate, so that nothing which selects the gate's pods selects its pods. */}}
{{- define "compatgate.monitorSelector" -}}
app.kubernetes.io/name: compatgate-monitor
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The arguments are the root context and further labels. */}}
{{- define "compatgate.monitorMetadata" -}}
{{- $root := index . 0 -}}
name: {{ include "compatgate.name" $root }}-monitor
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge (include "compatgate.monitorSelector" $root | fromYaml) (include "compatgate.labels" $root | fromYaml) (index . 1) | toYaml | nindent 2 }}
{{- end -}}
