import { loadJob } from "../lib/job/load.ts";
import { locateModel } from "../lib/model/locate.ts";

/** The folder of the model that the benchmarks run. */
export async function quickstartModel(): Promise<string> {
  const { name, revision } = loadJob("quickstart", []).model;
  return (await locateModel(name, { revision: revision ?? undefined })).folder;
}
