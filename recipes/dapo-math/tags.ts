/** The reasoning format. The template in `dapo-math.yaml` spells the same tags. */

const WORKING = "<start_working_out>";
export const END_WORKING = "<end_working_out>";
export const SOLUTION = "<SOLUTION>";
export const END_SOLUTION = "</SOLUTION>";

export function formatted(working: string, answer: string): string {
  return `${WORKING}${working}${END_WORKING}${SOLUTION}${answer}${END_SOLUTION}`;
}
