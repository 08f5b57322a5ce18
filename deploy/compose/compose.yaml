# A demo for one machine: `docker compose up`, then open http://localhost:8080.
# Nothing has a real password, so every port is on loopback. See docs/deploy.md.
name: termflow

x-s3-keys:
  - &access-key ${S3_ACCESS_KEY:-termflow}
  - &secret-key ${S3_SECRET_KEY:-termflow-demo}

x-health-timing: &health-timing
  interval: 5s
  timeout: 15s
  retries: 6
  start_period: 3m

x-settings: &settings
  TERMFLOW_BROKERS: kafka:19092
  TERMFLOW_PARTITIONS: 4
  TERMFLOW_S3_ENDPOINT: http://seaweedfs:8333
  TERMFLOW_S3_ACCESS_KEY: *access-key
  TERMFLOW_S3_SECRET_KEY: *secret-key
  TERMFLOW_OFFLOAD_PATH: s3://demo-corpus/offloaded/
  # Far below the default of 1MB, so that ordinary pages show offloading.
  TERMFLOW_OFFLOAD_THRESHOLD: ${OFFLOAD_THRESHOLD:-4KB}
  TERMFLOW_ELASTICSEARCH: http://elasticsearch:9200
  TERMFLOW_OPS_LISTEN: ":9090"

