/** Who may call a gRPC server, and how a client knows that server. */

import { createHash, timingSafeEqual } from "node:crypto";
import { createSecureContext } from "node:tls";
import {
  ChannelCredentials,
  Metadata,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  status,
} from "@grpc/grpc-js";
import { InputError, messageOf } from "../errors.ts";

export interface GrpcSecurity {
  /** Shared by the cluster's services. Null lets anyone call. */
  token: string | null;
  /**
   * In PEM. A server shows `cert` and `key`. A client trusts `ca`, or with none
   * the public authorities. Null is plain text.
   */
  tls: { cert: Buffer | null; key: Buffer | null; ca: Buffer | null } | null;
}

/** Health and reflection tell nothing of any job. */
const OPEN_PATH = /^\/grpc\.(health|reflection)\./;

export function serverCredentials({ tls }: GrpcSecurity): ServerCredentials {
  if (!tls) return ServerCredentials.createInsecure();
  const { cert, key } = tls;
  if (!cert || !key) {
    throw new InputError(
      "A gRPC server with TLS needs a certificate and its key. Set COHORT_GRPC_TLS_CERT and COHORT_GRPC_TLS_KEY.",
    );
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new InputError(
      `COHORT_GRPC_TLS_CERT and COHORT_GRPC_TLS_KEY must name a PEM certificate and its own unencrypted key (${messageOf(error)}).`,
    );
  }
  const pair = { cert_chain: cert, private_key: key };
  return ServerCredentials.createSsl(null, [pair], false);
}

/** Refuses a call by its headers, before any of its message is read. */
export function tokenCheck({ token }: GrpcSecurity): ServerInterceptor[] {
  if (token === null) return [];
  const expected = digest(bearer(token));
  const interceptor: ServerInterceptor = ({ path }, call) =>
    new ServerInterceptingCall(call, {
      start: (begin) =>
        begin({
          onReceiveMetadata(metadata, next): void {
            const given = digest(String(metadata.get("authorization")[0]));
            if (OPEN_PATH.test(path) || timingSafeEqual(given, expected)) {
              next(metadata);
            } else {
              call.sendStatus({
                code: status.UNAUTHENTICATED,
                details:
                  "The token is missing or wrong. Give every service the same COHORT_GRPC_TOKEN.",
              });
            }
          },
        }),
    });
  return [interceptor];
}

export interface ClientIdentity {
  credentials: ChannelCredentials;
  metadata: Metadata;
}

export function clientIdentity({ token, tls }: GrpcSecurity): ClientIdentity {
  const metadata = new Metadata();
  if (token !== null) metadata.set("authorization", bearer(token));
  if (!tls) {
    return { credentials: ChannelCredentials.createInsecure(), metadata };
  }
  if (tls.ca && !tls.ca.includes("CERTIFICATE-----")) {
    throw new InputError("COHORT_GRPC_TLS_CA must name PEM certificates.");
  }
  return { credentials: ChannelCredentials.createSsl(tls.ca), metadata };
}

/** Checked here, because gRPC's own complaint would quote the token. */
function bearer(token: string): string {
  if (/^[!-~]{1,4096}$/.test(token)) return `Bearer ${token}`;
  throw new InputError(
    "COHORT_GRPC_TOKEN must be 1 to 4096 ASCII characters, with no space or line break.",
  );
}

/** Digests are of one length, so a comparison tells nothing of the token's. */
function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
