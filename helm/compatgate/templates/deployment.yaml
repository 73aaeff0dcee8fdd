{{- include "compatgate.checks" . -}}
{{- $name := include "compatgate.name" . -}}
{{- $files := include "compatgate.secretFiles" . | fromYaml -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "compatgate.metadata" (list . "" dict) | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    {{- if include "compatgate.stateless" . }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "compatgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "compatgate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service named compatgate-something would set COMPATGATE_* variables, which the gate reads as settings.
      enableServiceLinks: false
      # This covers the preStop pause, 25 s to finish requests, and time to close the ledger.
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds 25 10 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "serviceAccountName" "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (include "compatgate.replicated" .) (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "compatgate.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: gate
          {{- include "compatgate.image" . | nindent 10 }}
          args:
            - serve
            - --listen=0.0.0.0:8081
            - --admin-listen=0.0.0.0:9081
            - --policy=/etc/compatgate/policy/policy.yaml
            {{- if .Values.observe }}
            - --observe
            {{- end }}
            {{- with .Values.upstream.url }}
            - {{ printf "--upstream=%s" . | quote }}
            {{- end }}
            {{- with .Values.oidc.issuer }}
            - {{ printf "--oidc-issuer=%s" . | quote }}
            - {{ printf "--oidc-client-id=%s" $.Values.oidc.clientId | quote }}
            {{- range $.Values.oidc.grants }}
            - {{ printf "--oidc-grant=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- with .Values.kafka.bootstrap }}
            - {{ printf "--kafka-bootstrap=%s" . | quote }}
            - {{ printf "--kafka-topic=%s" $.Values.kafka.topic | quote }}
            {{- end }}
            {{- range $folder, $file := $files }}
            {{- range $option, $key := $file.options }}
            - {{ printf "--%s=/etc/compatgate/%s/%s" $option $folder $key | quote }}
            {{- end }}
            {{- end }}
            {{- range $option, $given := .Values.settings }}
            {{- range $value := kindIs "slice" $given | ternary $given (list $given) }}
            {{- if kindIs "bool" $value }}
            {{- if $value }}
            - --{{ $option }}
            {{- end }}
            {{- else }}
            {{- /* Without toJson, Helm would print 2000000 as 2e+06. */}}
            - {{ printf "--%s=%s" $option (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
          env:
            # This is a variable, so that a command run with `kubectl exec` finds the token too.
            - {name: COMPATGATE_DATA_DIR, value: /data}
            {{- range $variable, $from := dict "DATABASE" .Values.database "ADMIN_TOKEN" .Values.adminToken "UPSTREAM_AUTH" .Values.upstream.auth "OIDC_CLIENT_SECRET" .Values.oidc.clientSecret }}
            {{- with $from.existingSecret }}
            {{- include "compatgate.secretEnv" (list (print "COMPATGATE_" $variable) . $from.key) | nindent 12 }}
            {{- end }}
            {{- end }}
            {{- with .Values.upstream.headers }}
            - name: COMPATGATE_REGISTRY_HEADERS
              value: |
                {{- range $header, $value := . }}
                {{ $header }}: {{ $value }}
                {{- end }}
            {{- end }}
            {{- with .Values.webhook.existingSecret }}
            {{- include "compatgate.secretEnv" (list "COMPATGATE_WEBHOOK_URL" . $.Values.webhook.urlKey) | nindent 12 }}
            {{- include "compatgate.secretEnv" (list "COMPATGATE_WEBHOOK_SECRET" . $.Values.webhook.secretKey) | nindent 12 }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: registry, containerPort: 8081}
            - {name: admin, containerPort: 9081}
          startupProbe:
            {{- include "compatgate.probe" (list . "/healthz") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: {{ div (add1 .Values.probes.startupSeconds) 2 }}
          livenessProbe:
            {{- include "compatgate.probe" (list . "/healthz") | nindent 12 }}
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            {{- include "compatgate.probe" (list . .Values.probes.readinessPath) | nindent 12 }}
            periodSeconds: 5
            failureThreshold: 3
          {{- with .Values.preStopSeconds }}
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ quote . }}]
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            # Do not use subPath, because such a mount never sees a change to the ConfigMap.
            - {name: policy, mountPath: /etc/compatgate/policy, readOnly: true}
            {{- range $folder, $_ := $files }}
            - {name: {{ $folder }}, mountPath: /etc/compatgate/{{ $folder }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: data
          {{- if include "compatgate.hasVolume" . }}
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default $name | quote }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        # This holds the embedded registry's socket and SQLite's temporary files.
        - name: tmp
          emptyDir: {}
        - name: policy
          configMap:
            {{- include "compatgate.policySource" (dict "name" $name "policy" .Values.policy) | nindent 12 }}
        {{- range $folder, $file := $files }}
        - name: {{ $folder }}
          secret:
            secretName: {{ quote $file.secret }}
            {{- if not $file.whole }}
            {{- /* Mount only these keys, because a CA's Secret may hold its private key too. */}}
            items:
              {{- range $file.options }}
              - {key: {{ quote . }}, path: {{ quote . }}}
              {{- end }}
            {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
