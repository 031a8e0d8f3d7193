import type { Model, ModelOptions } from "../model.ts";

/** Makes a set of programs once for each model, so that trainers share their compiling. */
export function perModel<Programs>(
  make: (options: ModelOptions) => Programs,
): (model: Model) => Programs {
  const made = new WeakMap<Model, Programs>();
  return (model) => {
    const programs = made.get(model) ?? make(model.options);
    made.set(model, programs);
    return programs;
  };
}
