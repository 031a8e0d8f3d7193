/** What an update is told. A job's `optimizer` section is one of these. */

export interface MomentSettings {
  betas: [number, number];
  epsilon: number;
}

interface CommonSettings {
  learningRate: number;
  weightDecay: number;
  /** The gradient is scaled down to this norm. */
  maxGradNorm: number | null;
}

export interface AdamWSettings extends CommonSettings, MomentSettings {
  type?: "adamw" | "adamw8bit";
}

export interface MuonSettings extends CommonSettings {
  type: "muon";
  momentum: number;
  nesterov: boolean;
  scale: "adamw" | "original";
  /** For what is not a layer's matrix. */
  adamw: MomentSettings & { learningRate: number | null };
}

export type OptimizerSettings = AdamWSettings | MuonSettings;
