# Add this file to Prometheus's rule_files, and scrape --metrics-listen in a job named yourl.
groups:
  - name: yourl
    rules:
      - alert: YourlDown
        expr: up{job="yourl"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The process does not answer.

      - alert: YourlRedirectsSlow
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (
            rate(yourl_request_duration_seconds_bucket{route="/{code}"}[5m]))) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The p99 of redirects is over 50 ms.

      - alert: YourlCreatesSlow
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (
            rate(yourl_request_duration_seconds_bucket{route="/api/v1/shorten"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The p99 of creates is over 500 ms.

      # By route, or redirects would drown out everything else.
      - alert: YourlRequestsFailing
        expr: |
          sum by (instance, route) (rate(yourl_requests_total{status=~"5.."}[5m]))
            / sum by (instance, route) (rate(yourl_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 1% of a route's requests get a 5xx.

      # A breaker stays open until a call works, so one that nothing is trying says nothing.
      - alert: YourlStoreFailing
        expr: |
          yourl_store_breaker_open == 1
            and on (instance, lane) rate(yourl_store_errors_total[2m]) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Store calls keep failing.

      # On a quiet server most entries end before their next visitor, which does no harm.
      - alert: YourlCacheHitRateLow
        expr: |
          rate(yourl_cache_hits_total[10m])
            / (rate(yourl_cache_hits_total[10m]) + rate(yourl_cache_misses_total[10m])) < 0.8
            and rate(yourl_cache_misses_total[10m]) > 50
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Under 80% of redirects come from the cache. Look for a scan, or raise --cache-size.

      - alert: YourlClicksLagging
        expr: yourl_queue_lag_seconds > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Clicks wait over a minute to be counted or published.

      - alert: YourlClickHouseFailing
        expr: increase(yourl_clickhouse_failures_total[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Clicks or deletes keep failing to reach ClickHouse. The log names the cause.

      - alert: YourlJournalFilling
        expr: yourl_journal_bytes / yourl_journal_limit_bytes > 0.75
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The journal is over 75% full. When it is full, clicks are dropped.

      - alert: YourlClicksDropped
        expr: increase(yourl_clicks_dropped_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Clicks were dropped, because the journal or the disk was full.

      - alert: YourlJournalFailing
        expr: yourl_journal_failing == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The click journal has gone or cannot be read. The log names the cause.

      - alert: YourlDiskFilling
        expr: yourl_disk_free_bytes / yourl_disk_size_bytes < 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Under 10% of the data folder's disk is free.

      # The timestamp is 0 until the first backup, which the wait leaves time for.
      - alert: YourlBackupStale
        expr: time() - yourl_last_backup_timestamp_seconds > 2 * yourl_backup_interval_seconds
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: No backup has succeeded for two intervals. The log names the cause.
