# As they stand, these values run one replica on the embedded registry and a volume.
# The chart makes no Secrets: each `existingSecret` names one in the release's namespace.

# No image is published. Build deploy/Dockerfile and push it where the cluster can pull it.
image:
  repository: compatgate
  tag: "" # the chart's appVersion
  digest: "" # wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# More than one, or autoscaling, needs both upstream.url and database.existingSecret.
replicaCount: 1
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6 # each opens up to 16 PostgreSQL connections
  targetCPUUtilizationPercentage: 70
# Made only when there can be several replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

upstream:
  url: "" # without it, the embedded registry
  # Read-only credentials for background work: USER:PASSWORD, or an Authorization value.
  auth: {existingSecret: "", key: auth}
  # Trust this CA, not the system's.
  ca: {existingSecret: "", key: ca.crt}
  # Present the tls.crt and tls.key of this Secret.
  clientCertificate: {existingSecret: ""}

# A postgresql:// URL. Without it, the ledger is a SQLite file on the volume.
database: {existingSecret: "", key: url}

# Without it, the first start writes a token to the volume.
adminToken: {existingSecret: "", key: token}

# Running pods take up a change without a restart.
policy:
  # Or: --set-file policy.text=policy.yaml
  text: |
    version: 1
  existingConfigMap: "" # with the key policy.yaml; wins over `text`
# Record every decision and refuse nothing.
observe: false

# Other options of `compatgate serve`, without the dashes. A list repeats the option.
#   settings: {workers: 4, retention-days: 365, allow-write: ["POST /dek-registry/*"]}
settings: {}

kafka:
  bootstrap: "" # publish decisions and approvals to these brokers
  topic: compatgate.events
  # librdkafka settings, such as SASL and TLS, as KEY=VALUE lines. The whole Secret is mounted in
  # /etc/compatgate/kafka, so a line can name another key: ssl.ca.location=/etc/compatgate/kafka/ca.crt
  config: {existingSecret: "", key: client.properties}

# Post held and rejected changes to a URL, signed with a secret.
webhook: {existingSecret: "", urlKey: url, secretKey: secret}

# Each port serves the tls.crt and tls.key of a Secret. With a clientCA it requires client certificates.
tls:
  registry:
    existingSecret: ""
    clientCA: {existingSecret: "", key: ca.crt}
  admin:
    existingSecret: ""
    clientCA: {existingSecret: "", key: ca.crt}

# For the embedded registry and the SQLite ledger. Unused when there is both an upstream and a database.
persistence:
  enabled: true
  existingClaim: ""
  size: 2Gi
  storageClass: "" # the cluster's default
  accessMode: ReadWriteOnce

service:
  registry: {type: ClusterIP, port: 8081, annotations: {}}
  admin: {type: ClusterIP, port: 9081, annotations: {}}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may use the registry port. Empty: anyone.
  clients: []
  # Peers that may use the admin port, Prometheus among them. Empty: the pods of this namespace.
  admin: []
  # With an upstream, a second policy lets only the gate, and the registry's own nodes, into the registry's pods.
  registry:
    enabled: true # turn it off for a registry outside the cluster
    namespace: "" # the release's
    podLabels: {}
    port: 8081 # of the pods, not of their Service
    extraIngress: [] # more rules, such as one for its metrics port

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  tlsConfig: {} # needed with tls.admin
prometheusRule: # the alerts, and the recording rules that the dashboard needs; once for each Prometheus
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

probes:
  # /readyz takes a pod out of service while it cannot reach the registry. With /healthz it stays in,
  # and clients get cached schemas and 503s instead of refused connections.
  readinessPath: /readyz
  startupSeconds: 120
# The gate closes its listener on SIGTERM, so a pod first waits for Services to stop sending to it.
preStopSeconds: 10

resources:
  requests: {cpu: 250m, memory: 384Mi}
  limits: {memory: 1Gi}

# These meet the `restricted` Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

serviceAccountName: "" # no token is mounted: the gate does not call Kubernetes
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # empty: replicas prefer different nodes
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
