# SPDX-License-Identifier: GPL-2.0
# Prometheus rules that place a fault in a fleet, from what each client says of its servers.
#
# A path is one client's traffic to one server. What the bad paths have in common is
# at fault: a server, a client, or, if they are many and share neither, the fabric.
groups:
  - name: rdmatrace-fleet
    rules:
      # 1 for a bad path and 0 for a good one. An idle path proves nothing, and is left out.
      # The two limits suit a fabric with latencies below a millisecond; adjust them.
      - record: path:rdmatrace_bad:bool
        expr: >-
          max by (instance, peer) (
            (rdmatrace_peer_oldest_pending_seconds{role="client", peer!="(other)"} > 30) > bool 0
            or
            (rate(rdmatrace_peer_request_errors_total{role="client", peer!="(other)"}[5m]) > 0) > bool 0
            or
            rate(rdmatrace_peer_request_seconds_total{role="client", peer!="(other)"}[5m])
              / (rate(rdmatrace_peer_requests_total{role="client"}[5m]) > 0) > bool 0.05
          )

      # A server is judged by the share of its clients that suffer, if it has three or more.
      - record: server:rdmatrace_bad_clients:ratio
        expr: >-
          avg by (peer) (path:rdmatrace_bad:bool)
          and count by (peer) (path:rdmatrace_bad:bool) >= 3

      # A client is judged only by servers that serve others well.
      - record: client:rdmatrace_bad_servers:ratio
        expr: >-
          avg by (instance) (
            path:rdmatrace_bad:bool and on (peer) server:rdmatrace_bad_clients:ratio <= 0.5
          )

      # Most of the servers, and at least two; or ten clients, as behind one switch. Clients
      # that all suffer on the same one server say more about that server.
      - record: fleet:rdmatrace_fabric_bad:bool
        expr: >-
          (
            count(server:rdmatrace_bad_clients:ratio > 0.5) >= 2
            and avg(server:rdmatrace_bad_clients:ratio > bool 0.5) > 0.5
            or
            count(client:rdmatrace_bad_servers:ratio > 0.5) >= 10
            and count(0 < server:rdmatrace_bad_clients:ratio <= 0.5) >= 2
          ) > bool 0
          or vector(0)

      - alert: RdmaFabricBad
        expr: fleet:rdmatrace_fabric_bad:bool == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: RDMA storage is slow or failing on many hosts, which share no one server

      - alert: RdmaServerBad
        expr: >-
          server:rdmatrace_bad_clients:ratio > 0.5
          unless on () fleet:rdmatrace_fabric_bad:bool == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            Server {{ $labels.peer }}, or its link, is slow or failing for
            {{ $value | humanizePercentage }} of its clients

      - alert: RdmaClientBad
        expr: >-
          client:rdmatrace_bad_servers:ratio > 0.5
          unless on () count(client:rdmatrace_bad_servers:ratio > 0.5) >= 10
          unless on () fleet:rdmatrace_fabric_bad:bool == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            Client {{ $labels.instance }}, or its link, is slow or failing with servers that
            serve others well

      # What is left: one alert for each server, however many of its paths are bad.
      - alert: RdmaPathsBad
        expr: >-
          count by (peer) (
            path:rdmatrace_bad:bool == 1
            unless on (peer) server:rdmatrace_bad_clients:ratio > 0.5
            unless on (instance) ALERTS{alertname="RdmaClientBad"}
          )
          unless on () fleet:rdmatrace_fabric_bad:bool == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value }} of the paths to server {{ $labels.peer }} are slow or failing, and
            neither end is shown to be at fault
