import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { chooseDevice } from "../../lib/engine/device.ts";
import { engineEnvironment } from "../../lib/engine/environment.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { InputError, OutageError } from "../../lib/errors.ts";
import { loadJob } from "../../lib/job/load.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { MemoryPlanner } from "../../services/learner/memory/fit.ts";
import { H100, nvidiaSmi, uuidOf } from "../setup/nvidia-smi.ts";
import { scratch } from "../setup/scratch.ts";

/** TensorFlow's CPU build stands for one that cannot open the GPU. */
vi.mock("../../lib/setup/runtime.ts", async (original) => {
  const { ensureRuntime } = await original();
  return {
    ensureRuntime: async () => ({
      ...(await ensureRuntime({ kernels: "none" })),
      cuda: cudaFolder(),
    }),
  };
});

function cudaFolder() {
  const folder = scratch();
  mkdirSync(join(folder, "nvidia/cublas"), { recursive: true });
  return folder;
}

const smi = nvidiaSmi();
const folder = join(import.meta.dirname, "../fixtures/models/qwen2");

beforeEach(() => {
  smi.answer([H100, { ...H100, "memory.free": 20_000 }]);
  vi.stubEnv("PATH", smi.PATH).stubEnv("COHORT_DEVICE", "");
  vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
});

test.each([
  [undefined, 0],
  ["1,0", 1],
  [uuidOf(1).slice(0, 9), 1],
])(
  "with CUDA_VISIBLE_DEVICES %s, auto takes GPU %i and says so",
  (visible, index) => {
    vi.stubEnv("CUDA_VISIBLE_DEVICES", visible);
    expect(chooseDevice("auto")).toMatchObject({
      gpu: { uuid: uuidOf(index) },
      notice: `Using GPU ${index} (NVIDIA H100 80GB HBM3).`,
    });
  },
);

test.each([
  ["no NVIDIA driver", () => vi.stubEnv("PATH", "")],
  [
    "version mismatch",
    () =>
      smi.answer("Failed to initialize NVML: Driver/library version mismatch"),
  ],
  [
    "470.82.01, is too old",
    () => smi.answer([{ ...H100, driver_version: "470.82.01" }]),
  ],
  [
    "compute capability 6.0",
    () => smi.answer([{ ...H100, compute_cap: "6.0" }]),
  ],
  [
    "does not report its memory",
    () => smi.answer([{ ...H100, "memory.free": "[N/A]" }]),
  ],
  ['CUDA_VISIBLE_DEVICES is ""', () => vi.stubEnv("CUDA_VISIBLE_DEVICES", "")],
  [
    'CUDA_VISIBLE_DEVICES is "2"',
    () => vi.stubEnv("CUDA_VISIBLE_DEVICES", "2"),
  ],
])(
  "%s: auto takes the CPU and says why, and gpu is refused",
  (reason, arrange) => {
    arrange();
    const { gpu, notice } = chooseDevice("auto");
    expect(gpu).toBeNull();
    expect(notice).toMatch(new RegExp(`^Using the CPU: .*${reason}`));
    expect(() => chooseDevice("gpu")).toThrow(InputError);
    expect(() => chooseDevice("gpu")).toThrow(reason);
  },
);

test("COHORT_DEVICE says what auto means, and a job's own device comes first", () => {
  vi.stubEnv("COHORT_DEVICE", "cpu");
  expect(chooseDevice("auto")).toEqual({ gpu: null, notice: null });
  expect(chooseDevice("gpu").gpu.index).toBe(0);
  vi.stubEnv("COHORT_DEVICE", "cuda");
  expect(() => chooseDevice()).toThrow('COHORT_DEVICE is "cuda"');
});

test("a GPU that TensorFlow cannot open is an error, also under auto", async () => {
  const starting = startEngine({
    folder,
    precision: "bf16",
    longestSequence: 8,
  });
  await expect(starting).rejects.toThrow(OutageError);
  await expect(starting).rejects.toThrow("TensorFlow cannot open it");
});

test("an engine sees its one GPU and our CUDA first, or else no GPU", () => {
  vi.stubEnv("LD_LIBRARY_PATH", "/driver").stubEnv("XLA_FLAGS", "--own");
  const cuda = cudaFolder();
  const setting = { threads: 1, kernels: "gpu", runtime: { cuda } };
  expect(engineEnvironment({ ...setting, ...chooseDevice() })).toMatchObject({
    CUDA_VISIBLE_DEVICES: uuidOf(0),
    LD_LIBRARY_PATH: `${cuda}/nvidia/cublas/lib:/driver`,
    XLA_FLAGS: `--xla_gpu_cuda_data_dir="${cuda}/nvidia/cuda_nvcc" --own`,
  });
  expect(engineEnvironment(setting).CUDA_VISIBLE_DEVICES).toBe("-1");
});

test.each([
  ["amx", "bf16", "1"],
  ["avx512", "bf16", "1"],
  ["avx2", "bf16", "1"],
  ["amx", "float32", "4"],
  ["none", "bf16", "4"],
])("of four threads, %s in %s leaves XLA %s", (kernels, precision, left) => {
  const setting = { threads: 4, kernels, precision, runtime: {} };
  expect(engineEnvironment(setting).TF_NUM_INTRAOP_THREADS).toBe(left);
});

test("an engine with half a GPU plans for that half, and leaves the rest free", () => {
  vi.stubEnv("COHORT_GPU_SHARE", "0.5");
  expect(planned([]).available).toBe((81_559 / 2) * 2 ** 20);
  const setting = { ...chooseDevice(), runtime: { cuda: cudaFolder() } };
  expect(engineEnvironment(setting).TF_DEVICE_MIN_SYS_MEMORY_IN_MB).toBe(
    String(Math.ceil(80_995 - 81_559 / 2)),
  );
});

/** For Qwen2.5-7B's shape, whose bf16 weights take 15.2 GB. */
function planned(settings, stored = {}) {
  const architecture = {
    ...readArchitecture(folder),
    ...{ layers: 28, hidden: 3584, heads: 28, kvHeads: 4, headDim: 128 },
    ...{ mlp: 18_944, vocab: 152_064 },
  };
  const job = loadJob("quickstart", ["sampling.maxTokens=256", ...settings]);
  const train = [{ messages: [], place: "row" }];
  const data = {
    train,
    eval: [],
    sft: [],
    longest: { train: 800, eval: 0, sft: 0 },
  };
  const inputs = { job, data, model: { folder, architecture }, context: 4096 };
  const prompts = { shared: 20, usualPrompt: 100, longestPrompt: 200 };
  return new MemoryPlanner(inputs, { ...stored, ...job.engine }, true).fit({
    train: prompts,
    eval: prompts,
    sft: prompts,
  });
}

test("a job is planned for the GPU's free memory, or refused", () => {
  const roomy = planned([]);
  expect(roomy.available).toBe(80_995 * 2 ** 20);
  expect(roomy.plan).toMatchObject({
    device: "gpu",
    kernels: "gpu",
    recompute: false,
  });
  expect(() => planned(["engine.kernels=avx2"])).toThrow("which is for a CPU");
  vi.stubEnv("CUDA_VISIBLE_DEVICES", "1");
  const tight = planned([]);
  expect(tight.estimate.peak).toBeLessThan(20_000 * 2 ** 20);
  expect(tight.plan.microBatchTokens).toBeLessThan(roomy.plan.microBatchTokens);
  expect(() => planned(["precision=float32"])).toThrow(
    "of GPU memory, but only 21.0 GB",
  );
});

test("a run keeps its plan on its own kind of device, and is planned afresh on the other", () => {
  const stored = { device: "cpu", kernels: "avx2", cacheTokens: 999 };
  expect(planned([], stored).plan).toEqual(planned([]).plan);
  const own = { device: "gpu", kernels: "gpu", cacheTokens: 999 };
  expect(planned([], own).plan).toMatchObject(own);
});
