/** A TensorFlow resource variable, which a compiled program can update in place. */

import { at } from "../../arrays.ts";
import {
  executeAs,
  present,
  storageOf,
  TYPE_CODES,
  type Type,
  upload,
} from "./storage.ts";
import { attribute, execute, type Tensor, tf } from "./tensorflow.ts";

let named = 0;
/** TensorFlow caches a kernel for each name and shape for good, so names are used again. */
const freeNames: string[] = [];

/** A variable of zeros. Its handle presents itself as the tensor that it holds. */
export function newVariable(type: Type): { handle: Tensor; dispose(): void } {
  const { element, shape } = type;
  const code = TYPE_CODES[element];
  const dtype = attribute.type("dtype", code);
  const name = freeNames.pop() ?? `cohort_variable_${named++}`;
  const attributes = [
    dtype,
    attribute.shape("shape", shape),
    attribute.string("shared_name", name),
  ];
  const handle = tf.tidy(() => {
    const zero = upload(
      { dtype: "F32", shape: [], bytes: new Uint8Array(4) },
      element,
    );
    const operands = [tf.tensor1d(shape, "int32"), zero];
    const zeros = executeAs(
      element,
      "Fill",
      [attribute.type("T", code)],
      operands,
    );
    const resource = at(execute("VarHandleOp", attributes, [], 1), 0);
    const handle = present(resource, type, shape);
    execute("AssignVariableOp", [dtype], [handle, zeros], 0);
    return tf.keep(handle);
  });
  return {
    handle,
    dispose(): void {
      execute("DestroyResourceOp", [], [handle], 0);
      handle.dispose();
      freeNames.push(name);
    },
  };
}

/** Shares the variable's memory, so its next update is a copy while this is alive. */
export function readVariable(handle: Tensor): Tensor {
  const { element } = storageOf(handle);
  const dtype = attribute.type("dtype", TYPE_CODES[element]);
  return executeAs(element, "ReadVariableOp", [dtype], [handle]);
}
