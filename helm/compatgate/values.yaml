# These defaults run one replica on the embedded registry and a volume.
# The chart makes no Secrets: each `existingSecret` names one in the release's namespace.

# No image is published. Build deploy/Dockerfile and push it where the cluster can pull it.
image:
  repository: compatgate
  tag: "" # The default is the chart's appVersion.
  digest: "" # A digest overrides the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# More than one replica, or autoscaling, needs both upstream.url and database.existingSecret.
replicaCount: 1
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6 # Each replica opens up to 11 PostgreSQL connections.
  targetCPUUtilizationPercentage: 70
# The budget is created only when there can be several replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

upstream:
  url: "" # If this is empty, the gate uses its embedded registry.
  # Background work uses these read-only credentials: USER:PASSWORD, or an Authorization value.
  auth: {existingSecret: "", key: auth}
  # Background work also sends these headers, such as {target-sr-cluster: lsrc-123, Confluent-Identity-Pool-Id: pool-abc}
  headers: {}
  # Trust this CA, not the system's.
  ca: {existingSecret: "", key: ca.crt}
  # Present the tls.crt and tls.key of this Secret to the registry.
  clientCertificate: {existingSecret: ""}

# The Secret holds a postgresql:// URL. Without it, the ledger is a SQLite file on the volume.
database: {existingSecret: "", key: url}

# Without this Secret, the first start writes an admin token to the volume.
adminToken: {existingSecret: "", key: token}

# People sign in to the console at this OpenID Connect provider. It needs settings.public-url.
oidc:
  issuer: ""
  clientId: compatgate
  clientSecret: {existingSecret: "", key: client-secret}
  grants: [] # Each is GROUP=ROLE:TEAM, such as payments-leads=approver:payments

# Running pods load a changed policy without a restart.
policy:
  # To take the text from a file, pass --set-file policy.text=policy.yaml
  text: |
    version: 1
  # The teams' files that the text includes, by the name under `include`. To take one from a file, pass
  #   --set-file 'policy.includes.teams/payments\.yaml=teams/payments.yaml'
  # Adding or removing a file replaces the pods if any name has a folder.
  includes: {}
  # This overrides `text` and `includes`. It must have the key policy.yaml, and a key for each included file.
  existingConfigMap: ""
  # If those files are in folders, list every key here with its path, such as {key: payments, path: teams/payments.yaml}.
  existingItems: []
# Record every decision and refuse nothing.
observe: false

# Give other options of `compatgate serve` here, without the dashes. A list repeats the option.
#   settings: {workers: 4, retention-days: 365, allow-write: ["POST /dek-registry/*"]}
settings: {}

kafka:
  bootstrap: "" # Publish decisions and approvals to these brokers.
  topic: compatgate.events
  # The key holds librdkafka settings, such as SASL and TLS, as KEY=VALUE lines. The whole Secret is mounted in
  # /etc/compatgate/kafka, so a line can name another key: ssl.ca.location=/etc/compatgate/kafka/ca.crt
  config: {existingSecret: "", key: client.properties}

# Post held and rejected changes to a URL, signed with a secret.
webhook: {existingSecret: "", urlKey: url, secretKey: secret}

# Tell teams in Slack, in Teams or by e-mail. The key holds the file of addresses, which is read again when it changes.
notifications: {existingSecret: "", key: notifications.yaml}

# The monitor checks the records on the topics for which the policy sets `records: {monitor: true}`. It has pods of its
# own, which share the gate's image, policy, security contexts, service account, pod labels and annotations,
# nodeSelector and tolerations.
monitor:
  enabled: false
  replicaCount: 1 # The replicas share the partitions.
  kafka:
    bootstrap: ""
    group: compatgate-monitor
    # This is like kafka.config, and is mounted in the same folder of the monitor's pods.
    config: {existingSecret: "", key: client.properties}
  registry:
    url: "" # If this is empty, the monitor reads schemas through this release's gate.
    context: "" # The registry context of the topics' subjects, if it is not the default one.
    # Read-only credentials: USER:PASSWORD, or a token.
    auth: {existingSecret: "", key: auth}
  # A token with the role reporter. Without it, the console shows no records and no owner is notified.
  token: {existingSecret: "", key: token}
  # For HTTPS to the registry and the gate, trust this CA, and present the certificate and key in this one PEM file.
  ca: {existingSecret: "", key: ca.crt}
  clientCertificate: {existingSecret: "", key: tls-combined.pem}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  extraEnv: []

# Each port serves the tls.crt and tls.key of a Secret. With a clientCA it requires client certificates.
tls:
  registry:
    existingSecret: ""
    clientCA: {existingSecret: "", key: ca.crt}
  admin:
    existingSecret: ""
    clientCA: {existingSecret: "", key: ca.crt}

# The volume holds the embedded registry and the SQLite ledger. It is not used with both an upstream and a database.
persistence:
  enabled: true
  existingClaim: ""
  size: 2Gi
  storageClass: "" # If this is empty, the cluster's default applies.
  accessMode: ReadWriteOnce

service:
  registry: {type: ClusterIP, port: 8081, annotations: {}}
  admin: {type: ClusterIP, port: 9081, annotations: {}}

networkPolicy:
  enabled: false
  # These NetworkPolicy peers may use the registry port. If there are none, anyone may.
  clients: []
  # These peers may use the admin port and the monitor's; include Prometheus. If there are none, the pods of this namespace may.
  admin: []
  # With an upstream, a second policy lets only the gate, and the registry's own nodes, into the registry's pods.
  registry:
    enabled: true # Turn this off for a registry outside the cluster.
    namespace: "" # The default is the release's namespace.
    podLabels: {}
    port: 8081 # This is the port of the pods, not of their Service.
    extraIngress: [] # Add further rules here, such as one for the registry's metrics port.

# serviceMonitor and prometheusRule need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  tlsConfig: {} # This is required when tls.admin is set.
# This holds the alerts, and the recording rules that the dashboard needs. Enable it once for each Prometheus.
prometheusRule:
  enabled: false
  labels: {}
# This creates a ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

probes:
  # /readyz keeps a new pod out of service until it has reached the registry. It then stays in through an
  # outage, and repeats recent answers. With /healthz a pod is in service from the start.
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

serviceAccountName: "" # No token is mounted, because the gate does not call Kubernetes.
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # If this is empty, replicas prefer different nodes.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
