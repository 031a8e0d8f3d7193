global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/cohort/prometheus/rules.yml]

scrape_configs:
  - job_name: cohort
    # In Compose, a service's name gives the address of each of its containers.
    dns_sd_configs:
      - { type: A, port: 9464, names: [api] }
      - { type: A, port: 8080, names: [learner, rollout-worker, grader] }
    relabel_configs:
      - { source_labels: [__meta_dns_name], target_label: service }
