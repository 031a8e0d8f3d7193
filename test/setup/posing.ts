/** Node's flag that has a process pose as another machine's, such as `darwin-arm64`. */
export function posingAs(machine: string): string {
  const [platform, arch] = machine.split("-").map((value) => ({ value }));
  const code = `Object.defineProperties(process, ${JSON.stringify({ platform, arch })})`;
  return `--import=data:text/javascript,${encodeURIComponent(code)}`;
}
