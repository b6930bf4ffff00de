import { isIPv4 } from 'node:net';
import koffi from 'koffi';

// Asks Linux about one TCP socket, as sock_diag(7) describes. It takes microseconds, where /proc lists every socket.

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_DGRAM, SOCK_CLOEXEC, MSG_DONTWAIT] = [2, 0x80000, 0x40];
const [NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, IPPROTO_TCP] = [4, 20, 1, 6];
/** Offsets in a netlink message that holds an `inet_diag_req_v2`, and in one that holds an `inet_diag_msg`. */
const REQUEST = { family: 16, ports: 24, source: 28, destination: 44, cookie: 64, end: 72 };
const REPLY = { type: 4, ports: 20, uid: 80, inode: 84, end: 88 };

const libc = koffi.load(null);
const socket = libc.func('int socket(int, int, int)');
const send = libc.func('long send(int, const void *, size_t, int)');
const recv = libc.func('long recv(int, void *, size_t, int)');
const close = libc.func('int close(int)');

/** `::1` is IPv6's only loopback address. */
const bytesOf = (address: string): number[] =>
  isIPv4(address) ? address.split('.').map(Number) : [...Array<number>(15).fill(0), 1];

function requestFor(from: Endpoint, to: Endpoint): Buffer {
  const request = Buffer.alloc(REQUEST.end);
  request.writeUInt32LE(REQUEST.end, 0);
  request.writeUInt16LE(SOCK_DIAG_BY_FAMILY, 4);
  request.writeUInt16LE(NLM_F_REQUEST, 6);
  request.set([isIPv4(from.address) ? AF_INET : AF_INET6, IPPROTO_TCP], REQUEST.family);
  request.writeUInt16BE(from.port, REQUEST.ports);
  request.writeUInt16BE(to.port, REQUEST.ports + 2);
  request.set(bytesOf(from.address), REQUEST.source);
  request.set(bytesOf(to.address), REQUEST.destination);
  return request.fill(0xff, REQUEST.cookie);
}

/** The socket at `from` that is connected to `to`. Undefined if there is none, or the system does not answer this. */
export function describeSocket(from: Endpoint, to: Endpoint): { uid: number; inode: number } | undefined {
  const descriptor: number = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (descriptor < 0) return undefined;
  const [request, reply] = [requestFor(from, to), Buffer.alloc(REPLY.end)];
  // Linux has queued its answer by the time that `send` returns.
  send(descriptor, request, request.length, 0);
  const length: number = recv(descriptor, reply, reply.length, MSG_DONTWAIT);
  close(descriptor);
  if (length < REPLY.end || reply.readUInt16LE(REPLY.type) !== SOCK_DIAG_BY_FAMILY) return undefined;
  // For want of such a connection, Linux describes a listener on that port.
  if (reply.readUInt32BE(REPLY.ports) !== request.readUInt32BE(REQUEST.ports)) return undefined;
  return { uid: reply.readUInt32LE(REPLY.uid), inode: reply.readUInt32LE(REPLY.inode) };
}