x-termflow: &termflow
  build: ../..
  environment: *settings
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  # Anonymous, so that each replica has a cache of its own.
  volumes: [/data]
  healthcheck:
    <<: *health-timing
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/readyz"]
  depends_on: &after-upload
    kafka: {condition: service_healthy}
    upload: {condition: service_completed_successfully}

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health-timing
      interval: 20s # each check starts a JVM
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -s3
      - -ip=seaweedfs
      - -ip.bind=0.0.0.0
      - -master.telemetry=false
      # The image would otherwise reserve a gigabyte for each of 14 volumes.
      - -master.volumePreallocate=false
      - -volume.max=200
    environment:
      AWS_ACCESS_KEY_ID: *access-key
      AWS_SECRET_ACCESS_KEY: *secret-key
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["seaweedfs:/data"]
    healthcheck:
      <<: *health-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.14
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      # A laptop's disk is often fuller than Elasticsearch likes.
      cluster.routing.allocation.disk.threshold_enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      <<: *health-timing
      test: [CMD, curl, -fsS, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  # Mirrors the folder into the bucket. After a change: docker compose run --rm upload
  upload:
    image: rclone/rclone:1.73.3
    entrypoint: [sh, -c]
    command:
      - >-
        rclone mkdir :s3:demo-corpus &&
        rclone sync /folder :s3:demo-corpus/documents --exclude '.*' --exclude '.*/**' --verbose
    environment:
      RCLONE_CONFIG: /dev/null
      RCLONE_S3_PROVIDER: SeaweedFS
      RCLONE_S3_ENDPOINT: http://seaweedfs:8333
      RCLONE_S3_ACCESS_KEY_ID: *access-key
      RCLONE_S3_SECRET_ACCESS_KEY: *secret-key
    volumes:
      - type: bind
        source: ${DOCUMENTS:-../../docs}
        target: /folder
        read_only: true
        # A mistyped folder must fail, not be created and mirrored as empty.
        bind: {create_host_path: false}
    depends_on:
      seaweedfs: {condition: service_healthy}

  # Begins the pipeline with these settings, and rebuilds it when they have changed; the
  # other services follow. After a change: docker compose run --rm rebuild
  rebuild:
    <<: *termflow
    command: [termflow, rebuild, --if-changed]
    restart: "no"
    healthcheck: {disable: true}
    # The defaults are spelt out, since a rebuild keeps what it is not given.
    environment:
      <<: *settings
      TERMFLOW_ANALYZER: ${TERMFLOW_ANALYZER:-standard}
      TERMFLOW_LANGUAGE: ${TERMFLOW_LANGUAGE:-auto}
      TERMFLOW_STOP_WORDS: /stop-words.txt
      TERMFLOW_PHRASES: ${TERMFLOW_PHRASES:-false}
      TERMFLOW_NUMBERS: ${TERMFLOW_NUMBERS:-false}
      TERMFLOW_TF: ${TERMFLOW_TF:-max}
      TERMFLOW_IDF: ${TERMFLOW_IDF:-plain}
      TERMFLOW_NORM: ${TERMFLOW_NORM:-none}
    volumes:
      - /data
      - type: bind
        source: ${TERMFLOW_STOP_WORDS:-./stop-words.txt}
        target: /stop-words.txt
        read_only: true
        bind: {create_host_path: false}
    depends_on: &after-index
      <<: *after-upload
      elasticsearch: {condition: service_healthy}

  loader:
    <<: *termflow
    command: [termflow-loader, --source, "s3://demo-corpus/documents/", --scan-interval, 10s]
    environment:
      <<: *settings
      TERMFLOW_INCLUDE: ${TERMFLOW_INCLUDE:-}
      TERMFLOW_EXCLUDE: ${TERMFLOW_EXCLUDE:-}
      TERMFLOW_TEXT_FIELD: ${TERMFLOW_TEXT_FIELD:-}
      TERMFLOW_ID_FIELD: ${TERMFLOW_ID_FIELD:-}
      TERMFLOW_TITLE_FIELD: ${TERMFLOW_TITLE_FIELD:-}
      TERMFLOW_TIME_FIELD: ${TERMFLOW_TIME_FIELD:-}
      TERMFLOW_METADATA_FIELD: ${TERMFLOW_METADATA_FIELD:-}
      TERMFLOW_ENCODING: ${TERMFLOW_ENCODING:-}
      TERMFLOW_MAX_OBJECT_SIZE: ${TERMFLOW_MAX_OBJECT_SIZE:-}
      TERMFLOW_MAX_EXPANDED_SIZE: ${TERMFLOW_MAX_EXPANDED_SIZE:-}
      TERMFLOW_MAX_NESTING: ${TERMFLOW_MAX_NESTING:-}
      TERMFLOW_MAX_EXTRACT_TIME: ${TERMFLOW_MAX_EXTRACT_TIME:-}

  tokenizer:
    <<: *termflow
    command: [termflow-tokenizer]
    depends_on: &after-rebuild
      <<: *after-upload
      rebuild: {condition: service_completed_successfully}

  tfidf:
    <<: *termflow
    command: [termflow-tfidf]
    environment:
      <<: *settings
      TERMFLOW_TOP: ${TERMFLOW_TOP:-}
      TERMFLOW_TOLERANCE: ${TERMFLOW_TOLERANCE:-}
      TERMFLOW_EXPORT: ${TERMFLOW_EXPORT:-}
    depends_on: *after-rebuild

  indexer:
    <<: *termflow
    command: [termflow-indexer]
    depends_on: *after-index

  web:
    <<: *termflow
    command: [termflow, serve, --listen, ":8080", --allow-anonymous]
    environment:
      <<: *settings
      TERMFLOW_SEARCH_LOG: ${TERMFLOW_SEARCH_LOG:-}
      # A token turns pushes on.
      TERMFLOW_WRITE_TOKEN: ${TERMFLOW_WRITE_TOKEN:-}
      TERMFLOW_ALLOW_WRITE: ${TERMFLOW_WRITE_TOKEN:+true}
    ports: ["127.0.0.1:${WEB_PORT:-8080}:8080"]
    depends_on: *after-index

  kibana:
    profiles: [kibana]
    image: docker.elastic.co/kibana/kibana:8.19.14
    restart: unless-stopped
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      TELEMETRY_OPTIN: "false"
    ports: ["127.0.0.1:5601:5601"]
    healthcheck:
      <<: *health-timing
      test: [CMD, curl, -fsS, -o, /dev/null, "http://127.0.0.1:5601/api/status"]
    depends_on:
      elasticsearch: {condition: service_healthy}

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../helm/termflow/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/termflow.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/termflow.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/termflow.yml:ro
      - ../helm/termflow/monitoring/dashboard.json:/etc/grafana/dashboards/termflow.json:ro
    healthcheck:
      <<: *health-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    depends_on:
      prometheus: {condition: service_healthy}

volumes:
  kafka:
  seaweedfs:
  elasticsearch:
  prometheus:
