/** The sizes and times that both ends of a connection go by. */

import type { ChannelOptions } from "@grpc/grpc-js";

export const MAX_MESSAGE_BYTES: number = 64 * 2 ** 20;
export const CHUNK_BYTES: number = 256 * 2 ** 10;
export const MAX_BATCH_GROUPS = 64;

export interface Timing {
  /** A server that leaves a ping or a handshake unanswered this long is frozen. */
  silenceMs: number;
  /** How long to keep trying a server that is unlisted or out of reach. */
  patienceMs: number;
}

export const TIMING: Timing = { silenceMs: 5000, patienceMs: 5000 };

const BOTH_ENDS: ChannelOptions = {
  "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
  "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
  "grpc-node.flow_control_window": 4 * 2 ** 20,
  "grpc.enable_channelz": 0,
};

export const SERVER_OPTIONS: ChannelOptions = {
  ...BOTH_ENDS,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 20_000,
};

export function clientOptions({ silenceMs }: Timing): ChannelOptions {
  return {
    ...BOTH_ENDS,
    "grpc.keepalive_time_ms": Math.ceil(silenceMs / 5),
    "grpc.keepalive_timeout_ms": silenceMs,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    // A proxy that is set for the Hub must not see the cluster's own traffic.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.enable_retries": 0,
    // Closing a channel then closes its connection.
    "grpc.use_local_subchannel_pool": 1,
  };
}
