{{/* This refuses values that are valid one by one, but together would lose data or leave access open. */}}
{{- define "compatgate.checks" -}}
{{- $v := .Values -}}
{{- if and (include "compatgate.replicated" .) (not (include "compatgate.stateless" .)) -}}
  {{- fail "replicaCount above 1, or autoscaling, needs both upstream.url and database.existingSecret (PostgreSQL): otherwise each replica has its own schemas or version numbers" -}}
{{- end -}}
{{- if and $v.database.existingSecret (not $v.adminToken.existingSecret) (not (include "compatgate.hasVolume" .)) -}}
  {{- fail "set adminToken.existingSecret: without a volume, the only copy of the first admin token would go with its pod" -}}
{{- end -}}
{{- if and $v.database.existingSecret (not $v.upstream.url) (not $v.persistence.enabled) -}}
  {{- fail "set persistence.enabled or upstream.url: the ledger would outlive the embedded registry's schemas" -}}
{{- end -}}
{{- if $v.autoscaling.enabled -}}
  {{- if gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas) -}}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" -}}
  {{- end -}}
  {{- if not (or (dig "requests" "cpu" "" ($v.resources | default dict)) (dig "limits" "cpu" "" ($v.resources | default dict))) -}}
    {{- fail "autoscaling needs resources.requests.cpu" -}}
  {{- end -}}
{{- end -}}
{{- range $name, $port := $v.tls -}}
  {{- if and $port.clientCA.existingSecret (not $port.existingSecret) -}}
    {{- fail (printf "tls.%s.clientCA needs tls.%s.existingSecret" $name $name) -}}
  {{- end -}}
{{- end -}}
{{- if and (or $v.upstream.ca.existingSecret $v.upstream.clientCertificate.existingSecret) (not (hasPrefix "https://" $v.upstream.url)) -}}
  {{- fail "upstream.ca and upstream.clientCertificate need an upstream.url that starts with https://" -}}
{{- end -}}
{{- if and $v.oidc.issuer (not (and $v.oidc.grants (get $v.settings "public-url"))) -}}
  {{- fail "oidc.issuer needs oidc.grants and settings.public-url" -}}
{{- end -}}
{{- if and (or $v.oidc.grants $v.oidc.clientSecret.existingSecret) (not $v.oidc.issuer) -}}
  {{- fail "oidc.grants and oidc.clientSecret need oidc.issuer" -}}
{{- end -}}
{{- if and $v.kafka.config.existingSecret (not $v.kafka.bootstrap) -}}
  {{- fail "kafka.config needs kafka.bootstrap" -}}
{{- end -}}
{{- if and $v.serviceMonitor.enabled $v.tls.admin.existingSecret (not $v.serviceMonitor.tlsConfig) -}}
  {{- fail "with tls.admin, set serviceMonitor.tlsConfig: Prometheus scrapes a pod by its address, so it needs a CA and a serverName" -}}
{{- end -}}
{{- if and $v.networkPolicy.enabled $v.networkPolicy.registry.enabled $v.upstream.url (not $v.networkPolicy.registry.podLabels) -}}
  {{- fail "set networkPolicy.registry.podLabels to the labels of the registry's pods, or networkPolicy.registry.enabled to false" -}}
{{- end -}}
{{- if $v.monitor.enabled -}}
  {{- if not $v.monitor.kafka.bootstrap -}}
    {{- fail "monitor.enabled needs monitor.kafka.bootstrap" -}}
  {{- end -}}
  {{- $forRegistry := and $v.tls.registry.clientCA.existingSecret (not $v.monitor.registry.url) -}}
  {{- $forAdmin := and $v.tls.admin.clientCA.existingSecret $v.monitor.token.existingSecret -}}
  {{- if and (or $forRegistry $forAdmin) (not $v.monitor.clientCertificate.existingSecret) -}}
    {{- fail "set monitor.clientCertificate.existingSecret: the gate requires a client certificate" -}}
  {{- end -}}
{{- end -}}
{{- if not $v.policy.existingConfigMap -}}
  {{- with (fromYaml $v.policy.text).Error -}}
    {{- fail (printf "policy.text is not a YAML mapping: %s" .) -}}
  {{- end -}}
  {{- $includes := $v.policy.includes | default dict -}}
  {{- $paths := dict "policy.yaml" "policy.text" -}}
  {{- range $path, $text := $includes -}}
    {{- $key := include "compatgate.policyKey" $path -}}
    {{- if not (regexMatch `^\w[\w.-]*(/\w[\w.-]*)*$` $path) -}}
      {{- fail (printf "policy.includes: %q must be a relative path of letters, digits, dots, dashes and underscores" $path) -}}
    {{- end -}}
    {{- if hasKey $paths $key -}}
      {{- fail (printf "policy.includes: %s and %s need the same key in the ConfigMap; rename the file" $path (get $paths $key)) -}}
    {{- end -}}
    {{- $_ := set $paths $key $path -}}
    {{- with (fromYaml $text).Error -}}
      {{- fail (printf "policy.includes: %s is not a YAML mapping: %s" $path .) -}}
    {{- end -}}
  {{- end -}}
  {{- range (fromYaml $v.policy.text).subjects -}}
    {{- if and (kindIs "map" .) .include -}}
      {{- if not (hasKey $includes (clean (toString .include))) -}}
        {{- fail (printf "policy.text includes %v, which is not in policy.includes" .include) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}
