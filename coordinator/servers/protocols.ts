import type { Protocol } from './kit/socket-server.ts';

/** The wire protocols that a coordinator can serve beside HTTP. Each name gives a flag, such as `--hs2-port`. */
export const PROTOCOLS = {
  hs2: { title: 'HiveServer2', clients: 'impala-shell, impyla and JDBC', load: () => import('./hs2/index.ts') },
} satisfies Record<string, Protocol>;

export type ProtocolName = keyof typeof PROTOCOLS;

export const PROTOCOL_NAMES = Object.keys(PROTOCOLS) as ProtocolName[];

/** A protocol is served only if it has a port. In a coordinator's options, 0 takes a free one. */
export type ProtocolPorts = { [Name in ProtocolName as `${Name}Port`]?: number | undefined };
