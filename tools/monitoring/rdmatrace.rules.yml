# SPDX-License-Identifier: GPL-2.0
# Example Prometheus alerts on the file that "rdmatrace top --openmetrics" writes.
# The limits suit a fabric with latencies below a millisecond; adjust them.
groups:
  - name: rdmatrace
    rules:
      - alert: RdmaRequestStuck
        expr: rdmatrace_oldest_pending_seconds > 30 or rdmatrace_requests_stuck_since_start > 0
        labels:
          severity: critical
        annotations:
          summary: A request on {{ $labels.instance }} has had no answer for a long time

      - alert: RdmaFinding
        expr: >-
          rdmatrace_update_timestamp_seconds - ignoring (kind, severity) group_right
          rdmatrace_finding_timestamp_seconds{severity=~"warning|error", kind!="events_lost"} < 600
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.instance }} in the last 10 minutes"

      - alert: RdmaRequestsFailing
        expr: sum without (op) (increase(rdmatrace_request_errors_total[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.protocol }} requests are failing on {{ $labels.instance }}"

      - alert: RdmaReconnecting
        expr: increase(rdmatrace_reconnects_total[15m]) > 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.protocol }} keeps reconnecting on {{ $labels.instance }}"

      - alert: RdmaLatencyHigh
        expr: >-
          histogram_quantile(0.99,
          rate(rdmatrace_request_duration_seconds_bucket{op=~"READ|WRITE"}[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.op }} p99 is over 100 ms on {{ $labels.instance }}"

      - alert: RdmatraceLosingEvents
        expr: increase(rdmatrace_event_gaps_total[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: rdmatrace cannot keep up on {{ $labels.instance }}, so its counts are low

      - alert: RdmatraceStale
        expr: time() - rdmatrace_update_timestamp_seconds > 120
        labels:
          severity: warning
        annotations:
          summary: rdmatrace has stopped updating its metrics on {{ $labels.instance }}
