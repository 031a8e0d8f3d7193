/** One control plane. The CPU overlay is run on it, and then the others applied. */

import type { ChildProcess } from "node:child_process";
import { relative } from "node:path";
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFinished,
  test,
} from "vitest";
import { type ControlPlane, startControlPlane } from "./control-plane.ts";
import { createNode, NAME } from "./kubelet.ts";
import { run } from "./network.ts";
import { allows, selects } from "./policies.ts";
import { createSite, PROMPTS, SET_UP_MS, type Site, until } from "./site.ts";

const STRICT = "--validate=strict --warnings-as-errors";
const SERVICES = ["api", "grader", "learner", "rollout-worker"];

let site: Site;
let plane: ControlPlane;
let applied: string[];

beforeAll(async () => {
  site = await createSite();
  plane = await startControlPlane(site);
  await plane.kubectl(`apply ${STRICT} -k k8s/overlays/cpu`);
  applied = await render("k8s/overlays/cpu");
}, SET_UP_MS);
afterAll(() => site?.close());

const itemsOf = async (kind) => (await plane.get(`${kind} -A`)).items;
const list = (items) => ({ apiVersion: "v1", kind: "List", items });
const render = async (folder) =>
  (await plane.kubectl(`kustomize ${folder}`)).trim().split("\n---\n");
const nameOf = (pod) => pod.metadata.labels[NAME];

describe("the CPU overlay, running", { timeout: SET_UP_MS }, () => {
  const running = {};
  let pods: object[];
  let node: Awaited<ReturnType<typeof createNode>>;
  let env: Record<string, string>;
  let job: { id: string };
  let controllers: { child: ChildProcess };

  const podOf = (name) => pods.find((pod) => nameOf(pod) === name);
  async function start(name) {
    running[name] = await node.run(podOf(name));
  }

  /** As "FROM TO PORT". */
  const calls = new Set<string>();
  function noteCalls() {
    for (const [to, { host }] of Object.entries(running)) {
      for (const { address, port } of host.callers()) {
        const from = Object.keys(running).find(
          (name) => running[name].host.address === address,
        );
        if (from && from !== to) calls.add(`${from} ${to} ${port}`);
      }
    }
  }

  beforeAll(async () => {
    const secrets = await run(["sh", "deploy/secrets.sh", "kubernetes"]);
    await plane.kubectl(`create ${STRICT} -f -`, secrets);
    controllers = await plane.startControllers();
    await site.build("cpu");
    // Pod Security has admitted each pod that the controllers have made.
    await until(async () => {
      pods = await itemsOf("pods");
      expect(pods).toHaveLength(9);
    });
    node = await createNode(site, plane);
    await start("redis");
    await Promise.all(["api", "learner", "grader"].map(start));
    env = {
      COHORT_URL: "http://api.cohort:8080",
      COHORT_TOKEN: node.secret("logins")["api-token"],
    };
    job = await site.cohort("submit job.json", { env });
  }, SET_UP_MS);
  afterAll(() => controllers?.child.kill());

  test("asks for a worker for every 8 rollouts in the queue", async () => {
    const metrics = `http://${running.api.host.address}:9464/metrics`;
    await running.learner.passes(async () =>
      expect(await site.network.get(metrics)).toMatch(
        new RegExp(`^cohort_queue_depth.queue="rollouts".* ${PROMPTS}$`, "m"),
      ),
    );
    await start("prometheus");
    await startAdapter(running.prometheus.host.address);
    await until(async () => {
      const { spec } = await plane.get("deployment rollout-worker -n cohort");
      expect(spec.replicas).toBe(PROMPTS / 8);
    });
  });

  test("finishes a job with plug-ins and the sandbox", async () => {
    const watcher = setInterval(noteCalls, 250);
    onTestFinished(() => clearInterval(watcher));
    await start("rollout-worker");
    const ended = await site.cohort(`watch ${job.id}`, { env });
    expect(ended).toMatchObject({ state: "succeeded", step: 2 });
  });

  test("has Prometheus scrape each service once", async () => {
    const url = `http://${running.prometheus.host.address}:9090/api/v1/query?query=up{job="cohort"}==1`;
    await until(async () => {
      const { result } = JSON.parse(await site.network.get(url)).data;
      expect(result.map(({ metric }) => metric.service).sort()).toEqual(
        SERVICES,
      );
    });
    const { data } = JSON.parse(
      await site.network.get(new URL("targets", url).href),
    );
    expect(data.activeTargets).toHaveLength(SERVICES.length);
  });

  test("keeps Redis's writes, and evicts none", async () => {
    const words = "redis-cli config get".split(" ");
    const valueIn = (name) => running.redis.exec([...words, name]);
    expect(await valueIn("appendonly")).toContain("yes");
    expect(await valueIn("maxmemory-policy")).toContain("noeviction");
  });

  test("has policies that admit every call that was made, and not others", async () => {
    const policies = await itemsOf("networkpolicies");
    noteCalls();
    const made = [...calls];
    const isAllowed = (call) => {
      const [from, to, port] = call.split(" ");
      return allows(policies, podOf(from), podOf(to), Number(port));
    };
    expect(made).toContain("grader redis 6379");
    expect(made).toContain("rollout-worker learner 50051");
    expect(made).toContain("prometheus api 9464");
    const unmade = ["grafana prometheus 9090", "api learner 50051"];
    expect([...made, ...unmade].filter((call) => !isAllowed(call))).toEqual([]);
    const forbidden = [
      ...["grader api 8080", "grader learner 50051", "grader prometheus 9090"],
      ...["grafana redis 6379", "grafana api 9464", "api grader 50051"],
    ];
    expect(forbidden.filter(isAllowed)).toEqual([]);
  });

  test("has a disruption budget for each service, which drains on SIGTERM", async () => {
    const budgets = await itemsOf("poddisruptionbudgets");
    for (const name of SERVICES) {
      const { namespace, labels } = podOf(name).metadata;
      const own = budgets.filter(
        ({ metadata, spec }) =>
          metadata.namespace === namespace && selects(spec.selector, labels),
      );
      expect(own).toHaveLength(1);
      expect(await running[name].stop()).toBe(0);
      expect(running[name].output()).toContain('"Stopped"');
    }
  });
});

