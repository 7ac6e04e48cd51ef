# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Host "sick" must raise each alert, and host "well" none.
rule_files:
  - ../../monitoring/rdmatrace.rules.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'rdmatrace_oldest_pending_seconds{instance="well"}', values: 0.2x20}
      - {series: 'rdmatrace_oldest_pending_seconds{instance="sick"}', values: 0+5x20}
      - {series: 'rdmatrace_update_timestamp_seconds{instance="well"}', values: 0+60x20}
      - {series: 'rdmatrace_update_timestamp_seconds{instance="sick"}', values: 900x20}
      - series: 'rdmatrace_finding_timestamp_seconds{instance="well",kind="slow_server",severity="error"}'
        values: 10x20
      - series: 'rdmatrace_finding_timestamp_seconds{instance="well",kind="slow_server",severity="info"}'
        values: 0+60x20
      - series: 'rdmatrace_finding_timestamp_seconds{instance="sick",kind="connection_lost",severity="error"}'
        values: 880x20
      - {series: 'rdmatrace_request_errors_total{instance="well",protocol="nfs",op="READ"}', values: 7x20}
      - {series: 'rdmatrace_request_errors_total{instance="sick",protocol="nfs",op="READ"}', values: 0+1x20}
      - {series: 'rdmatrace_reconnects_total{instance="well",protocol="nfs"}', values: 0x10 1x9}
      - {series: 'rdmatrace_reconnects_total{instance="sick",protocol="nfs"}', values: 0+1x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="well",op="READ",le="0.1"}', values: 0+99x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="well",op="READ",le="1.0"}', values: 0+99x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="well",op="READ",le="+Inf"}', values: 0+99x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="sick",op="READ",le="0.1"}', values: 0+90x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="sick",op="READ",le="1.0"}', values: 0+99x20}
      - {series: 'rdmatrace_request_duration_seconds_bucket{instance="sick",op="READ",le="+Inf"}', values: 0+99x20}
      - {series: 'rdmatrace_event_gaps_total{instance="well"}', values: 2x20}
      - {series: 'rdmatrace_event_gaps_total{instance="sick"}', values: 0x15 1x4}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RdmaRequestStuck",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmaFinding",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmaRequestsFailing",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmaReconnecting",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmaLatencyHigh",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmatraceLosingEvents",instance="sick"}', value: 1}
          - {labels: '{alertname="RdmatraceStale",instance="sick"}', value: 1}
