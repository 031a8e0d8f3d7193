/** Serves a grader. Each group is answered as soon as it is graded. */

import { PassThrough } from "node:stream";
import { status } from "@grpc/grpc-js";
import { InputError } from "../errors.ts";
import type { GraderClient } from "../transport/transport.ts";
import type {
  GradeGroupsRequest,
  GradeGroupsResponse,
  GraderServiceServer,
} from "./generated/cohort/v1/grader.ts";
import {
  decodeGroup,
  decodeProgram,
  decodeRewards,
  encodeGrade,
  encodeResult,
} from "./grader-wire.ts";
import { streaming, unary } from "./handlers.ts";
import { MAX_BATCH_GROUPS } from "./limits.ts";
import { statusOf } from "./status.ts";

export function graderService(grader: GraderClient): GraderServiceServer {
  function gradeGroups(
    { job, rewardsJson, groups }: GradeGroupsRequest,
    signal: AbortSignal,
  ): AsyncIterable<GradeGroupsResponse> {
    if (groups.length > MAX_BATCH_GROUPS) {
      throw new InputError(
        `A call may have ${MAX_BATCH_GROUPS} groups, not ${groups.length}. Send them in several.`,
      );
    }
    const rewards = decodeRewards(rewardsJson);
    const answers = new PassThrough({ objectMode: true });
    const grading = groups.map(decodeGroup).map(async (group, index) => {
      try {
        const grades = await grader.grade({ job, rewards, ...group }, signal);
        answers.write({ index, grades: grades.map(encodeGrade) });
      } catch (error) {
        const { code, details } = statusOf(error, status.UNAVAILABLE);
        const refusal = { code, message: details };
        answers.write({ index, grades: [], refusal });
      }
    });
    void Promise.all(grading).then(() => answers.end());
    return answers;
  }

  return {
    checkRewards: unary(status.UNAVAILABLE, async ({ rewardsJson }) => {
      await grader.check(decodeRewards(rewardsJson));
      return {};
    }),
    gradeGroups: streaming(status.UNAVAILABLE, gradeGroups),
    runProgram: unary(status.UNAVAILABLE, async ({ programJson }, signal) =>
      encodeResult(await grader.run(decodeProgram(programJson), signal)),
    ),
  };
}
