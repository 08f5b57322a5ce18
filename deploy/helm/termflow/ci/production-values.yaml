# TLS and authentication everywhere, autoscaling, schedules and monitoring.
image:
  repository: registry.example.com/termflow
  tag: v0.1.0
  pullSecrets: [registry]

pipeline:
  prefix: handbook
  partitions: 4
  sources: [s3://example-corpus/documents/]
  offloadPath: s3://example-corpus/offloaded/
  stopWords: [confidential, draft]

kafka:
  brokers: ["kafka.example.com:9093"]
  sasl: scram-sha-512
  username: termflow
  password: {name: kafka, key: password}
  ca: {name: internal-ca, key: ca.crt}

s3:
  endpoint: https://s3.example.com
  accessKey: {name: s3, key: access-key}
  secretKey: {name: s3, key: secret-key}
  ca: {name: internal-ca, key: ca.crt}

elasticsearch:
  urls: ["https://search.example.com:9200"]
  username: termflow
  password: {name: elasticsearch, key: password}
  ca: {name: internal-ca, key: ca.crt}

settings:
  idf: smooth
  top: 20
  export: documents
  offload-threshold: 256KB

pod:
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {app.kubernetes.io/name: termflow}
      matchLabelKeys: [app.kubernetes.io/component]

loader:
  autoscaling: {enabled: true}
  settings:
    scan-interval: 0
    exclude: ["*.tmp", "drafts/**"]

tokenizer:
  autoscaling: {enabled: true}

tfidf:
  replicas: 2
  autoscaling: {enabled: true}
  persistence: {enabled: true, size: 20Gi}

indexer:
  autoscaling: {enabled: true, maxReplicas: 2}

web:
  replicas: 2
  token: {name: web, key: token}
  allowWrite: true
  writeToken: {name: web, key: write-token}
  searchLog: true
  ingress:
    enabled: true
    className: traefik
    host: keywords.example.com
    tlsSecret: keywords-tls

scan: {enabled: true, schedule: "*/10 * * * *"}
verify: {enabled: true, timeZone: Etc/UTC}

networkPolicy:
  enabled: true
  webFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports: [{port: 443}, {port: 9093}, {port: 9200}]

monitoring:
  serviceMonitor: {enabled: true}
  rules: {enabled: true}
  dashboard: {enabled: true}
