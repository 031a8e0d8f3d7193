/**
 * Makes a StableHLO module callable. TensorFlow runs one as an `XlaCallModule`
 * op inside a function, and compiles it at the first call. Arguments that the
 * function reads and assigns as variables are updated in place.
 */

import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { at } from "../../arrays.ts";
import { TYPE_CODES, type Type } from "./storage.ts";
import {
  attribute,
  execute,
  type Handle,
  platform,
  type Tensor,
} from "./tensorflow.ts";

export interface Module {
  text: string;
  inputs: Type[];
  outputs: Type[];
  /** The inputs that are variables. The module's last outputs replace them. */
  variables: number[];
}

/** A protobuf message as [field number, value] pairs. */
type Message = [number, number | string | Message][];

function encode(message: Message): Uint8Array {
  const writer = new BinaryWriter();
  for (const [field, value] of message) {
    if (typeof value === "number") {
      writer.tag(field, WireType.Varint).int64(value);
    } else {
      const bytes = Array.isArray(value) ? encode(value) : Buffer.from(value);
      writer.tag(field, WireType.LengthDelimited).bytes(bytes);
    }
  }
  return writer.finish();
}

// Field numbers are those of TensorFlow's attr_value, node_def, op_def and
// function protos.
const repeated = (field: number, values: Message[0][1][]): Message =>
  values.map((value) => [field, value]);
const single = (field: number, value: Message[0][1]): Message => [
  [field, value],
];
const pair = (first: string, second: string | Message): Message => [
  ...single(1, first),
  ...single(2, second),
];
const code = (type: Type): number => TYPE_CODES[type.element];
const RESOURCE = 20;

const attr = {
  string: (value: string): Message => single(2, value),
  integer: (value: number): Message => single(3, value),
  true: single(5, 1),
  type: (type: Type): Message => single(6, code(type)),
  shape: ({ shape }: Type): Message =>
    single(
      7,
      repeated(
        2,
        shape.map((size) => single(1, size)),
      ),
    ),
  list: (items: Message[]): Message => single(1, items.flat()),
};

function node(
  name: string,
  op: string,
  inputs: string[],
  attributes: Record<string, Message>,
): Message {
  const entries = Object.entries(attributes).map(([key, value]) =>
    pair(key, value),
  );
  return [...pair(name, op), ...repeated(3, inputs), ...repeated(5, entries)];
}

function functionDef(name: string, module: Module): Message {
  const { text, inputs, outputs, variables } = module;
  const results = outputs.slice(0, outputs.length - variables.length);
  const isVariable = (i: number): boolean => variables.includes(i);
  const dtype = (i: number): { dtype: Message } => ({
    dtype: attr.type(at(inputs, i)),
  });
  const argument = (name: string, type: number): Message => [
    ...single(1, name),
    ...single(3, type),
  ];

  const reads = variables.map((i) =>
    node(`read${i}`, "ReadVariableOp", [`in${i}`], dtype(i)),
  );
  const operands = inputs.map((_, i) =>
    isVariable(i) ? `read${i}:value:0` : `in${i}`,
  );
  const call = node("call", "XlaCallModule", operands, {
    version: attr.integer(9),
    module: attr.string(text),
    platforms: attr.list([attr.string(platform())]),
    Tin: attr.list(inputs.map(attr.type)),
    Tout: attr.list(outputs.map(attr.type)),
    Sout: attr.list(outputs.map(attr.shape)),
  });
  const writeNames = variables.map((i) => `write${i}`);
  const writes = variables.map((i, n) =>
    node(
      at(writeNames, n),
      "AssignVariableOp",
      [`in${i}`, `call:output:${results.length + n}`],
      dtype(i),
    ),
  );
  const signature: Message = [
    ...single(1, name),
    ...repeated(
      2,
      inputs.map((type, i) =>
        argument(`in${i}`, isVariable(i) ? RESOURCE : code(type)),
      ),
    ),
    ...repeated(
      3,
      results.map((type, i) => argument(`out${i}`, code(type))),
    ),
    ...single(17, 1), // is_stateful
    ...repeated(20, writeNames), // control_output
  ];
  return [
    ...single(1, signature),
    ...repeated(3, [...reads, call, ...writes]),
    ...repeated(
      4,
      results.map((_, i) => pair(`out${i}`, `call:output:${i}`)),
    ),
    ...single(5, pair("_XlaMustCompile", attr.true)),
    ...repeated(
      6,
      writeNames.map((write) => pair(write, write)),
    ),
  ];
}

let registered = 0;

export function registerModule(module: Module): (inputs: Tensor[]) => Handle[] {
  const name = `cohort_program_${registered++}`;
  const definition = Buffer.from(encode(functionDef(name, module)));
  // native/binding.cc picks this attribute up.
  const carrier = attribute.string(
    "_cohort_function",
    definition.toString("hex"),
  );
  execute("NoOp", [carrier], [], 0);
  const results = module.outputs.length - module.variables.length;
  return (inputs) => execute(name, [], inputs, results);
}
