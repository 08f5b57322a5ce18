# ci/ has complete examples. A reference to a key of an existing Secret is
# written {name: SECRET, key: KEY}; the chart creates no Secret of its own.

fullnameOverride: ""

# No image is published: build the Dockerfile and push it to your registry.
image:
  repository: ""
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

pipeline:
  # Starts the names of the topics, groups and indices.
  prefix: termflow
  topicTemplate: "{prefix}.{name}"
  groupTemplate: "{prefix}.{name}"
  # Caps each service's replicas. Fixed once the topics exist.
  partitions: 8
  # s3://bucket/prefix for values too large for Kafka. Fixed once the pipeline exists.
  offloadPath: ""
  # What the loader reads: s3://bucket/prefix, or a folder mounted with pod.extraVolumes.
  sources: []
  # Other producers' topics to take documents from, each TOPIC or TOPIC:FORMAT.
  inputTopics: []
  # Needs no upkeep. With rebuild.enabled, another number forces another rebuild.
  epoch: 1
  # Further words to leave out. Changing them starts a rebuild, and stops nothing.
  stopWords: []

kafka:
  brokers: []
  # A ca or cert implies it.
  tls: false
  # none, plain, scram-sha-256 or scram-sha-512.
  sasl: none
  username: ""
  # Secret references.
  password: {}
  ca: {}
  cert: {}
  key: {}

s3:
  # Empty for AWS.
  endpoint: ""
  region: ""
  # Secret references. Leave the keys out to use the service account's role.
  accessKey: {}
  secretKey: {}
  ca: {}

elasticsearch:
  urls: []
  username: ""
  # Secret references.
  password: {}
  apiKey: {}
  ca: {}

# Any other flag of docs/settings.md, without its dashes. Each container gets
# those that it takes. Every service and job has `settings` of its own too.
settings:
  log-format: json

# Flags that name a file, each with a secret reference, such as
#   schema-registry-password-file: {name: registry, key: password}
secretFiles: {}

serviceAccount:
  create: true
  name: ""
  annotations: {}

# For all pods. Every service and job may override these under its own `pod`.
pod:
  annotations: {}
  labels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containerSecurityContext:
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}

# The memory limits allow for four times the default memory-budget. Autoscaling
# needs KEDA, and runs from `replicas` up to maxReplicas or the partition count.
loader:
  replicas: 1
  autoscaling: {enabled: false, lagThreshold: 100}
  settings:
    scan-interval: 15m
  # Compiling the PDF engine takes 440 MB, so a limit under 1 GB is refused.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 2Gi}

tokenizer:
  replicas: 1
  autoscaling: {enabled: false, lagThreshold: 1000}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1536Mi}

tfidf:
  replicas: 1
  # Each change of scale moves partitions, whose state is then read from Kafka again.
  autoscaling: {enabled: false, lagThreshold: 10000}
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
  # Makes tfidf a StatefulSet. The volume is a cache that shortens restarts.
  persistence:
    enabled: false
    size: 10Gi
    storageClass: ""

indexer:
  replicas: 1
  autoscaling: {enabled: false, lagThreshold: 1000}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1536Mi}

web:
  enabled: true
  replicas: 1
  # A secret reference to a token of at least 16 characters; or allow everyone in.
  token: {}
  allowAnonymous: false
  # Lets applications push and delete documents, with the token in this secret reference.
  # The pod then needs to write to pipeline.offloadPath.
  allowWrite: false
  writeToken: {}
  # Logs searches and opened hits to Kafka for 90 days, for `termflow searches`. The indexer joins them.
  searchLog: false
  # Host names besides those of the Service and the Ingress.
  allowedHosts: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1536Mi}
  service:
    type: ClusterIP
    port: 80
    annotations: {}
  ingress:
    enabled: false
    className: ""
    host: ""
    tlsSecret: ""
    annotations: {}

# The loader scans by itself; for a schedule instead, set its scan-interval to 0.
scan:
  enabled: false
  schedule: "*/15 * * * *"
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

gc:
  enabled: true
  schedule: "17 3 * * *"
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

# Reads every source again.
verify:
  enabled: false
  schedule: "43 4 * * 0"
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 4Gi}

# This job rebuilds whenever the analysis settings differ from the pipeline's.
rebuild:
  # Rebuilds even if they do not, as a lost index needs.
  enabled: false
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 4Gi}

# Stops everything, then deletes the topics, groups, offloaded values and indices.
reset:
  enabled: false
  # Must repeat pipeline.prefix.
  confirm: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

# The pod of `helm test`.
test:
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# The lists hold NetworkPolicy peers and egress rules. By default only this namespace gets in.
networkPolicy:
  enabled: false
  webFrom: [{podSelector: {}}]
  metricsFrom: [{podSelector: {}}]
  # Where KEDA runs. It reads the lag of an autoscaled tokenizer, tfidf or indexer from its pods.
  kedaNamespace: keda
  # Empty leaves egress open. Otherwise only these rules and DNS are allowed.
  egress: []

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  rules: {enabled: false, labels: {}}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
