/**
 * A private network, from which nothing else can be reached. Each host has a
 * namespace and an address of its own, so it listens on the manifests' own ports.
 */

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { onPath } from "../programs.ts";

export interface Host {
  address: string;
  /** Goes before a command, to run it on this host. It dies when the tests do. */
  enter: string[];
  /** The addresses that have called it of late, each with the port called. */
  callers(): { address: string; port: number }[];
}

const IP = onPath("ip") ?? "/usr/sbin/ip";

/** Gives the standard output, or rejects with the standard error. */
export async function run([program, ...args]: string[], input = "") {
  const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 26 });
  running.child.stdin.on("error", () => {}).end(input);
  const { stdout } = await running.catch((error) => {
    const last = args.slice(-4).join(" ");
    throw new Error(`… ${last}: ${error.stderr || error.stdout || error.code}`);
  });
  return stdout;
}

/** A process that goes on, with all that it has printed. */
export function start([program, ...args]: string[]) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  const ended = once(child, "close").then(([code]) => code);
  return { child, ended, output: () => output };
}

export async function createNetwork() {
  const holders = [];
  const started = [];

  /** The namespace lasts while `cat` does. */
  async function hold(unshare: string[]) {
    const [program, ...args] = [...unshare, "sh", "-c", "echo; exec cat"];
    const holder = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
    const address = `10.77.0.${holders.push(holder)}`;
    const [said] = await Promise.race([
      once(holder.stdout, "data"),
      once(holder, "close"),
    ]);
    if (!Buffer.isBuffer(said)) throw new Error("This needs user namespaces.");
    const { pid } = holder;
    const enter = `nsenter -t ${pid} -U -n --preserve-credentials setpriv --pdeathsig KILL`;
    const callers = () => callersOf(pid);
    return { pid, address, enter: enter.split(" "), callers };
  }
  const configure = ({ enter }: Host, ...lines: string[]) =>
    run([...enter, IP, "-batch", "-"], `${lines.join("\n")}\n`);
  const bringUp = (host: Host) =>
    configure(
      host,
      `address add ${host.address}/24 dev eth0`,
      "link set eth0 up",
      "link set lo up",
    );

  const hub = await hold(["unshare", "--map-root-user", "--net"]);
  await configure(hub, "link add eth0 type bridge");
  await bringUp(hub);

  return {
    hub,
    async addHost(): Promise<Host> {
      const host = await hold([...hub.enter, "unshare", "--net"]);
      await configure(
        hub,
        `link add v${host.pid} type veth peer name eth0 netns ${host.pid}`,
        `link set v${host.pid} master eth0 up`,
      );
      await bringUp(host);
      return host;
    },
    /** Until the network is closed. */
    start(command: string[]) {
      started.push(start(command));
      return started.at(-1) as ReturnType<typeof start>;
    },
    /** Gives the body of a 2xx answer. */
    get(url: string, headers = {}) {
      const get = `require("http").get(process.argv[1], { headers: ${JSON.stringify(headers)} }, (reply) => {
        process.exitCode = +(reply.statusCode >= 300);
        reply.pipe(process.stdout);
      })`;
      return run([...hub.enter, process.execPath, "-e", get, url]);
    },
    async close() {
      for (const { child } of started) child.kill("SIGKILL");
      await Promise.all(started.map(({ ended }) => ended));
      for (const holder of holders) holder.kill();
    },
  };
}

function callersOf(pid: number) {
  const sockets = ["tcp", "tcp6"]
    .flatMap((table) =>
      readFileSync(`/proc/${pid}/net/${table}`, "utf8")
        .trim()
        .split("\n")
        .slice(1),
    )
    .map((line) => {
      const [, , port, remote, , state] = line.trim().split(/[: ]+/);
      const address = Buffer.from(remote.slice(-8), "hex").reverse().join(".");
      return { address, port: parseInt(port, 16), listens: state === "0A" };
    });
  const open = sockets.filter(({ listens }) => listens).map(({ port }) => port);
  return sockets.filter(({ port, listens }) => !listens && open.includes(port));
}
