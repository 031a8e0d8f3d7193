/** The three dashboards. `npm run dashboards` writes them to `dashboards/`. */

import { board, curve, figure, jobVariable } from "./panels.ts";

/** A job keeps one line when it moves to another learner. */
const ofJob = (name: string): string =>
  `max by (job_id) (cohort_job_${name}{job_id=~"$job_id"})`;
const byJob = (name: string): Record<string, string> => ({
  "{{job_id}}": ofJob(name),
});

const rate = (counter: string, by = ""): string =>
  `sum${by && ` by (${by})`} (rate(${counter}[$__rate_interval]))`;
const rateBy = (label: string, counter: string): Record<string, string> => ({
  [`{{${label}}}`]: rate(counter, label),
});

const quantiles = (histogram: string, filter = ""): Record<string, string> => ({
  median: `histogram_quantile(0.5, ${rate(`${histogram}_bucket${filter}`, "le")})`,
  "99th percentile": `histogram_quantile(0.99, ${rate(`${histogram}_bucket${filter}`, "le")})`,
});

const training = board("training", "training", {
  Now: [
    figure("Progress", "percentunit", "Of the steps that the job will take.", {
      "{{job_id}}": `${ofJob("step")} / ${ofJob("planned_steps")}`,
    }),
    figure(
      "Time left",
      "s",
      "At the pace of recent steps.",
      byJob("remaining_seconds"),
    ),
    figure(
      "Diagnosis",
      "none",
      "The job's page has the evidence, and what to change.",
      {
        "{{job_id}}: {{code}} ({{severity}})":
          'max by (job_id, code, severity) (cohort_job_finding{job_id=~"$job_id"})',
      },
    ),
  ],
  Learning: [
    curve(
      "Reward",
      "none",
      "Training reward that rises alone is being gamed, or learned by heart.",
      {
        "{{job_id}}": ofJob("reward"),
        "{{job_id}}, held out": ofJob("held_out_reward"),
      },
    ),
    curve("Accuracy", "percentunit", "Replies that are right.", {
      "{{job_id}}": ofJob("accuracy_ratio"),
      "{{job_id}}, held out": ofJob("held_out_accuracy_ratio"),
    }),
    curve(
      "Flat groups",
      "percentunit",
      "A group whose rewards are all equal teaches nothing.",
      byJob("flat_ratio"),
    ),
    curve("Reply length", "none", "In tokens.", byJob("reply_tokens")),
    curve(
      "Replies cut off",
      "percentunit",
      "They reached sampling.maxTokens.",
      byJob("cut_off_ratio"),
    ),
    curve(
      "Entropy",
      "none",
      "In nats a token. Near 0, a group's replies are all alike.",
      byJob("entropy"),
    ),
  ],
  Stability: [
    curve(
      "Loss",
      "none",
      "It stays near 0 in a healthy run, and does not measure progress.",
      byJob("loss"),
    ),
    curve(
      "KL to the reference",
      "none",
      "Only for jobs with loss.beta above 0.",
      byJob("kl"),
    ),
    curve("Gradient norm", "none", "Before clipping.", byJob("gradient_norm")),
    curve(
      "Sampler against learner",
      "none",
      "The mean gap between their log-probs, in nats.",
      byJob("logprob_gap"),
    ),
    curve(
      "Clipped tokens",
      "percentunit",
      "Their policy gradient was cut.",
      byJob("clipped_ratio"),
    ),
    curve(
      "Learning rate",
      "none",
      "After warm-up and decay.",
      byJob("learning_rate"),
    ),
  ],
}).withVariable(jobVariable());

