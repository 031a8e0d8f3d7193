/**
 * How a tensor is stored. TensorFlow.js knows only float32, int32 and bool, so a
 * bf16 or packed matrix presents itself as the float32 matrix that it stands for,
 * and bytes as int32. Only compiled programs can read one.
 */

import { at } from "../../arrays.ts";
import type { StoredTensor } from "../../model/safetensors.ts";
import {
  type Attribute,
  adopt,
  attribute,
  execute,
  fromBytes,
  type Handle,
  type Tensor,
  tf,
} from "./tensorflow.ts";

/** TensorFlow's code for each element type, named much as in StableHLO. */
export const TYPE_CODES = { f32: 1, i32: 3, u8: 4, i1: 10, bf16: 14, f16: 19 };

export type ElementType = keyof typeof TYPE_CODES;

export interface Type {
  element: ElementType;
  shape: number[];
}

const unusual = new WeakMap<object, Type>();

export function elementOf(dtype: string): ElementType {
  if (dtype === "int32") return "i32";
  return dtype === "bool" ? "i1" : "f32";
}

export function dtypeOf(element: ElementType): "float32" | "int32" | "bool" {
  if (element === "i32" || element === "u8") return "int32";
  return element === "i1" ? "bool" : "float32";
}

export function storageOf(tensor: Tensor): Type {
  return (
    unusual.get(tensor.dataId) ?? {
      element: elementOf(tensor.dtype),
      shape: tensor.shape,
    }
  );
}

/** The tensor of shape `shape` that a handle of type `type` stands for. */
export function present(handle: Handle, type: Type, shape: number[]): Tensor {
  const dtype = TYPE_CODES[elementOf(dtypeOf(type.element))];
  const tensor = adopt({ id: handle.id, shape, dtype });
  unusual.set(tensor.dataId, type);
  return tensor;
}

/** Runs an op whose result TensorFlow.js may have no type for. */
export function executeAs(
  element: ElementType,
  op: string,
  attributes: Attribute[],
  inputs: Tensor[],
): Tensor {
  const handle = at(execute(op, attributes, inputs, 1), 0);
  return present(handle, { element, shape: handle.shape }, handle.shape);
}

/** The tensor's values as `element`. It shares their memory if they are that already. */
export function castTo(tensor: Tensor, element: ElementType): Tensor {
  const types = [
    attribute.type("SrcT", TYPE_CODES[storageOf(tensor).element]),
    attribute.type("DstT", TYPE_CODES[element]),
  ];
  return executeAs(element, "Cast", types, [tensor]);
}

export function uploadBytes(bytes: Uint8Array, shape: number[]): Tensor {
  const handle = fromBytes(bytes, shape, TYPE_CODES.u8);
  return present(handle, { element: "u8", shape }, shape);
}

/** Copies a checkpoint's tensor to the device, as `element`. */
export function upload(stored: StoredTensor, element: ElementType): Tensor {
  const { dtype, shape, bytes } = stored;
  const source = ({ F32: "f32", BF16: "bf16", F16: "f16" } as const)[dtype];
  const width = source === "f32" ? 4 : 2;
  const types = [
    attribute.type("T", TYPE_CODES.u8),
    attribute.type("type", TYPE_CODES[source]),
  ];
  return tf.tidy(() => {
    const raw = uploadBytes(bytes, [...shape, width]);
    const values = executeAs(source, "Bitcast", types, [raw]);
    return source === element ? values : castTo(values, element);
  });
}
