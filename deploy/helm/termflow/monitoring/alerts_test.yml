# For `promtool test rules`. In each case the pipeline "bad" must fire and "good" must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="termflow",pipeline="bad",component="tfidf"}', values: 1+0x10 stale}
      - {series: 'up{job="termflow",pipeline="good",component="tfidf",instance="a"}', values: 1+0x10 0+0x50}
      - {series: 'up{job="termflow",pipeline="good",component="tfidf",instance="b"}', values: 1+0x60}

      # The loader reports the tfidf that is gone, and the indexer's own report ends as it stops too.
      - {series: 'termflow_stage_stopped{pipeline="bad",component="loader",stage="tfidf"}', values: 0+0x10 1+0x50}
      - {series: 'termflow_stage_stopped{pipeline="bad",component="indexer",stage="tfidf"}', values: 0+0x10 1+0x47 stale}
      - {series: 'termflow_stage_stopped{pipeline="good",component="loader",stage="tfidf"}', values: 0+0x57 1+0x3}

      - {series: 'termflow_problems{pipeline="bad",kind="scan_stale"}', values: 0+0x40 1+0x20}
      - {series: 'termflow_problems{pipeline="bad",kind="source_missing"}', values: 0+0x40 1+0x20}
      - {series: 'termflow_problems{pipeline="good",kind="scan_stale"}', values: 0+0x55 1+0x5}
      - {series: 'termflow_problems{pipeline="good",kind="source_missing"}', values: 1+0x40 0+0x20}
      - {series: 'termflow_problems{pipeline="good",kind="epoch_damaged"}', values: 1+0x60}

      - {series: 'termflow_retries_total{pipeline="bad",component="loader",operation="fetch"}', values: 0+12x60}
      - {series: 'termflow_retries_total{pipeline="good",component="loader",operation="fetch"}', values: 0+0x55 9+0x5}

      - {series: 'termflow_lag_records{pipeline="bad",stage="loader"}', values: 5+0x60}
      - {series: 'termflow_consumed_records_total{pipeline="bad",stage="loader"}', values: 7+0x60}
      - {series: 'termflow_lag_records{pipeline="bad",stage="indexer"}', values: 2000+100x60}
      - {series: 'termflow_consumed_records_total{pipeline="bad",stage="indexer"}', values: 0+10x60}
      - {series: 'termflow_lag_records{pipeline="good",stage="indexer"}', values: 90000-100x60}
      - {series: 'termflow_consumed_records_total{pipeline="good",stage="indexer"}', values: 0+100x60}

      - {series: 'termflow_dead_letters_total{pipeline="bad",stage="loader"}', values: 0+0x50 1+0x10}
      - {series: 'termflow_dead_letters_total{pipeline="good",stage="loader"}', values: 3+0x60}

      - {series: 'termflow_restore_remaining_records{pipeline="bad",stage="tfidf"}', values: 9000-1x60}
      - {series: 'termflow_restore_remaining_records{pipeline="good",stage="tfidf"}', values: 0+0x50 9000-1x10}

      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="bad",le="100"}', values: 0+0x60}
      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="bad",le="600"}', values: 0+10x60}
      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="bad",le="+Inf"}', values: 0+10x60}
      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="good",le="100"}', values: 0+10x60}
      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="good",le="600"}', values: 0+10x60}
      - {series: 'termflow_end_to_end_seconds_bucket{pipeline="good",le="+Inf"}', values: 0+10x60}

      - {series: 'termflow_search_log_dropped_total{pipeline="bad"}', values: 0+0x50 40+0x10}
      - {series: 'termflow_search_log_dropped_total{pipeline="good"}', values: 40+0x60}
      - {series: 'termflow_late_events_total{pipeline="bad"}', values: 0+0x50 1+0x10}
      - {series: 'termflow_late_events_total{pipeline="good"}', values: 3+0x60}
    promql_expr_test:
      - expr: count by (alertname, pipeline) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="TermflowServiceDown",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowStageStopped",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowScanStale",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowSourceFailing",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowDependencyFailing",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowStageStalled",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowFallingBehind",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowDeadLetters",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowSlowRestore",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowSlowIndexing",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowSearchEventsDropped",pipeline="bad"}', value: 1}
          - {labels: '{alertname="TermflowSearchEventsLate",pipeline="bad"}', value: 1}
