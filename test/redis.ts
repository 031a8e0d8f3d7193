/**
 * A real Redis on loopback, for tests, the chaos run and the benchmark. It dies
 * with the process that started it, however that ends.
 */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { findRedisServer } from "./programs.ts";

export interface RedisServerOptions {
  /** Keeps every write through a restart. Without it, only what `SAVE` saved. */
  persistence?: boolean;
  password?: string;
  /** TLS alone, with a new certificate or the one in that folder. */
  tls?: boolean | string;
  /** More lines for its config file. */
  config?: string[];
  sentinel?: boolean;
}

export interface RedisServer {
  /** With its password and certificate, if any. */
  url: string;
  port: number;
  /** Its working folder, with `cert.pem` and `key.pem` if it made them. */
  folder: string;
  /** The server's own, for signals and `/proc`. It changes at a restart. */
  readonly pid: number;
  /** Runs one command, on a connection of its own. */
  command(name: string, ...values: (string | number)[]): Promise<unknown>;
  /** Wipes its data. */
  flush(): Promise<void>;
  /** SIGKILL. `restart` brings it back. */
  kill(): Promise<void>;
  /** Kills it if it runs, and starts it on the same port and folder. */
  restart(): Promise<void>;
  /** Kills it for good, and removes its folder. */
  stop(): Promise<void>;
}

/** Becomes the server, leaving a watcher that kills it when our pipe closes. */
const TETHER = `exec 3<&0; (read _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@"`;

export async function startRedis(
  options: RedisServerOptions = {},
): Promise<RedisServer> {
  const { password, tls } = options;
  const binary = await findRedisServer();
  const folder = mkdtempSync(join(tmpdir(), "cohort-redis-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  if (tls === true) makeCertificate(folder);
  const certificates = typeof tls === "string" ? tls : folder;
  const ca = join(certificates, "cert.pem");
  const file = join(folder, "redis.conf");
  const commandLine = [
    binary,
    file,
    ...(options.sentinel ? ["--sentinel"] : []),
  ];

  let port: number;
  let child: ChildProcess;
  for (let tries = 1; ; tries++) {
    port = await freePort();
    writeFileSync(file, configure(options, port, folder, certificates));
    try {
      child = await launch(commandLine);
      break;
    } catch (error) {
      // Another process can take a free port first.
      if (tries === 5 || !/already in use/.test(String(error))) throw error;
    }
  }

  async function command(
    name: string,
    ...values: (string | number)[]
  ): Promise<unknown> {
    const client = new Redis({
      host: "127.0.0.1",
      port,
      password,
      protocol: 2,
      tls: tls ? { ca: readFileSync(ca) } : undefined,
      retryStrategy: null,
    });
    client.on("error", () => {});
    return client.call(name, ...values).finally(() => client.disconnect());
  }

  async function kill(): Promise<void> {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill("SIGKILL");
    await once(child, "exit");
  }

  const login = password ? `:${encodeURIComponent(password)}@` : "";
  const query = tls ? `?ca=${encodeURIComponent(ca)}` : "";
  return {
    url: `${tls ? "rediss" : "redis"}://${login}127.0.0.1:${port}${query}`,
    port,
    folder,
    get pid(): number {
      return child.pid as number;
    },
    command,
    flush: async () => void (await command("FLUSHALL")),
    kill,
    async restart(): Promise<void> {
      await kill();
      child = await launch(commandLine);
    },
    async stop(): Promise<void> {
      await kill();
      process.off("exit", remove);
      remove();
    },
  };
}

function configure(
  { persistence, password, tls, config = [], sentinel }: RedisServerOptions,
  port: number,
  folder: string,
  certificates: string,
): string {
  const quote = JSON.stringify;
  const cert = quote(join(certificates, "cert.pem"));
  const lines = ["bind 127.0.0.1", `dir ${quote(folder)}`];
  if (!sentinel) lines.push('save ""');
  if (persistence) lines.push("appendonly yes", "appendfsync no");
  if (password) lines.push(`requirepass ${quote(password)}`);
  lines.push(`port ${tls ? 0 : port}`);
  if (tls) {
    lines.push(
      `tls-port ${port}`,
      `tls-cert-file ${cert}`,
      `tls-ca-cert-file ${cert}`,
      `tls-key-file ${quote(join(certificates, "key.pem"))}`,
      "tls-auth-clients no",
      "tls-replication yes",
    );
  }
  return `${[...lines, ...config].join("\n")}\n`;
}

function launch(commandLine: string[]): Promise<ChildProcess> {
  const child = spawn("sh", ["-c", TETHER, "sh", ...commandLine]);
  // Ends the watcher, before the server's id can go to another process.
  child.once("exit", () => child.stdin.destroy());
  return new Promise((resolve, reject) => {
    let log = "";
    const hear = (text: string): void => {
      log = (log + text).slice(-4000);
      if (/Ready to accept connections|Sentinel ID is/i.test(log))
        resolve(child);
    };
    child.stdout.setEncoding("utf8").on("data", hear);
    child.stderr.setEncoding("utf8").on("data", hear);
    child.once("error", reject);
    child.once("close", () =>
      reject(new Error(`Redis did not start:\n${log}`)),
    );
  });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Self-signed, for 127.0.0.1, so that it is its own authority. */
function makeCertificate(folder: string): void {
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=redis.test -addext subjectAltName=IP:127.0.0.1,DNS:redis.test -keyout key.pem -out cert.pem";
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });
}
