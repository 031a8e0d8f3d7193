/** TensorBoard's file format: `Event` messages, each framed as a TFRecord. */

import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import crc32c from "crc-32/crc32c.js";
import type { Point } from "../points.ts";

// Field numbers, from TensorBoard's event.proto, summary.proto and tensor.proto.
const EVENT = { time: 1, step: 2, fileVersion: 3, summary: 5, sessionLog: 7 };
const SESSION_LOG = { status: 1 };
const SUMMARY = { value: 1 };
const VALUE = { tag: 1, simpleValue: 2, tensor: 8, metadata: 9 };
const METADATA = { pluginData: 1 };
const PLUGIN_DATA = { pluginName: 1 };
const TENSOR = { dtype: 1, stringValue: 8 };
const STATUS_START = 1;
const DT_STRING = 7;

const { Bit32, Bit64, LengthDelimited, Varint } = WireType;

/** Its START makes a reader drop what it has from any earlier file of the run. */
export function fileHead(time: number, jobText: string): Buffer {
  const version = event(time, 0);
  version.tag(EVENT.fileVersion, LengthDelimited).string("brain.Event:2");

  const start = event(time, 0);
  open(start, EVENT.sessionLog).tag(SESSION_LOG.status, Varint);
  start.int32(STATUS_START).join();

  const job = event(time, 0);
  open(open(job, EVENT.summary), SUMMARY.value);
  job.tag(VALUE.tag, LengthDelimited).string("job");
  open(job, VALUE.tensor).tag(TENSOR.dtype, Varint).int32(DT_STRING);
  // The page takes Markdown, where an indented block is shown as it is.
  const block = jobText.replace(/^/gm, "    ");
  job.tag(TENSOR.stringValue, LengthDelimited).string(block).join();
  open(open(job, VALUE.metadata), METADATA.pluginData);
  job.tag(PLUGIN_DATA.pluginName, LengthDelimited).string("text");
  job.join().join().join().join();

  return Buffer.concat([version, start, job].map(record));
}

export function pointRecord(started: number, point: Point): Buffer {
  const writer = event(started + point.seconds, point.step);
  open(writer, EVENT.summary);
  for (const [name, value] of point.values) {
    open(writer, SUMMARY.value);
    writer.tag(VALUE.tag, LengthDelimited).string(`${point.section}/${name}`);
    // The writer refuses a double that is too large, but takes infinity.
    writer.tag(VALUE.simpleValue, Bit32).float(Math.fround(value)).join();
  }
  return record(writer.join());
}

function event(time: number, step: number): BinaryWriter {
  const writer = new BinaryWriter().tag(EVENT.time, Bit64).double(time);
  return writer.tag(EVENT.step, Varint).int64(step);
}

/** Begins a nested message, which `join` ends. */
function open(writer: BinaryWriter, field: number): BinaryWriter {
  return writer.tag(field, LengthDelimited).fork();
}

function record(writer: BinaryWriter): Buffer {
  const data = writer.finish();
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(data.length));
  return Buffer.concat([length, checksum(length), data, checksum(data)]);
}

/** CRC-32C, rotated and offset as the format asks. */
function checksum(bytes: Uint8Array): Buffer {
  const crc = crc32c.buf(bytes);
  const masked = Buffer.alloc(4);
  masked.writeUInt32LE((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0);
  return masked;
}
