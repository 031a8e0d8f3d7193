// Ends the process when a case passes a cap. It is a thread, since a parser that
// loops lets nothing else run on its own. Time is the processor's, so that a busy
// machine fails no case.

import { writeSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";

const { started, caps } = workerData;
const WAITING_SECONDS = 120;
const rssBefore = process.memoryUsage.rss();
let since;

setInterval(() => {
  const count = Atomics.load(started, 0);
  if (count !== since?.count) {
    since = { count, cpu: process.cpuUsage(), time: Date.now() };
  }
  const { user, system } = process.cpuUsage(since.cpu);
  if (user + system > caps.seconds * 1e6) end(`Over ${caps.seconds} s of work`);
  if (Date.now() - since.time > WAITING_SECONDS * 1e3) end("It never answered");
  if (process.memoryUsage.rss() - rssBefore > caps.megabytes * 1e6) {
    end(`Over ${caps.megabytes} MB of memory`);
  }
}, 20);
parentPort.postMessage("watching");

function end(fault) {
  writeSync(3, `${JSON.stringify({ fault })}\n`);
  process.kill(process.pid, "SIGKILL");
}
