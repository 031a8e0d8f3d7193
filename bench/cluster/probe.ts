/** Loaded into each process: tells its memory when asked, and ends it with its parent. */

// A child that the service starts inherits this file, and has other talk to make.
if (process.env.BENCH_PARENT === String(process.ppid)) {
  process.on("message", () => {
    gc?.();
    const { rss, heapUsed, external } = process.memoryUsage();
    process.send?.({ resident: rss, live: heapUsed + external });
  });
  process.on("disconnect", () => process.exit(1));
  process.channel?.unref();
}