const throughput = board("throughput", "throughput", {
  Learners: [
    curve("Reply tokens", "cps", "In the steps that learners took.", {
      tokens: rate("cohort_learner_reply_tokens_total"),
    }),
    curve(
      "Where learners spend their time",
      "none",
      "In learners. If sampling leads, add workers or allow staleness.",
      rateBy("phase", "cohort_learner_phase_seconds_total"),
    ),
    curve(
      "Step time",
      "s",
      "Without evaluation.",
      byJob("step_duration_seconds"),
    ),
  ],
  Queues: [
    curve("Depth", "none", "Rollouts are unanswered. Groups await a learner.", {
      "{{queue}}": "max by (queue) (cohort_queue_depth)",
    }),
    curve(
      "Oldest waiting rollout",
      "s",
      "It grows when there are too few workers.",
      { "{{instance}}": "cohort_queue_oldest_age_seconds" },
    ),
    curve("Staleness", "none", "In versions.", byJob("staleness_versions")),
    curve(
      "Groups",
      "cps",
      "What became of each prompt.",
      rateBy("outcome", "cohort_learner_groups_total"),
    ),
    curve(
      "Drops and reissues",
      "cps",
      "Work that is done twice. No prompt is lost by it.",
      {
        "dropped: {{reason}}": rate(
          "cohort_learner_dropped_groups_total",
          "reason",
        ),
        reissued: rate("cohort_learner_reissues_total"),
      },
    ),
    curve(
      "Groups by worker",
      "cps",
      "Workers should share the load.",
      rateBy("instance", 'cohort_worker_rollouts_total{outcome="group"}'),
    ),
  ],
  "Weights and grades": [
    curve(
      "Weights sent",
      "Bps",
      "From learners to workers.",
      rateBy("instance", "cohort_weights_sent_bytes_total"),
    ),
    curve(
      "Loading a version",
      "s",
      "A worker's fetch and load.",
      quantiles("cohort_worker_weight_load_duration_seconds"),
    ),
    curve(
      "Grading a group",
      "s",
      "All of its rewards.",
      quantiles("cohort_grader_duration_seconds"),
    ),
  ],
}).withVariable(jobVariable());

const OURS = '{job="cohort"}';
const NOT_STREAMS = '{route!~".*/(events|artifacts|archive|datasets|chat).*"}';

const cluster = board("cluster", "cluster health", {
  Now: [
    figure("Live services", "none", "As Redis lists them.", {
      "{{role}}": "max by (role) (cohort_members)",
    }),
    figure("Jobs", "none", "In the run store.", {
      "{{state}}": "max by (state) (cohort_jobs)",
    }),
    figure("Run store", "percentunit", "Of its volume.", {
      free: "min(cohort_store_free_bytes / cohort_store_size_bytes)",
    }),
  ],
  Faults: [
    curve(
      "Reachable",
      "percentunit",
      "The share of services that answer Prometheus, and that reach Redis.",
      {
        "{{service}}": `avg by (service) (up${OURS})`,
        Redis: "avg(cohort_redis_up)",
      },
    ),
    curve(
      "Failed rollouts",
      "cps",
      "An outage is no prompt's fault.",
      rateBy("outcome", 'cohort_worker_rollouts_total{outcome!="group"}'),
    ),
    curve(
      "Grader errors",
      "cps",
      "An error is never a score of 0.",
      rateBy("outcome", 'cohort_grader_groups_total{outcome!="graded"}'),
    ),
    curve("Jobs let go", "none", "Over the last ten minutes.", {
      "{{outcome}}":
        "sum by (outcome) (increase(cohort_learner_releases_total[10m]))",
    }),
    curve(
      "Requests",
      "reqps",
      "By status.",
      rateBy("code", "cohort_http_request_duration_seconds_count"),
    ),
    curve(
      "Request time",
      "s",
      "Without streams and transfers.",
      quantiles("cohort_http_request_duration_seconds", NOT_STREAMS),
    ),
  ],
  Processes: [
    curve("Memory", "bytes", "Resident, with engines and plug-ins.", {
      "{{service}} {{instance}}": `process_resident_memory_bytes${OURS} + cohort_children_resident_memory_bytes`,
    }),
    curve(
      "CPU",
      "none",
      "In cores, without engines and plug-ins.",
      rateBy("service", `process_cpu_seconds_total${OURS}`),
    ),
    curve(
      "Event loop lag",
      "s",
      "The 99th percentile. Near the lease, a service is taken for dead.",
      {
        "{{service}}": `max by (service) (nodejs_eventloop_lag_p99_seconds${OURS})`,
      },
    ),
  ],
});

export const DASHBOARDS = {
  training: training.build(),
  throughput: throughput.build(),
  cluster: cluster.build(),
};