async function startAdapter(prometheus: string) {
  const { certificate, key } = plane;
  const adapter = site.network.start([
    ...site.network.hub.enter,
    ...[
      process.execPath,
      "test/deploy/adapter.mjs",
      certificate,
      key,
      prometheus,
    ],
  ]);
  await until(() => expect(adapter.output()).toContain("Listening"));
  const service = { name: "adapter", namespace: "cohort" };
  const [group, version] = ["external.metrics.k8s.io", "v1beta1"];
  await plane.kubectl(
    "create service externalname adapter -n cohort --external-name localhost",
  );
  await plane.kubectl("create -f -", {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: `${version}.${group}` },
    spec: {
      ...{ group, version, groupPriorityMinimum: 100, versionPriority: 100 },
      service: { ...service, port: 6444 },
      insecureSkipTLSVerify: true,
    },
  });
}

test("the policies let the API server call the adapter, and it Prometheus", async () => {
  const policies = await itemsOf("networkpolicies");
  const pod = (namespace, name, ...ports) => ({
    metadata: { namespace, labels: { [NAME]: name } },
    spec: { containers: [{ ports }] },
  });
  const http = { name: "http", containerPort: 9090 };
  const adapter = pod("cohort", "prometheus-adapter");
  const prometheus = pod("cohort", "prometheus", http);
  const server = pod("kube-system", "kube-apiserver");
  expect(allows(policies, server, adapter, 6443)).toBe(true);
  expect(allows(policies, adapter, prometheus, 9090)).toBe(true);
  expect(allows(policies, server, prometheus, 9090)).toBe(false);
});

/** A pod of each Deployment. Pod Security only warns of a Deployment itself. */
async function templatePods() {
  return (await itemsOf("deployments")).map(({ metadata, spec }) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: metadata.name, namespace: metadata.namespace },
    spec: spec.template.spec,
  }));
}

const admit = (...pods) =>
  plane.kubectl(`create ${STRICT} --dry-run=server -f -`, list(pods));

/**
 * Applies an operator's own overlay, over one of ours. Objects that the server has
 * just accepted are left out, since kubectl takes long over each.
 */
async function apply(base: string, parts: object, flags = STRICT) {
  const up = relative(site.newFolder(), "k8s");
  const text = JSON.stringify({ resources: [`K8S/${base}`], ...parts });
  const objects = await render(
    site.newFolder({ "kustomization.yaml": text.replaceAll("K8S", up) }),
  );
  const changed = objects.filter((object) => !applied.includes(object));
  await plane.kubectl(`apply ${flags} -f -`, changed.join("\n---\n"));
  applied = objects;
}

describe("Pod Security and strict validation", () => {
  test.each([
    ["base", [], []],
    ["overlays/gpu", [], ["learner", "vllm"]],
    ["overlays/gpu", ["gpu-workers"], ["learner", "rollout-worker", "vllm"]],
  ])("accept %s with the components %j", async (base, names, onGpus) => {
    const components = names.map((name) => `K8S/components/${name}`);
    await apply(base, { components });
    const pods = await templatePods();
    await admit(...pods);
    const withGpus = pods.filter(
      ({ spec }) => spec.containers[0].resources.limits["nvidia.com/gpu"],
    );
    expect(withGpus.map(({ metadata }) => metadata.name)).toEqual(onGpus);
    for (const { spec } of withGpus) {
      expect(spec.containers[0].image).toMatch(/^cohort-gpu|^vllm/);
    }
  });

  test("refuse a misspelt field", async () => {
    const patch = '[{ "op": "add", "path": "/spec/replica", "value": 2 }]';
    const patches = [{ target: { kind: "Deployment", name: "api" }, patch }];
    await expect(
      apply("overlays/gpu", { patches }, `${STRICT} --dry-run=server`),
    ).rejects.toThrow('unknown field "spec.replica"');
  });

  test("refuse a grader in the main namespace, for the sandbox's needs alone", async () => {
    const grader = (await templatePods()).find(
      ({ metadata }) => metadata.name === "grader",
    );
    grader.metadata.namespace = "cohort";
    const { message } = await admit(grader).catch((error) => error);
    expect(message).toContain('violates PodSecurity "restricted:latest"');
    const faults = message.split('latest": ')[1].replace(/ \(.*?\)|\n/g, "");
    expect(faults.split(", ").sort()).toEqual([
      "forbidden AppArmor profile",
      "procMount",
      "seccompProfile",
    ]);
  });

  test("accept graders as restricted once they have no sandbox", async () => {
    const components = ["K8S/components/no-sandbox"];
    // It warns of the graders that are still there.
    await apply("overlays/cpu", { components }, "--validate=strict");
    const { metadata } = await plane.get("namespace cohort-graders");
    expect(metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
      "restricted",
    );
    await admit(...(await templatePods()));
  });
});
