/** Numbers as people read them, in a message, a table or a report. */

export function percent(share: number, digits = 0): string {
  return `${(100 * share).toFixed(digits)}%`;
}

export function score(reward: number | null): string {
  return reward === null
    ? "none"
    : reward.toFixed(3).replace("-0.000", "0.000");
}

export function duration(seconds: number): string {
  if (seconds < 9.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  const pair = (large: number, small: number, units: string): string =>
    `${Math.floor(large)}${units[0]}${String(small).padStart(2, "0")}${units[1]}`;
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return pair(whole / 60, whole % 60, "ms");
  return pair(whole / 3600, Math.floor(whole / 60) % 60, "hm");
}

export function size(bytes: number): string {
  return bytes < 1e9
    ? `${Math.round(bytes / 1e6)} MB`
    : `${(bytes / 1e9).toFixed(2)} GB`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
