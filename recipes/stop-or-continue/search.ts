/**
 * The environment: a tree search over a solution's prefixes, which the policy
 * stops or continues. A group's episodes grow the same tree and differ only in
 * where they stop, so each answer of a teacher or the sandbox is found once.
 */

import { createHash } from "node:crypto";
import { z } from "zod";
import type {
  Environment,
  Episode,
  EpisodeContext,
  StepResult,
} from "../../lib/environments/define.ts";
import { CohortError } from "../../lib/errors.ts";
import { deriveSeed } from "../../lib/random.ts";
import { locateServer, type Servers } from "../../lib/servers/registry.ts";
import type { SearchOptions } from "./options.ts";
import { type Problem, type Teacher, testTeacher } from "./teacher.ts";
import { type Leaf, stateText, Tree } from "./tree.ts";

const MAX_REMEMBERED = 20_000;

const problemRow = z.object({
  prompt: z.string(),
  test: z.string(),
  entry_point: z.string(),
  canonical_solution: z.string().optional(),
});

export async function openSearch(
  options: SearchOptions,
  servers: Servers,
): Promise<Environment & { close(): Promise<void> }> {
  const teachers: Teacher[] = [];
  async function close(): Promise<void> {
    await Promise.all(teachers.map((teacher) => teacher.close?.()));
  }
  try {
    for (const teacher of options.teachers) {
      teachers.push(await openTeacher(teacher, options, servers));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { ...search(teachers, options), close };
}

async function openTeacher(
  teacher: SearchOptions["teachers"][number],
  options: SearchOptions,
  servers: Servers,
): Promise<Teacher> {
  if (teacher.type === "test") return testTeacher;
  if (teacher.type === "local") {
    const { localTeacher } = await import("./local-teacher.ts");
    return localTeacher(teacher.model, options);
  }
  const server = locateServer(teacher.server, servers);
  const { serverTeacher } = await import("./server-teacher.ts");
  return serverTeacher(server, teacher.model, options);
}

export function search(
  teachers: Teacher[],
  { maxContinues, leaves, timeoutSeconds }: SearchOptions,
): Environment {
  const once = memory();

  function create({ row, seed, run, signal }: EpisodeContext): Episode {
    const problem = problemOf(row);
    const tree = new Tree();
    let continues = 0;

    async function expand(): Promise<void> {
      const leaf = tree.next;
      if (!leaf) return;
      const proposals = await once(["propose", problem, leaf.prefix], () =>
        Promise.all(
          teachers.map((t) => t.propose(problem, leaf.prefix, signal)),
        ),
      );
      tree.expand(leaf, proposals);
    }

    async function passes(
      { prefix, open }: Leaf,
      teacher: Teacher,
      index: number,
    ): Promise<boolean> {
      const stream = deriveSeed(seed, index, prefix);
      const solution = open
        ? await once(["complete", problem, stream], () =>
            teacher.complete(problem, prefix, stream, signal),
          )
        : prefix;
      const source = problem.prompt + solution;
      const tests = [`${problem.test}\ncheck(${problem.entry_point})\n`];
      return once(["run", source, tests], async () => {
        const program = { source, tests, timeoutSeconds };
        const { status } = await run({ language: "python", ...program });
        return status === "passed";
      });
    }

    async function stop(): Promise<StepResult> {
      const results = await Promise.all(
        tree.leaves
          .slice(0, leaves)
          .flatMap((leaf) => teachers.map((t, i) => passes(leaf, t, i))),
      );
      const cr = results.filter(Boolean).length / results.length;
      const pr = cr > 0 ? 1 - continues / maxContinues : 0;
      return { done: true, finished: true, rewards: { cr, pr } };
    }

    return {
      async reset(): Promise<string> {
        await expand();
        return stateText(tree.state);
      },
      async step({ text }): Promise<StepResult> {
        const decision = /\p{L}+/u.exec(text)?.[0].toLowerCase();
        if (decision === "yes") return stop();
        if (decision !== "no") return { done: true, finished: true };
        await expand();
        continues++;
        if (continues === maxContinues || !tree.next) return stop();
        return { observation: stateText(tree.state) };
      },
    };
  }

  return { rewards: ["cr", "pr"], create };
}

function problemOf(row: unknown): Problem {
  const { data, error } = problemRow.safeParse(row);
  if (data) return data;
  throw new CohortError(
    `the row has no text in its ${String(error.issues[0]?.path[0])} column. The search needs prompt, test and entry_point.`,
  );
}

/** Does the work for each key once, unless it fails. The oldest are forgotten. */
function memory(): <T>(key: unknown[], work: () => Promise<T>) => Promise<T> {
  const results = new Map<string, Promise<unknown>>();
  return <T>(key: unknown[], work: () => Promise<T>): Promise<T> => {
    const hash = createHash("sha256").update(JSON.stringify(key)).digest("hex");
    const known = results.get(hash);
    if (known) return known as Promise<T>;
    const result = work();
    results.set(hash, result);
    result.catch(() => results.delete(hash));
    const [oldest = ""] = results.keys();
    if (results.size > MAX_REMEMBERED) results.delete(oldest);
    return result;
  };
}
