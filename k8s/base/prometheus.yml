global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: cohort
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [cohort, cohort-graders] }
    relabel_configs:
      - action: keep
        source_labels:
          - __meta_kubernetes_pod_label_app_kubernetes_io_name
          - __meta_kubernetes_pod_container_port_name
          - __meta_kubernetes_pod_phase
        regex: (api;metrics|(learner|rollout-worker|grader);http);Running
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name]
        target_label: service
      - { source_labels: [__meta_kubernetes_pod_name], target_label: instance }
      - {
          source_labels: [__meta_kubernetes_namespace],
          target_label: namespace,
        }
