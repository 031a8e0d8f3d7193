/** A real etcd, kube-apiserver and controller manager, on the private network. */

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { join } from "node:path";
import { findProgram } from "../programs.ts";
import { run } from "./network.ts";
import { type Site, until } from "./site.ts";

const CONTROLLERS = "deployment,replicaset,horizontalpodautoscaling";

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;

export async function startControlPlane({ network, newFolder }: Site) {
  const { hub } = network;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const cluster = {
    server: `https://${hub.address}:6443`,
    "certificate-authority": "apiserver.crt",
  };
  const folder = newFolder({
    key: privateKey.export({ type: "sec1", format: "pem" }),
    users: `${token},operator,1,system:masters`,
    kubeconfig: JSON.stringify({
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    }),
  });
  const at = (name: string) => join(folder, name);
  const kubeconfig = `--kubeconfig=${at("kubeconfig")}`;
  const client = await findProgram("kubectl", "kubernetes-client");
  const serve = async (name: string, spec: string, ...flags: string[]) =>
    network.start([...hub.enter, await findProgram(name, spec), ...flags]);

  function kubectl(words: string, input?: string | object): Promise<string> {
    const flags = [kubeconfig, `--cache-dir=${at("cache")}`];
    const text = typeof input === "object" ? JSON.stringify(input) : input;
    return run([...hub.enter, client, ...flags, ...words.split(" ")], text);
  }

  await serve("etcd", "etcd", `--data-dir=${at("etcd")}`);
  const server = await serve(
    "kube-apiserver",
    "kubernetes-server",
    "--etcd-servers=http://127.0.0.1:2379",
    `--advertise-address=${hub.address}`,
    "--service-cluster-ip-range=10.96.0.0/24",
    `--cert-dir=${folder}`,
    `--token-auth-file=${at("users")}`,
    "--authorization-mode=RBAC",
    "--service-account-issuer=test",
    `--service-account-key-file=${at("key")}`,
    `--service-account-signing-key-file=${at("key")}`,
  );
  await until(() => kubectl("get --raw /readyz")).catch(() => {
    throw new Error(server.output());
  });

  return {
    kubectl,
    get: async (words: string) =>
      JSON.parse(await kubectl(`get ${words} -o json`)),
    certificate: at("apiserver.crt"),
    key: at("apiserver.key"),
    startControllers: () =>
      serve(
        "kube-controller-manager",
        "kubernetes-server",
        kubeconfig,
        `--controllers=${CONTROLLERS}`,
        "--horizontal-pod-autoscaler-sync-period=1s",
        "--leader-elect=false",
        "--secure-port=0",
      ),
  };
}
