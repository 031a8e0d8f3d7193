# Each alert is silent at 10 minutes, and fires by 30.
rule_files: [../../monitoring/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="cohort", service="api", instance="a"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: CohortApiDown, eval_time: 10m }
      - alertname: CohortApiDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No API answers. Running jobs go on, but none can be submitted or watched."
              runbook: docs/reference/runbook.md#cohortapidown

  - interval: 1m
    input_series:
      - series: 'up{job="cohort", instance="a"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: CohortServiceDown, eval_time: 10m }
      - alertname: CohortServiceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job: cohort, instance: a }
            exp_annotations:
              summary: "a does not answer."
              runbook: docs/reference/runbook.md#cohortservicedown

  - interval: 1m
    input_series:
      - series: 'cohort_redis_up{instance="a"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: CohortRedisUnreachable, eval_time: 10m }
      - alertname: CohortRedisUnreachable
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: "a cannot use Redis."
              runbook: docs/reference/runbook.md#cohortredisunreachable

  - interval: 1m
    input_series:
      - series: 'cohort_members{role="learner"}'
        values: 0x30
      - series: 'cohort_members{role="grader"}'
        values: 1x30
      - series: 'cohort_jobs{state="queued"}'
        values: 0x10 1x20
    alert_rule_test:
      - { alertname: CohortServiceMissing, eval_time: 10m }
      - alertname: CohortServiceMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, role: learner }
            exp_annotations:
              summary: "Jobs are waiting, and no learner is alive."
              runbook: docs/reference/runbook.md#cohortservicemissing

  - interval: 1m
    input_series:
      - series: 'cohort_job_progress_timestamp_seconds{job_id="stuck"}'
        values: 0x30
      - series: 'cohort_job_progress_timestamp_seconds{job_id="slow"}'
        values: 0x30
      - series: 'cohort_job_step_duration_seconds{job_id="slow"}'
        values: 600x30
    alert_rule_test:
      - { alertname: CohortJobStalled, eval_time: 10m }
      - alertname: CohortJobStalled
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: stuck }
            exp_annotations:
              summary: "stuck has made no progress for 15 minutes more than three of its steps take."
              runbook: docs/reference/runbook.md#cohortjobstalled

  - interval: 1m
    input_series:
      - series: 'cohort_job_finding{job_id="a", code="kl-blow-up", severity="critical"}'
        values: _x10 1x20
      - series: 'cohort_job_finding{job_id="b", code="workers-waiting", severity="note"}'
        values: 1x30
    alert_rule_test:
      - { alertname: CohortJobNotLearning, eval_time: 10m }
      - alertname: CohortJobNotLearning
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: a, code: kl-blow-up }
            exp_annotations:
              summary: "a is not learning: kl-blow-up."
              runbook: docs/reference/runbook.md#cohortjobnotlearning

  - interval: 1m
    input_series:
      - series: 'cohort_learner_releases_total{outcome="fault"}'
        values: 0x10 0+1x20
      - series: 'cohort_learner_releases_total{outcome="orderly"}'
        values: 0+1x30
    alert_rule_test:
      - { alertname: CohortJobsGivenBack, eval_time: 10m }
      - alertname: CohortJobsGivenBack
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Learners keep giving jobs back after a crash or an outage."
              runbook: docs/reference/runbook.md#cohortjobsgivenback

  - interval: 1m
    input_series:
      - series: "cohort_queue_oldest_age_seconds"
        values: 0+60x30
    alert_rule_test:
      - { alertname: CohortRolloutsWaiting, eval_time: 10m }
      - alertname: CohortRolloutsWaiting
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A rollout has waited over 10 minutes for a worker."
              runbook: docs/reference/runbook.md#cohortrolloutswaiting

  - interval: 1m
    input_series:
      - series: 'cohort_worker_rollouts_total{outcome="group"}'
        values: 0+100x30
      - series: 'cohort_worker_rollouts_total{outcome="outage"}'
        values: 0+1x10 10+100x20
    alert_rule_test:
      - { alertname: CohortRolloutsFailing, eval_time: 10m }
      - alertname: CohortRolloutsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Over a tenth of rollouts fail."
              runbook: docs/reference/runbook.md#cohortrolloutsfailing

  - interval: 1m
    input_series:
      - series: "cohort_learner_groups_total"
        values: 0+100x30
      - series: "cohort_learner_reissues_total"
        values: 0+1x30
      - series: "cohort_learner_dropped_groups_total"
        values: 0x10 0+100x20
    alert_rule_test:
      - { alertname: CohortWorkRepeated, eval_time: 10m }
      - alertname: CohortWorkRepeated
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Over a fifth of groups are sampled twice."
              runbook: docs/reference/runbook.md#cohortworkrepeated

  - interval: 1m
    input_series:
      - series: 'cohort_grader_groups_total{outcome="graded"}'
        values: 0+100x30
      - series: 'cohort_grader_groups_total{outcome="error"}'
        values: 0+1x10 10+100x20
    alert_rule_test:
      - { alertname: CohortGraderErrors, eval_time: 10m }
      - alertname: CohortGraderErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Over 5% of groups meet a reward's error, or are dropped or refused."
              runbook: docs/reference/runbook.md#cohortgradererrors

  - interval: 1m
    input_series:
      - series: 'cohort_http_request_duration_seconds_count{code="404"}'
        values: 0+100x30
      - series: 'cohort_http_request_duration_seconds_count{code="503", route="/readyz"}'
        values: 0+100x30
      - series: 'cohort_http_request_duration_seconds_count{code="503"}'
        values: 0+1x10 10+100x20
    alert_rule_test:
      - { alertname: CohortApiErrors, eval_time: 10m }
      - alertname: CohortApiErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Over 5% of requests fail."
              runbook: docs/reference/runbook.md#cohortapierrors

  - interval: 1m
    input_series:
      - series: "cohort_store_free_bytes"
        values: 50x10 5x20
      - series: "cohort_store_size_bytes"
        values: 100x30
    alert_rule_test:
      - { alertname: CohortStoreFilling, eval_time: 10m }
      - alertname: CohortStoreFilling
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "The run store has under a tenth of its volume free."
              runbook: docs/reference/runbook.md#cohortstorefilling
