# Cohort's targets have job="cohort" and a `service` label.
groups:
  - name: cohort
    rules:
      - alert: CohortApiDown
        expr: absent(up{job="cohort", service="api"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No API answers. Running jobs go on, but none can be submitted or watched."
          runbook: docs/reference/runbook.md#cohortapidown

      - alert: CohortServiceDown
        expr: up{job="cohort"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: docs/reference/runbook.md#cohortservicedown

      - alert: CohortRedisUnreachable
        expr: cohort_redis_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis."
          runbook: docs/reference/runbook.md#cohortredisunreachable

      - alert: CohortServiceMissing
        expr: >-
          max by (role) (cohort_members{role!="api"}) == 0
          and on () sum(max by (state) (cohort_jobs{state=~"queued|running"})) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Jobs are waiting, and no {{ $labels.role }} is alive."
          runbook: docs/reference/runbook.md#cohortservicemissing

      - alert: CohortJobStalled
        expr: >-
          time() - max by (job_id) (cohort_job_progress_timestamp_seconds)
          > 900 + 3 * (max by (job_id) (cohort_job_step_duration_seconds)
          or 0 * max by (job_id) (cohort_job_progress_timestamp_seconds))
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_id }} has made no progress for 15 minutes more than three of its steps take."
          runbook: docs/reference/runbook.md#cohortjobstalled

      - alert: CohortJobNotLearning
        expr: max by (job_id, code) (cohort_job_finding{severity="critical"})
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_id }} is not learning: {{ $labels.code }}."
          runbook: docs/reference/runbook.md#cohortjobnotlearning

      - alert: CohortJobsGivenBack
        expr: sum(increase(cohort_learner_releases_total{outcome="fault"}[30m])) > 2
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Learners keep giving jobs back after a crash or an outage."
          runbook: docs/reference/runbook.md#cohortjobsgivenback

      - alert: CohortRolloutsWaiting
        expr: max(cohort_queue_oldest_age_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A rollout has waited over 10 minutes for a worker."
          runbook: docs/reference/runbook.md#cohortrolloutswaiting

      - alert: CohortRolloutsFailing
        expr: >-
          sum(rate(cohort_worker_rollouts_total{outcome!="group"}[10m]))
          / sum(rate(cohort_worker_rollouts_total[10m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over a tenth of rollouts fail."
          runbook: docs/reference/runbook.md#cohortrolloutsfailing

      - alert: CohortWorkRepeated
        expr: >-
          (sum(rate(cohort_learner_reissues_total[10m])) + sum(rate(cohort_learner_dropped_groups_total[10m])))
          / sum(rate(cohort_learner_groups_total[10m])) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over a fifth of groups are sampled twice."
          runbook: docs/reference/runbook.md#cohortworkrepeated

      - alert: CohortGraderErrors
        expr: >-
          sum(rate(cohort_grader_groups_total{outcome!="graded"}[10m]))
          / sum(rate(cohort_grader_groups_total[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of groups meet a reward's error, or are dropped or refused."
          runbook: docs/reference/runbook.md#cohortgradererrors

      - alert: CohortApiErrors
        expr: >-
          sum(rate(cohort_http_request_duration_seconds_count{code=~"5..", route!~"/healthz|/readyz"}[10m]))
          / sum(rate(cohort_http_request_duration_seconds_count{route!~"/healthz|/readyz"}[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of requests fail."
          runbook: docs/reference/runbook.md#cohortapierrors

      - alert: CohortStoreFilling
        expr: min(cohort_store_free_bytes / cohort_store_size_bytes) < 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The run store has under a tenth of its volume free."
          runbook: docs/reference/runbook.md#cohortstorefilling
