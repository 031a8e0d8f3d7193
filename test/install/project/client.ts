import { CohortClient } from "cohort-rl";

const [url = "", id = ""] = process.argv.slice(2);
const client = new CohortClient({ url });
await client.download(id, "runs/from the cluster");
console.log((await client.getJob(id)).state);
