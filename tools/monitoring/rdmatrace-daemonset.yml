# SPDX-License-Identifier: GPL-2.0
# Runs "rdmatrace top --openmetrics" on each node, for node_exporter's textfile collector.
#
# UNTESTED ON A CLUSTER. The tests run the command inside namespaces like these, and no more.
# No image is published: see "Kubernetes" in Documentation/fleet.rst.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rdmatrace
  labels:
    app.kubernetes.io/name: rdmatrace
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rdmatrace
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rdmatrace
    spec:
      # The node's processes give the names of pods, and its first one those of the mounts.
      hostPID: true
      # The kernel shows RPC transports and nfsd's exports only in their network namespace.
      hostNetwork: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: rdmatrace
          image: localhost/rdmatrace
          imagePullPolicy: IfNotPresent
          command: [rdmatrace, top, --openmetrics, /metrics/rdmatrace.prom]
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          # No CPU limit: an agent that is throttled loses events, and looks like a stalled host.
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          volumeMounts:
            - {name: metrics, mountPath: /metrics}
            - {name: tracefs, mountPath: /sys/kernel/tracing}
            - {name: debugfs, mountPath: /sys/kernel/debug}
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
      volumes:
        # The folder that node_exporter's --collector.textfile.directory names.
        - name: metrics
          hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
        - name: tracefs
          hostPath: {path: /sys/kernel/tracing, type: Directory}
        - name: debugfs
          hostPath: {path: /sys/kernel/debug, type: Directory}
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
