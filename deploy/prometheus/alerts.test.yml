# promtool test rules deploy/prometheus/alerts.test.yml
# In each case the instance "bad" must raise the alert, and the others must not.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - series: 'up{instance="bad", job="yourl"}'
        values: 0x5
      - series: 'up{instance="good", job="yourl"}'
        values: 1 0 1 1 1
    alert_rule_test:
      - alertname: YourlDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: bad, job: yourl, severity: critical }
            exp_annotations:
              summary: The process does not answer.

  - interval: 1m
    input_series:
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/{code}", le="0.05"}'
        values: 0+970x30
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/{code}", le="0.1"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/{code}", le="+Inf"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/{code}", le="0.05"}'
        values: 0+995x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/{code}", le="0.1"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/{code}", le="+Inf"}'
        values: 0+1000x30
    alert_rule_test:
      - alertname: YourlRedirectsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: The p99 of redirects is over 50 ms.

  - interval: 1m
    input_series:
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/api/v1/shorten", le="0.5"}'
        values: 0+970x30
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/api/v1/shorten", le="1"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="bad", route="/api/v1/shorten", le="+Inf"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/api/v1/shorten", le="0.5"}'
        values: 0+995x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/api/v1/shorten", le="1"}'
        values: 0+1000x30
      - series: 'yourl_request_duration_seconds_bucket{instance="good", route="/api/v1/shorten", le="+Inf"}'
        values: 0+1000x30
    alert_rule_test:
      - alertname: YourlCreatesSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: The p99 of creates is over 500 ms.

  - interval: 1m
    input_series:
      - series: 'yourl_requests_total{instance="bad", route="/api/v1/shorten", status="503"}'
        values: 0+5x30
      - series: 'yourl_requests_total{instance="good", route="/api/v1/shorten", status="503"}'
        values: 0+0x30
      - series: 'yourl_requests_total{instance="bad", route="/api/v1/shorten", status="422"}'
        values: 0+100x30
      - series: 'yourl_requests_total{instance="good", route="/api/v1/shorten", status="422"}'
        values: 0+100x30
      - series: 'yourl_requests_total{instance="bad", route="/{code}", status="302"}'
        values: 0+90000x30
      - series: 'yourl_requests_total{instance="good", route="/{code}", status="302"}'
        values: 0+90000x30
    alert_rule_test:
      - alertname: YourlRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { instance: bad, route: /api/v1/shorten, severity: critical }
            exp_annotations:
              summary: Over 1% of a route's requests get a 5xx.

  - interval: 1m
    input_series:
      - series: 'yourl_store_breaker_open{instance="bad", lane="primary"}'
        values: 1x10
      - series: 'yourl_store_breaker_open{instance="good", lane="primary"}'
        values: 1x10
      - series: 'yourl_store_errors_total{instance="bad", lane="primary", kind="unavailable"}'
        values: 8+20x10
      - series: 'yourl_store_errors_total{instance="good", lane="primary", kind="unavailable"}'
        values: 8x10
    alert_rule_test:
      - alertname: YourlStoreFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: bad, lane: primary, severity: critical }
            exp_annotations:
              summary: Store calls keep failing.

  - interval: 1m
    input_series:
      - series: 'yourl_cache_hits_total{instance="bad"}'
        values: 0+6000x30
      - series: 'yourl_cache_hits_total{instance="good"}'
        values: 0+60000x30
      - series: 'yourl_cache_misses_total{instance="bad"}'
        values: 0+6000x30
      - series: 'yourl_cache_misses_total{instance="good"}'
        values: 0+6000x30
      - series: 'yourl_cache_hits_total{instance="quiet"}'
        values: 0+1x30
      - series: 'yourl_cache_misses_total{instance="quiet"}'
        values: 0+10x30
    alert_rule_test:
      - alertname: YourlCacheHitRateLow
        eval_time: 28m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: Under 80% of redirects come from the cache. Look for a scan, or raise --cache-size.

  - interval: 1m
    input_series:
      - series: 'yourl_queue_lag_seconds{instance="bad"}'
        values: 0+60x20
      - series: 'yourl_queue_lag_seconds{instance="good"}'
        values: 5x20
    alert_rule_test:
      - alertname: YourlClicksLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: Clicks wait over a minute to be counted or published.

  - interval: 1m
    input_series:
      - series: 'yourl_clickhouse_failures_total{instance="bad"}'
        values: 0+3x20
      - series: 'yourl_clickhouse_failures_total{instance="recovered"}'
        values: 0+12x5 60x15
    alert_rule_test:
      - alertname: YourlClickHouseFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: Clicks or deletes keep failing to reach ClickHouse. The log names the cause.

  - interval: 1m
    input_series:
      - series: 'yourl_journal_bytes{instance="bad"}'
        values: 800x5
      - series: 'yourl_journal_bytes{instance="good"}'
        values: 500x5
      - series: 'yourl_journal_limit_bytes{instance="bad"}'
        values: 1000x5
      - series: 'yourl_journal_limit_bytes{instance="good"}'
        values: 1000x5
    alert_rule_test:
      - alertname: YourlJournalFilling
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: bad, severity: critical }
            exp_annotations:
              summary: The journal is over 75% full. When it is full, clicks are dropped.

  - interval: 1m
    input_series:
      - series: 'yourl_clicks_dropped_total{instance="bad"}'
        values: 0 0 1 1
      - series: 'yourl_clicks_dropped_total{instance="good"}'
        values: 7 7 7 7
    alert_rule_test:
      - alertname: YourlClicksDropped
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: bad, severity: critical }
            exp_annotations:
              summary: Clicks were dropped, because the journal or the disk was full.

  - interval: 1m
    input_series:
      - series: 'yourl_journal_failing{instance="bad"}'
        values: 0 1 1 1
      - series: 'yourl_journal_failing{instance="good"}'
        values: 0 1 0 0
    alert_rule_test:
      - alertname: YourlJournalFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: bad, severity: critical }
            exp_annotations:
              summary: The click journal has gone or cannot be read. The log names the cause.

  - interval: 1m
    input_series:
      - series: 'yourl_disk_free_bytes{instance="bad"}'
        values: 90x10
      - series: 'yourl_disk_free_bytes{instance="good"}'
        values: 110x10
      - series: 'yourl_disk_size_bytes{instance="bad"}'
        values: 1000x10
      - series: 'yourl_disk_size_bytes{instance="good"}'
        values: 1000x10
    alert_rule_test:
      - alertname: YourlDiskFilling
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: bad, severity: critical }
            exp_annotations:
              summary: Under 10% of the data folder's disk is free.

  # The clock starts at 0, so "bad" has never made a backup, and "good" makes one each hour.
  - interval: 1m
    input_series:
      - series: 'yourl_last_backup_timestamp_seconds{instance="bad"}'
        values: 0x200
      - series: 'yourl_last_backup_timestamp_seconds{instance="good"}'
        values: 0x59 3600x59 7200x59 10800x20
      - series: 'yourl_last_backup_timestamp_seconds{instance="daily"}'
        values: 60x200
      - series: 'yourl_backup_interval_seconds{instance="bad"}'
        values: 3600x200
      - series: 'yourl_backup_interval_seconds{instance="good"}'
        values: 3600x200
      - series: 'yourl_backup_interval_seconds{instance="daily"}'
        values: 86400x200
    alert_rule_test:
      - alertname: YourlBackupStale
        eval_time: 170m
      - alertname: YourlBackupStale
        eval_time: 190m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations:
              summary: No backup has succeeded for two intervals. The log names the cause.
