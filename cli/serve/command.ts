/** `cohort serve` and its settings. Each is a flag and a variable. */

import { Argument, type Command, Option } from "commander";
import type { DeviceSetting } from "../../lib/engine/options.ts";
import { SERVICES } from "../../lib/transport/transport.ts";
import { deviceOption, port, positive, wholeNumber } from "../flags.ts";

export interface ServeFlags {
  host: string;
  port?: number;
  metricsPort: number;
  grpcPort: number;
  advertiseHost?: string;
  redisUrl?: string;
  redisPrefix: string;
  dataDir: string;
  retentionDays?: number;
  pluginsDir?: string;
  filesDir?: string;
  models?: string;
  hubSets?: string;
  serversFile?: string;
  sandbox: string;
  tokensFile?: string;
  grpcToken?: string;
  grpcTlsCert?: string;
  grpcTlsKey?: string;
  grpcTlsCa?: string;
  leaseSeconds: number;
  drainSeconds: number;
  batchLimit?: number;
  threads?: number;
  device?: DeviceSetting;
  gpus?: string;
  learners?: number;
  uploadMegabytes?: number;
  requestsPerMinute?: number;
  chatModels?: number;
  logLevel: string;
}

const settings = (): Option[] => [
  new Option("--host <address>", "where to listen").default("127.0.0.1"),
  new Option(
    "--port <port>",
    "for the API, or another service's health routes and metrics (default: 8080 for the API, else any)",
  ).argParser(port),
  new Option(
    "--metrics-port <port>",
    "for the API's metrics, which take no token",
  )
    .argParser(port)
    .default(0, "any"),
  new Option("--grpc-port <port>", "for a learner's or a grader's gRPC")
    .argParser(port)
    .default(0, "any"),
  new Option(
    "--advertise-host <host>",
    "the host at which other services reach that gRPC port",
  ),
  new Option(
    "--redis-url <url>",
    "redis://, rediss:// or redis+sentinel:// (default: redis://127.0.0.1:6379, and for `all` none)",
  ),
  new Option("--redis-prefix <name>", "starts every key in Redis").default(
    "cohort",
  ),
  new Option(
    "--data-dir <folder>",
    "the run store, which APIs and learners share",
  ).default("cohort-data"),
  new Option(
    "--retention-days <number>",
    "the API deletes jobs that ended this long ago (default: never)",
  ).argParser(positive(36_500)),
  new Option(
    "--plugins-dir <folder>",
    "rewards and environments that jobs may name",
  ),
  new Option("--files-dir <folder>", "data files that jobs may name"),
  new Option(
    "--models <list>",
    "Hub ids, org/* and folders that jobs may name, between commas (default: any Hub id)",
  ),
  new Option(
    "--servers-file <file>",
    "endpoints, judges and teachers that jobs may name",
  ),
  new Option(
    "--hub-sets <list>",
    "Hub data sets and org/* that jobs may name, between commas, or none (default: any)",
  ),
  new Option(
    "--sandbox <kind>",
    "for code that models write; none does not isolate it",
  )
    .choices(["bubblewrap", "none"])
    .default("bubblewrap"),
  new Option("--tokens-file <file>", "the API's bearer tokens"),
  new Option("--grpc-token <token>", "the secret that all services share"),
  new Option("--grpc-tls-cert <file>", "a gRPC server's certificate"),
  new Option("--grpc-tls-key <file>", "that certificate's private key"),
  new Option("--grpc-tls-ca <file>", "the authority that gRPC clients trust"),
  new Option("--lease-seconds <number>", "a service this silent counts as dead")
    .argParser(positive(3600))
    .default(30),
  new Option("--drain-seconds <number>", "for work in hand at SIGTERM")
    .argParser(wholeNumber(0, 86_400))
    .default(20),
  new Option(
    "--batch-limit <count>",
    "the most prompts that a worker samples at once (default: 128)",
  ).argParser(wholeNumber(1, 65_536)),
  new Option(
    "--threads <count>",
    "for tensor work (default: every core)",
  ).argParser(wholeNumber(1, 1024)),
  deviceOption("for tensor work, where a job does not say (default: auto)"),
  new Option(
    "--gpus <list>",
    "with `all`, a process for each of these GPUs, such as 0,1,2,3",
  ),
  new Option(
    "--learners <count>",
    "how many of --gpus learn; the rest sample (default: 1)",
  ).argParser(wholeNumber(1)),
  new Option(
    "--upload-megabytes <count>",
    "the largest data file that the API takes (default: 512)",
  ).argParser(wholeNumber(1)),
  new Option(
    "--requests-per-minute <count>",
    "the API's limit for each token (default: 6000)",
  ).argParser(wholeNumber(1)),
  new Option(
    "--chat-models <count>",
    "the most jobs' models that an API loads for chats, or 0 for no chat (default: 2)",
  ).argParser(wholeNumber(0, 64)),
  new Option("--log-level <level>", "the least that is logged")
    .choices(["debug", "info", "warn", "error"])
    .default("info"),
];

/** `COHORT_DATA_DIR` for `dataDir`. */
export function variableOf(key: string): string {
  return `COHORT_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function addServeCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("run one of a cluster's services, or all of them")
    .addArgument(
      new Argument("<service>", "the service to run").choices([
        ...SERVICES,
        "all",
      ]),
    )
    .option("--json", "changes nothing, since the log is always lines of JSON")
    .action(async (service, { json: _, ...flags }) =>
      (await import("../serve.ts")).run(service, flags),
    );
  for (const option of settings()) {
    const name = variableOf(option.attributeName());
    // A variable that a template left empty is one that was not set.
    if (process.env[name] === "") delete process.env[name];
    command.addOption(option.env(name));
  }
}
