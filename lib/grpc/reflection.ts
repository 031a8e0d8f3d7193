/** Describes a server's services to tools such as grpcurl. */

import { join } from "node:path";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { loadSync } from "@grpc/proto-loader";
import { ReflectionService } from "@grpc/reflection";
import { protoPath as healthProto } from "grpc-health-check";
import { packageRoot } from "../package.ts";

/** Of the health service, and of the named files in `proto/cohort/v1/`. */
export function reflectionOf(protos: string[]): ReflectionService {
  const files = protos.map((name) =>
    join(packageRoot, "proto/cohort/v1", name),
  );
  const definition = loadSync([...files, healthProto], { keepCase: true });
  for (const type of Object.values(definition)) {
    if (!Array.isArray(type.fileDescriptorProtos)) continue;
    type.fileDescriptorProtos = type.fileDescriptorProtos.map(withMapsNamed);
  }
  return new ReflectionService(definition);
}

/**
 * The loader leaves "Entry" off the name of a map's type. Go's protobuf then
 * refuses the whole file, and the health service has a map.
 */
function withMapsNamed(descriptor: Buffer): Buffer {
  const file = fromBinary(FileDescriptorProtoSchema, descriptor);
  for (const { field, nestedType } of file.messageType) {
    for (const type of nestedType) {
      if (!type.options?.mapEntry || type.name.endsWith("Entry")) continue;
      const map = field.find(({ typeName }) => typeName === type.name);
      type.name += "Entry";
      if (map) map.typeName = type.name;
    }
  }
  return Buffer.from(toBinary(FileDescriptorProtoSchema, file));
}
