# This runs the whole stack on one machine, for a trial: docker compose -f deploy/compose.yaml up --build
# Ports are published on loopback only, and the registry has none, so clients can reach it only through the gate.
name: compatgate

services:
  gate:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      COMPATGATE_UPSTREAM: http://registry:8081
      COMPATGATE_DATABASE: postgresql://compatgate:${POSTGRES_PASSWORD:-compatgate}@postgres:5432/compatgate
      COMPATGATE_KAFKA_BOOTSTRAP: kafka:19092
      COMPATGATE_POLICY: /etc/compatgate/policy.yaml
      # If this is empty, the first start writes a token to /data/admin-token.
      COMPATGATE_ADMIN_TOKEN: ${COMPATGATE_ADMIN_TOKEN:-}
    volumes:
      # Mount the folder, because a mounted file keeps its old content when an editor replaces it.
      - ../examples:/etc/compatgate:ro
      - gate:/data
    ports:
      - 127.0.0.1:8081:8081
      - 127.0.0.1:9081:9081
    networks: [default, stores]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s # The gate finishes its requests for up to 25 s.
    restart: unless-stopped
    depends_on:
      registry: {condition: service_healthy}
      postgres: {condition: service_healthy}

  monitor:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [monitor]
    environment:
      COMPATGATE_KAFKA_BOOTSTRAP: kafka:19092
      # The gate would list a monitor that fetched schemas through it as an observed consumer.
      COMPATGATE_REGISTRY: http://registry:8081
      COMPATGATE_POLICY: /etc/compatgate/policy.yaml
      COMPATGATE_MONITOR_LISTEN: 0.0.0.0:9082
      # The monitor reports to the gate once MONITOR_TOKEN holds a token with the role reporter.
      COMPATGATE_ADMIN_URL: ${MONITOR_TOKEN:+http://gate:9081}
      COMPATGATE_ADMIN_TOKEN: ${MONITOR_TOKEN:-}
    volumes:
      - ../examples:/etc/compatgate:ro
    networks: [default, stores]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s
    restart: unless-stopped
    healthcheck:
      # The image's own check is for the gate's port.
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:9082'); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
    depends_on:
      gate: {condition: service_healthy}
      kafka: {condition: service_healthy}

  kafka:
    image: apache/kafka:3.9.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    ports:
      - 127.0.0.1:9092:9092
    networks: [default, stores]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  registry:
    image: confluentinc/cp-schema-registry:7.9.0
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    networks: [stores]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 5s
      retries: 36
    depends_on:
      kafka: {condition: service_healthy}

  postgres:
    image: postgres:16-alpine
    environment:
      POSTGRES_USER: compatgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-compatgate}
      POSTGRES_DB: compatgate
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [stores]
    healthcheck:
      # Ask over TCP, because a temporary server answers on the Unix socket while PostgreSQL initialises.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, compatgate]
      interval: 5s
      retries: 12

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      # Anyone on this machine may view the dashboards, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/compatgate.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]

networks:
  stores:
    internal: true

volumes:
  gate:
  kafka:
  postgres:
  prometheus:
