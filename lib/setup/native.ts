/** The stages that compile against TensorFlow: the binding, and our kernels. */

import { readdirSync } from "node:fs";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { CpuKernels } from "../engine/engine.ts";
import { packageRoot } from "../package.ts";
import { KERNEL_FEATURES } from "./processor.ts";
import { fingerprint, type Stage } from "./stage.ts";
import { LIBRARIES } from "./tensorflow.ts";
import { run } from "./tools.ts";

const NATIVE = join(packageRoot, "native");
const TFJS = "node_modules/@tensorflow/tfjs-node-gpu";
const SHARED_LIBRARY = ["-std=c++17", "-shared", "-fPIC"];

const BINDING_FLAGS = [
  ...SHARED_LIBRARY,
  ...["-O1", "-DNAPI_VERSION=8", "-DNODE_GYP_MODULE_NAME=tfjs_binding"],
  // native/binding.cc stands in for these two.
  "-DTFE_OpSetAttrString=cohort_set_attr_string",
  "-DTF_NewTensor=cohort_new_tensor",
];

/** The one edit to the binding's source, whose version the lock file fixes. */
const ID_EDIT = [
  "next_tensor_id_++",
  "cohort_tensor_id(tfe_handle_map_)",
] as const;

const KERNEL_FLAGS = [
  ...SHARED_LIBRARY,
  ...["-O3", "-pthread", "-fvisibility=hidden", "-Wno-psabi"],
  // The source says where to fuse, so that no compiler changes a rounding.
  ...["-ffp-contract=off", "-fno-math-errno"],
];

/** A folder whose `node_modules` has TensorFlow.js, with its binding built. */
export function bindingStage(tensorflow: string): Stage {
  const manifests = ["package.json", "package-lock.json"].map((name) =>
    join(NATIVE, "runtime", name),
  );
  const ours = join(NATIVE, "binding.cc");
  const ids = join(NATIVE, "tensor_ids.h");
  const settings = [basename(tensorflow), BINDING_FLAGS, ID_EDIT];
  const name = `tfjs-${fingerprint(settings, [...manifests, ours, ids])}`;
  const path = join(dirname(tensorflow), name);
  const binding = join(TFJS, "lib/napi-v8/tfjs_binding.node");
  return {
    path,
    tools: ["compiler", "npm"],
    bytes: 350e6,
    async build(draft, { command, onProgress }): Promise<void> {
      onProgress({ task: "Installing TensorFlow.js" });
      await mkdir(draft);
      for (const file of manifests) {
        await copyFile(file, join(draft, basename(file)));
      }
      // The package's own install script would fetch TensorFlow 2.9.
      const options = ["--ignore-scripts", "--no-audit", "--loglevel=error"];
      await run(
        [...command("npm"), "ci", "--prefix", draft, ...options],
        'Cannot install TensorFlow.js. The first set-up needs the network: check the connection and "npm config get registry", then run again.',
      );

      onProgress({ task: "Compiling the TensorFlow binding" });
      const backend = join(draft, TFJS, "binding/tfjs_backend.cc");
      const source = await readFile(backend, "utf8");
      await writeFile(backend, source.replace(...ID_EDIT));
      await mkdir(dirname(join(draft, binding)), { recursive: true });
      await run(
        [
          ...command("compiler"),
          ...BINDING_FLAGS,
          ...["-I", join(draft, "node_modules/node-api-headers/include")],
          ...["-include", ids],
          backend,
          join(draft, TFJS, "binding/tfjs_binding.cc"),
          ours,
          ...against(tensorflow, join(path, binding)),
          ...["-o", join(draft, binding)],
        ],
        "Cannot compile the TensorFlow binding. Set CXX to a C++17 compiler, such as g++ 10 or later.",
      );
    },
  };
}

/** The shared library of our kernels for one instruction set. */
export function kernelStage(
  tensorflow: string,
  kernels: Exclude<CpuKernels, "none">,
): Stage {
  const folder = join(NATIVE, "kernels");
  const sources = readdirSync(folder)
    .filter((name) => /^\w.*\.(cc|h)$/.test(name))
    .sort()
    .map((name) => join(folder, name));
  const flags = [...KERNEL_FLAGS, ...KERNEL_FEATURES[kernels].map(flagOf)];
  const hash = fingerprint([basename(tensorflow), flags], sources);
  const path = join(dirname(tensorflow), `kernels-${kernels}-${hash}.node`);
  return {
    path,
    tools: ["compiler"],
    bytes: 20e6,
    async build(draft, { command, onProgress }): Promise<void> {
      onProgress({ task: `Compiling the ${kernels} kernels` });
      await run(
        [
          ...command("compiler"),
          ...flags,
          join(folder, "library.cc"),
          ...against(tensorflow, path),
          ...["-o", draft],
        ],
        `Cannot compile the ${kernels} kernels. Set CXX to a newer compiler, or run without them: --set engine.kernels=none.`,
      );
    },
  };
}

/** The compiler's name for a feature: `-mavx512bf16`, but `-mamx-tile`. */
function flagOf(feature: string): string {
  return `-m${feature.replace("_", feature.startsWith("amx") ? "-" : "")}`;
}

/** `library` finds TensorFlow by a relative path, so the cache can be moved. */
function against(tensorflow: string, library: string): string[] {
  return [
    ...["-isystem", join(tensorflow, "include"), "-L", tensorflow],
    ...LIBRARIES.map((name) => `-l:${name}`),
    `-Wl,-rpath,$ORIGIN/${relative(dirname(library), tensorflow)}`,
  ];
}
