/**
 * Lists of numbers as bytes, each in the narrowest type that holds it exactly.
 * The bytes are little-endian, as on every machine that runs Cohort.
 */

const ARRAYS = {
  u8: Uint8Array,
  u32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
};

type Type = keyof typeof ARRAYS;

export const TYPES = Object.keys(ARRAYS) as Type[];

/** Where a list lies among the bytes. */
type Slot = [type: Type, offset: number, length: number];

export class Packer {
  readonly #lists: [Slot, number[]][] = [];
  #size = 0;

  add(values: number[]): Slot {
    const type = narrowest(values);
    const width = ARRAYS[type].BYTES_PER_ELEMENT;
    const offset = Math.ceil(this.#size / width) * width;
    const slot: Slot = [type, offset, values.length];
    this.#lists.push([slot, values]);
    this.#size = offset + width * values.length;
    return slot;
  }

  bytes(): Buffer {
    const buffer = new ArrayBuffer(this.#size);
    for (const [[type, offset, length], values] of this.#lists) {
      const array = new ARRAYS[type](buffer, offset, length);
      // `array.set` is ten times slower on a list that V8 keeps as boxed numbers.
      for (let i = 0; i < length; i++) array[i] = values[i] as number;
    }
    return Buffer.from(buffer);
  }
}

/**
 * The function takes slots in the order of packing, and throws for one that is not
 * within the bytes that are left. So no bytes are unpacked twice.
 */
export function unpacker(bytes: Uint8Array): (slot: Slot) => number[] {
  // A copy, since a Buffer need not start at a multiple of any type's width.
  const { buffer } = new Uint8Array(bytes);
  let end = 0;
  return ([type, offset, length]) => {
    if (offset < end) throw new RangeError("Two lists overlap.");
    const array = new ARRAYS[type](buffer, offset, length);
    end = offset + array.byteLength;
    return type[0] === "u" ? wholeNumbers(array) : fractions(array);
  };
}

function narrowest(values: number[]): Type {
  let bits = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i] as number;
    if (!Object.is(value >>> 0, value)) {
      return values.every((one) => Math.fround(one) === one) ? "f32" : "f64";
    }
    bits |= value;
  }
  return bits >>> 8 === 0 ? "u8" : "u32";
}

// Two copies of one loop. V8 learns what each makes, and with a single one it
// would store ids as doubles, and convert them at every later use.
function wholeNumbers(array: ArrayLike<number>): number[] {
  const values = new Array<number>(array.length);
  for (let i = 0; i < values.length; i++) values[i] = array[i] as number;
  return values;
}

function fractions(array: ArrayLike<number>): number[] {
  const values = new Array<number>(array.length);
  for (let i = 0; i < values.length; i++) values[i] = array[i] as number;
  return values;
}
