# EKS with a role for the service account, Amazon OpenSearch Service, Kafka with
# mutual TLS, and documents that also arrive on another producer's topic.
image: {repository: registry.example.com/termflow, tag: v0.1.0}

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/termflow

pipeline:
  topicTemplate: "search.{prefix}.{name}"
  groupTemplate: "{prefix}-{name}"
  sources: [s3://example-corpus/documents/]
  inputTopics: ["articles:avro"]
  offloadPath: s3://example-offload/termflow/

kafka:
  brokers: ["b-1.kafka.example.com:9094", "b-2.kafka.example.com:9094"]
  cert: {name: kafka-client, key: tls.crt}
  key: {name: kafka-client, key: tls.key}

s3:
  region: eu-west-1

elasticsearch:
  urls: ["https://search.example.com"]

settings:
  elasticsearch-sigv4: true
  s3-sse: kms
  schema-registry: https://schemas.example.com
  schema-registry-username: termflow

secretFiles:
  schema-registry-password-file: {name: schema-registry, key: password}

loader:
  autoscaling: {enabled: true}

web:
  token: {name: web, key: token}
