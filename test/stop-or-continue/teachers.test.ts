import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { localTeacher } from "../../recipes/stop-or-continue/local-teacher.ts";
import { searchOptions } from "../../recipes/stop-or-continue/options.ts";
import { serverTeacher } from "../../recipes/stop-or-continue/server-teacher.ts";
import { never } from "../rollout-worker/harness.ts";
import { serve } from "../setup/server.ts";
import { model } from "../transport/weights-contract.ts";
import { PROBLEMS } from "./problems.ts";

const OPTIONS = searchOptions.parse({ teachers: ["test"] });
const [problem] = PROBLEMS;
const KEY = "teacher-key";

/** vLLM's limits, and no setting left to the model's own defaults. */
const completionRequest = z.strictObject({
  model: z.literal("coder"),
  prompt: z.string().min(1),
  max_tokens: z.int().min(1),
  temperature: z.number().min(0).max(2),
  top_p: z.number().gt(0).max(1),
  top_k: z.literal(-1),
  min_p: z.literal(0),
  repetition_penalty: z.literal(1),
  logprobs: z.int().min(1).max(20).optional(),
  stop: z.array(z.string().min(1)).max(4).optional(),
  seed: z.uint32().optional(),
});

async function teacherThatSays(choice, key = KEY) {
  const bodies = [];
  const { url } = await serve(async (request, response) => {
    const send = (status, body) =>
      response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify(body));
    const refuse = (status, message) => send(status, { error: { message } });
    const { authorization } = request.headers;
    if (request.url !== "/v1/completions") return refuse(404, "Not Found");
    if (authorization !== `Bearer ${KEY}`)
      return refuse(401, `Bad key ${authorization.slice(7, 12)}…`);
    const { data, error } = completionRequest.safeParse(await json(request));
    if (!data) return refuse(400, error.message);
    bodies.push(data);
    const logprobs = data.logprobs ? choice.logprobs : null;
    const choices = [{ index: 0, ...choice, logprobs }];
    send(200, { object: "text_completion", model: data.model, choices });
  });
  const server = { label: '"one"', url: `${url}/v1`, key };
  return { bodies, ...(await serverTeacher(server, "coder", OPTIONS)) };
}

const logprob = Math.log(0.25);
const VLLM = { tokens: ["x"], token_logprobs: [logprob] };
const LLAMA_CPP = { content: [{ id: 7, token: "x", logprob }] };

test.each([
  ["vLLM's token", "x", "length", VLLM, "x"],
  ["llama.cpp's token", "x", "length", LLAMA_CPP, "x"],
  ["an end token", "", "stop", VLLM, null],
])("a server proposes %s", async (_, text, finish_reason, logprobs, read) => {
  const teacher = await teacherThatSays({ text, finish_reason, logprobs });
  expect(await teacher.propose(problem, "  ")).toEqual({
    text: read,
    probability: expect.closeTo(0.25),
  });
  expect(teacher.bodies).toMatchObject([
    { prompt: `${problem.prompt}  `, max_tokens: 1, temperature: 0 },
  ]);
});

test("a server's completion ends with the function", async () => {
  const text = "  return x\n\nassert add_0(1) == 5\n";
  const teacher = await teacherThatSays({ text, finish_reason: "stop" });
  expect(await teacher.complete(problem, "  ", 2 ** 47 + 5)).toBe(
    "    return x\n\n",
  );
  expect(teacher.bodies).toMatchObject([
    { temperature: 0.7, top_p: 1, max_tokens: 1024, seed: 5 },
  ]);
});

test.each([
  [{ text: "x", finish_reason: "abort" }, KEY, /no whole completion/],
  [{ text: "x", finish_reason: "length" }, KEY, /no log-probs/],
  [
    {},
    "wrong-key",
    /coder: the server "one" answered 401\. Check its key, which keyVariable names\.$/,
  ],
])("a server's fault is an error: %j", async (choice, key, message) => {
  const teacher = await teacherThatSays(choice, key);
  await expect(teacher.propose(problem, "")).rejects.toThrow(message);
});

test("a request ends with its batch, or at its deadline", async () => {
  const batch = new AbortController();
  const { url } = await serve(() => batch.abort());
  const server = { label: '"one"', url, key: null };
  const patient = await serverTeacher(server, "coder", OPTIONS);
  await expect(patient.propose(problem, "", batch.signal)).rejects.toThrow(
    /abort/,
  );
  const hasty = await serverTeacher(server, "coder", {
    ...OPTIONS,
    requestSeconds: 0.05,
  });
  await expect(hasty.propose(problem, "", never)).rejects.toThrow(
    /in 0.05 s.*raise requestSeconds/,
  );
});

test("a local model's greedy completion starts with its proposal", async () => {
  const options = { ...OPTIONS, maxTokens: 6, temperature: 0 };
  const teacher = await localTeacher(model("qwen3").folder, options);
  onTestFinished(() => teacher.close());
  const stopped = AbortSignal.abort(new Error("over"));
  await expect(teacher.complete(problem, "", 1, stopped)).rejects.toThrow(
    "over",
  );
  const [{ text, probability }, first] = await Promise.all([
    teacher.propose(problem, "  ", never),
    teacher.complete(problem, "  ", 1, never),
  ]);
  expect(text).toBeTruthy();
  expect(first.slice(0, 2 + text.length)).toBe(`  ${text}`);
  // The likeliest of fewer than 300 tokens.
  expect(probability).toBeGreaterThan(1 / 300);
  expect(probability).toBeLessThan(1);
});
