{{- range $port, $suffix := dict "registry" "" "admin" "-admin" }}
{{- $service := get $.Values.service $port }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "compatgate.metadata" (list $ $suffix (dict "app.kubernetes.io/component" $port)) | nindent 2 }}
  {{- with $service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  selector:
    {{- include "compatgate.selector" $ | nindent 4 }}
  ports:
    - name: {{ $port }}
      port: {{ $service.port }}
      targetPort: {{ $port }}
      appProtocol: {{ empty (get $.Values.tls $port).existingSecret | ternary "http" "https" }}
{{- end }}
