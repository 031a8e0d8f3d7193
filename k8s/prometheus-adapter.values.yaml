# For prometheus-adapter's Helm chart. It serves the workers' autoscaler its metric.
prometheus:
  url: http://prometheus.cohort.svc
  port: 9090
# The port that base/network.yaml opens.
listenPort: 6443
rules:
  default: false
  external:
    - seriesQuery: cohort_queue_depth
      resources:
        overrides:
          namespace: { resource: namespace }
      # Every API reports the same queues, which fill and empty at each step.
      metricsQuery: max by (queue) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[2m]))
