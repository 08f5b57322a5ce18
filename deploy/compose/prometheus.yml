global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: termflow
    # A service's name resolves to all of its replicas.
    dns_sd_configs:
      - names: [loader, tokenizer, tfidf, indexer, web]
        type: A
        port: 9090
        refresh_interval: 10s
    relabel_configs:
      - {target_label: component, source_labels: [__meta_dns_name]}
      - {target_label: pipeline, replacement: termflow}
