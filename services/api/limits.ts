/** What one API process takes from its clients. Past a limit, it refuses at once. */

export interface Limits {
  /** Of one dataset. The default is the most that a job can read. */
  uploadBytes: number;
  /** For each token. Without tokens, for all clients together. */
  requestsPerMinute: number;
  /** For each address. */
  failedLoginsPerMinute: number;
  /** Event streams that one team may have open. */
  streamsPerTeam: number;
  /** Chats that one team may have in progress. */
  chatsPerTeam: number;
  /** A silent stream gets a comment this often, so that proxies keep it open. */
  heartbeatSeconds: number;
}

const DEFAULT_LIMITS: Limits = {
  uploadBytes: 2 ** 29,
  requestsPerMinute: 6000,
  failedLoginsPerMinute: 30,
  streamsPerTeam: 100,
  chatsPerTeam: 8,
  heartbeatSeconds: 15,
};

/** A limit that is undefined keeps its default. */
export function withDefaults(limits: Partial<Limits> = {}): Limits {
  const given = Object.entries(limits).filter(([, at]) => at !== undefined);
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
}
