/** Stands in for a node: runs a pod as the API server has it, and probes it. */

import { readFileSync } from "node:fs";
import type { Container } from "./container.ts";
import type { ControlPlane } from "./control-plane.ts";
import { DEFAULT_PROFILE } from "./seccomp.ts";
import type { Site } from "./site.ts";

export const NAME = "app.kubernetes.io/name";

export async function createNode(site: Site, plane: ControlPlane) {
  const { items } = await plane.get("configmaps,secrets,services,pvc -A");
  const find = (kind: string, namespace: string, name: string) =>
    items.find(
      ({ metadata, ...item }) =>
        `${item.kind}/${metadata.namespace}/${metadata.name}` ===
        `${kind}/${namespace}/${name}`,
    );

  function dataOf(kind, namespace, { name, optional = false }) {
    const found = find(kind, namespace, name);
    if (!found && !optional) throw new Error(`No ${kind} ${namespace}/${name}`);
    const decode = kind === "Secret" ? atob : String;
    const entries = Object.entries<string>(found?.data ?? {});
    return Object.fromEntries(entries.map(([key, it]) => [key, decode(it)]));
  }

  function environmentOf(main, namespace: string, address: string) {
    const env: Record<string, string> = {
      KUBERNETES_SERVICE_HOST: site.network.hub.address,
      KUBERNETES_SERVICE_PORT: "6443",
    };
    for (const { configMapRef, secretRef } of main.envFrom ?? []) {
      const kind = secretRef ? "Secret" : "ConfigMap";
      Object.assign(env, dataOf(kind, namespace, secretRef ?? configMapRef));
    }
    const fields = {
      "status.podIP": address,
      "requests.cpu": `${Math.ceil(cores(main.resources.requests.cpu))}`,
    };
    for (const { name, value, valueFrom = {} } of main.env ?? []) {
      const { secretKeyRef: secret, fieldRef, resourceFieldRef } = valueFrom;
      const found = secret
        ? dataOf("Secret", namespace, secret)[secret.key]
        : (fields[fieldRef?.fieldPath ?? resourceFieldRef?.resource] ??
          expand(value, env));
      if (found !== undefined) env[name] = found;
      else if (!secret.optional) throw new Error(`${name} has no value.`);
    }
    return env;
  }

  async function folderOf(volume, { metadata: { namespace }, spec }) {
    const { persistentVolumeClaim: claim, projected, secret } = volume;
    if (claim) {
      const found = find("PersistentVolumeClaim", namespace, claim.claimName);
      return site.volume(found.metadata.name);
    }
    const files = secret
      ? dataOf("Secret", namespace, { name: secret.secretName })
      : {};
    for (const source of projected?.sources ?? [volume]) {
      if (source.serviceAccountToken) {
        const account = `${spec.serviceAccountName} -n ${namespace}`;
        files.token = await plane.kubectl(`create token ${account}`);
      } else if (source.configMap?.name === "kube-root-ca.crt") {
        files["ca.crt"] = readFileSync(plane.certificate, "utf8");
      } else if (source.configMap) {
        Object.assign(files, dataOf("ConfigMap", namespace, source.configMap));
      }
    }
    return site.newFolder(files);
  }

  /** Resolves once every one of its probes has passed. */
  async function run(pod) {
    const { namespace, name, labels } = pod.metadata;
    const [main] = pod.spec.containers;
    const host = await site.network.addHost();
    const portOf = (port: string) =>
      main.ports.find(({ name }) => name === port).containerPort;
    const service = find("Service", namespace, labels[NAME]);
    if (service?.spec.selector[NAME] === labels[NAME]) {
      const [{ port, targetPort }] = service.spec.ports;
      if (port !== portOf(targetPort)) throw new Error("There is no proxy.");
      site.name(host, labels[NAME], `${labels[NAME]}.${namespace}`);
    }

    const [, target] = /^cohort-(\w+):/.exec(main.image) ?? [];
    const security = { ...pod.spec.securityContext, ...main.securityContext };
    const container: Container = {
      image: target ? await site.build(target) : site.otherImage(main.image),
      env: environmentOf(main, namespace, host.address),
      user: security.runAsUser,
      readOnly: security.readOnlyRootFilesystem,
      maskedProc: security.procMount !== "Unmasked",
      seccomp:
        security.seccompProfile.type === "Unconfined" ? null : DEFAULT_PROFILE,
      mounts: [],
    };
    for (const { name, mountPath, readOnly } of main.volumeMounts) {
      const volume = pod.spec.volumes.find((other) => other.name === name);
      const source = await folderOf(volume, pod);
      container.mounts.push({ source, target: mountPath, readOnly });
    }
    const words = [
      ...(main.command ?? container.image.entrypoint),
      ...main.args,
    ];
    const running = site.start(
      host,
      container,
      words.map((word) => expand(word, container.env)),
    );

    for (const kind of ["startupProbe", "readinessProbe", "livenessProbe"]) {
      const { exec, httpGet, tcpSocket } = main[kind] ?? {};
      const port =
        (httpGet ?? tcpSocket) && portOf((httpGet ?? tcpSocket).port);
      const url = `http://${host.address}:${port}${httpGet?.path}`;
      const connect = ["bash", "-c", `: </dev/tcp/${host.address}/${port}`];
      if (httpGet) await running.passes(() => site.network.get(url));
      if (tcpSocket) await running.passes(() => running.exec(connect));
      if (exec) await running.passes(() => running.exec(exec.command));
    }
    const status = { phase: "Running", podIP: host.address };
    await plane.kubectl(
      `patch pod ${name} -n ${namespace} --subresource=status --type=merge -p ${JSON.stringify({ status })}`,
    );
    return { ...running, pod, host };
  }

  return { run, secret: (name) => dataOf("Secret", "cohort", { name }) };
}

function cores(quantity: string): number {
  return parseFloat(quantity) / (quantity.endsWith("m") ? 1000 : 1);
}

/** Kubernetes leaves a reference to a later variable as it is. */
function expand(text: string, env: Record<string, string>): string {
  return text.replace(/\$\((\w+)\)/g, (whole, name) => env[name] ?? whole);
}
