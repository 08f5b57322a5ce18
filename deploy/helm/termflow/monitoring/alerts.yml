# Targets must carry the labels job="termflow", pipeline and component.
groups:
  - name: termflow
    rules:
      - alert: TermflowServiceDown
        # Looking back also finds a service whose targets have all gone.
        expr: |
          max by (pipeline, component) (max_over_time(up{job="termflow"}[1d]))
            unless max by (pipeline, component) (up{job="termflow"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.component }} of {{ $labels.pipeline }} is running"
          description: Its last log line gives the cause and the fix. Nothing is lost meanwhile.

      - alert: TermflowStageStopped
        # Every process reports on all stages, so this needs only one to be alive.
        expr: max by (pipeline, stage) (termflow_stage_stopped) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} of {{ $labels.pipeline }} has work and no running instance"
          description: termflow status says what to start. Nothing is lost meanwhile.

      - alert: TermflowScanStale
        expr: max by (pipeline) (termflow_problems{kind="scan_stale"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A source of {{ $labels.pipeline }} is no longer being scanned"
          description: Its changes are missed. termflow status names it, with its last scan.

      - alert: TermflowSourceFailing
        expr: max by (pipeline, kind) (termflow_problems{kind=~"source_.*"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A source of {{ $labels.pipeline }} is gone, empty or unreadable ({{ $labels.kind }})"
          description: Its documents stay as they were. termflow status names it, with the fix.

      - alert: TermflowDependencyFailing
        expr: sum by (pipeline, component, operation) (rate(termflow_retries_total[3m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.component }} of {{ $labels.pipeline }} cannot {{ $labels.operation }}"
          description: Kafka, S3 or the index is away or refusing. Run termflow doctor.

      - alert: TermflowStageStalled
        expr: |
          sum by (pipeline, stage) (termflow_lag_records) > 0
            unless sum by (pipeline, stage) (rate(termflow_consumed_records_total[5m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} of {{ $labels.pipeline }} has work and is doing none"
          description: Its /readyz and its log say what it is waiting for.

      - alert: TermflowFallingBehind
        expr: |
          sum by (pipeline, stage) (termflow_lag_records) > 1000
            and sum by (pipeline, stage) (termflow_lag_records)
              > sum by (pipeline, stage) (termflow_lag_records offset 15m)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The lag of the {{ $labels.stage }} of {{ $labels.pipeline }} keeps growing"
          description: Add replicas, up to the partition count.

      - alert: TermflowDeadLetters
        expr: sum by (pipeline, stage) (increase(termflow_dead_letters_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} of {{ $labels.pipeline }} has set records aside"
          description: termflow dead-letters names each one with its cause.

      - alert: TermflowSlowRestore
        expr: sum by (pipeline, stage) (termflow_restore_remaining_records) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} of {{ $labels.pipeline }} has been restoring for half an hour"
          description: Look for restarts and rebalances. A volume for tfidf shortens restores.

      - alert: TermflowSlowIndexing
        expr: histogram_quantile(0.95, sum by (pipeline, le) (rate(termflow_end_to_end_seconds_bucket[10m]))) > 300
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Documents of {{ $labels.pipeline }} wait over five minutes for their keywords"
          description: This is normal during a bulk load. Otherwise scale the stage that lags.

      - alert: TermflowSearchEventsDropped
        expr: sum by (pipeline) (increase(termflow_search_log_dropped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A server of {{ $labels.pipeline }} has left events out of the search log"
          description: Kafka was away or refusing for longer than its queue lasts. Its log says why. Searches were answered.

      - alert: TermflowSearchEventsLate
        expr: sum by (pipeline) (increase(termflow_late_events_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events of {{ $labels.pipeline }} have reached the search log too late to be joined"
          description: One server was cut off from Kafka for over ten minutes, or the servers' clocks differ.
