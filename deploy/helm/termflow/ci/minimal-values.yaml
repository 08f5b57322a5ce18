# The least that installs: open servers, and a page for everyone who can reach it.
image: {repository: registry.example.com/termflow, tag: v0.1.0}

pipeline:
  sources: [s3://example-corpus/documents/]
  offloadPath: s3://example-corpus/offloaded/

kafka:
  brokers: ["kafka.example.com:9092"]

s3:
  endpoint: http://s3.example.com:8333
  accessKey: {name: s3, key: access-key}
  secretKey: {name: s3, key: secret-key}

elasticsearch:
  urls: ["http://search.example.com:9200"]

web:
  allowAnonymous: true
