/** A slow task's report of how far it has come. */
export interface Progress {
  /** What is being done, such as "Downloading model.safetensors". */
  task: string;
  /** Given together, for tasks that can count their work. */
  done?: number;
  total?: number;
  unit?: "bytes" | "prompts";
}

export type OnProgress = (progress: Progress) => void;
