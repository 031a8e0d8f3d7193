/** What is wrong with a job, from its own logs. */

import { diagnosisSchema } from "../../lib/diagnosis/findings.ts";
import { RunFollower } from "../../lib/diagnosis/run.ts";
import type { Api, Context } from "./context.ts";
import { viewOf } from "./job-view.ts";
import { findJob, jobParamsSchema as params } from "./team-jobs.ts";

/** So many jobs are followed at once. Another has its logs read again. */
const FOLLOWED = 64;

export function diagnosisRoute(app: Api, context: Context): void {
  const { store } = context;
  /** The one that was asked for longest ago comes first. */
  const followers = new Map<string, RunFollower>();

  app.get(
    "/v1/jobs/:id/diagnosis",
    {
      schema: {
        tags: ["Results"],
        operationId: "getDiagnosis",
        summary: "Say what is wrong with a job's training, and what to change",
        params,
        response: { 200: diagnosisSchema },
      },
    },
    async (request) => {
      const stored = findJob(store, request);
      const final = viewOf(stored, context, request.log).summary?.diagnosis;
      if (final) return final;
      const { id, job } = stored;
      // A local run's id comes again if its folder is made anew.
      const key = `${id} ${stored.createdAt}`;
      const follower =
        followers.get(key) ?? new RunFollower(job, store.runFolder(id));
      followers.delete(key);
      followers.set(key, follower);
      const [oldest = key] = followers.keys();
      if (followers.size > FOLLOWED) followers.delete(oldest);
      return (await follower.catchUp()).diagnosis;
    },
  );
}
