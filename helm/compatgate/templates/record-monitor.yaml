{{- if .Values.monitor.enabled -}}
{{- $name := include "compatgate.name" . -}}
{{- $monitor := .Values.monitor -}}
{{- $files := dict "ca" $monitor.ca "cert" $monitor.clientCertificate "kafka" $monitor.kafka.config "token" $monitor.token -}}
{{- $options := dict "ca" "ca" "cert" "cert" "kafka" "kafka-config" "token" "token-file" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "compatgate.monitorMetadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ $monitor.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "compatgate.monitorSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "compatgate.monitorSelector" . | fromYaml) (include "compatgate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # This covers the 25 s in which a monitor ends its transaction and leaves its group.
      terminationGracePeriodSeconds: 35
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "serviceAccountName" "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: monitor
          {{- include "compatgate.image" . | nindent 10 }}
          args:
            - monitor
            - --listen=0.0.0.0:9082
            - --policy=/etc/compatgate/policy/policy.yaml
            - {{ printf "--kafka-bootstrap=%s" $monitor.kafka.bootstrap | quote }}
            - {{ printf "--group=%s" $monitor.kafka.group | quote }}
            - {{ printf "--registry=%s" ($monitor.registry.url | default (include "compatgate.url" (list . "registry"))) | quote }}
            {{- with $monitor.registry.context }}
            - {{ printf "--context=%s" . | quote }}
            {{- end }}
            {{- if $monitor.token.existingSecret }}
            - {{ printf "--admin-url=%s" (include "compatgate.url" (list . "admin")) | quote }}
            {{- end }}
            {{- range $folder, $file := $files }}
            {{- if $file.existingSecret }}
            - {{ printf "--%s=/etc/compatgate/%s/%s" (get $options $folder) $folder $file.key | quote }}
            {{- end }}
            {{- end }}
          {{- if or $monitor.registry.auth.existingSecret $monitor.extraEnv }}
          env:
            {{- with $monitor.registry.auth.existingSecret }}
            {{- include "compatgate.secretEnv" (list "COMPATGATE_REGISTRY_AUTH" . $monitor.registry.auth.key) | nindent 12 }}
            {{- end }}
            {{- with $monitor.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9082}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 3
            periodSeconds: 2
            failureThreshold: {{ div (add1 .Values.probes.startupSeconds) 2 }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 3
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 3
            periodSeconds: 5
            failureThreshold: 3
          resources:
            {{- toYaml $monitor.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: policy, mountPath: /etc/compatgate/policy, readOnly: true}
            {{- range $folder, $file := $files }}
            {{- if $file.existingSecret }}
            - {name: {{ $folder }}, mountPath: /etc/compatgate/{{ $folder }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        # The image declares this volume, although a monitor writes nothing there.
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: policy
          configMap:
            {{- include "compatgate.policySource" (dict "name" $name "policy" .Values.policy) | nindent 12 }}
        {{- range $folder, $file := $files }}
        {{- if $file.existingSecret }}
        - name: {{ $folder }}
          secret:
            secretName: {{ quote $file.existingSecret }}
            {{- if ne $folder "kafka" }}
            items:
              - {key: {{ quote $file.key }}, path: {{ quote $file.key }}}
            {{- end }}
        {{- end }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "compatgate.monitorMetadata" (list . dict) | nindent 2 }}
spec:
  selector:
    {{- include "compatgate.monitorSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9082, targetPort: metrics, appProtocol: http}
{{- end }}
