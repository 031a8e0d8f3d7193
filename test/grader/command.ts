/** Prints the grades of the request in its argument, ignoring Ctrl-C. */

import { createGrader } from "../../services/grader/grader.ts";

process.on("SIGINT", () => {});
const request = JSON.parse(process.argv[2] ?? "");
console.log(JSON.stringify(await createGrader().grade(request)));
