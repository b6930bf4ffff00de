import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { getOrCreate } from '../../base/index.ts';
import type { Endpoint } from './socket-diag.ts';

/** Gives the uid of the open socket at `from` that is connected to `to`. Both are on loopback. */
type FindOwner = (from: Endpoint, to: Endpoint) => Promise<number | undefined>;

const LONGEST_PAUSE_MS = 250;

/** As Linux prints it: the address in 32-bit words of the machine's byte order. `::1` is IPv6's only loopback address. */
function procEndpoint({ address, port }: Endpoint, table: 'tcp' | 'tcp6'): string {
  const bytes = Buffer.alloc(16);
  bytes.set(isIPv4(address) ? [255, 255, ...address.split('.').map(Number)] : [0, 0, 0, 0, 0, 1], 10);
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex', table === 'tcp' ? 12 : 0)}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

/** A socket that is closed, or not yet accepted, has no inode, and may show the uid of root whoever made it. */
const ownerOf = ({ uid, inode }: { uid: number; inode: number }): number | undefined => (inode === 0 ? undefined : uid);

export const findOwnerInProc: FindOwner = async (from, to) => {
  // Java reaches an IPv4 address through an IPv6 socket.
  for (const table of isIPv4(from.address) ? (['tcp', 'tcp6'] as const) : (['tcp6'] as const)) {
    const text = await readFile(`/proc/net/${table}`, 'latin1').catch(() => '');
    const lines = new RegExp(` ${procEndpoint(from, table)} ${procEndpoint(to, table)} (.*)`, 'g');
    for (const [, fields = ''] of text.matchAll(lines)) {
      const [, , , , uid, , inode] = fields.split(/ +/);
      const owner = ownerOf({ uid: Number(uid), inode: Number(inode) });
      if (owner !== undefined) return owner;
    }
  }
  return undefined;
};

/** Some sandboxes and kernels lack the quick way. */
export const findOwnerOnLinux: FindOwner = async (from, to) => {
  const found = (await import('./socket-diag.ts')).describeSocket(from, to);
  return found ? ownerOf(found) : findOwnerInProc(from, to);
};

/** Unless root runs it, lsof sees only the user's own sockets. */
export const findOwnerWithLsof: FindOwner = async (from, to) => {
  const spell = ({ address, port }: Endpoint): string => `${isIPv4(address) ? address : `[${address}]`}:${port}`;
  const listing = await new Promise<string>((resolve) => {
    execFile('lsof', ['-nPw', `-iTCP:${from.port}`, '-Fun'], (_, stdout) => resolve(stdout));
  });
  const holder = listing.split(/^p/m).find((fields) => fields.includes(`\nn${spell(from)}->${spell(to)}\n`));
  const uid = /^u(\d+)$/m.exec(holder ?? '')?.[1];
  return uid === undefined ? undefined : Number(uid);
};

const findOwner = process.platform === 'linux' ? findOwnerOnLinux : findOwnerWithLsof;
const owners = new WeakMap<Socket, Promise<number | undefined>>();

export const withoutIpv6Prefix = (address = ''): string => address.replace(/^::ffff:(?=\d+\.)/, '');

async function awaitOwner(socket: Socket, tries: number): Promise<number | undefined> {
  const peer = { address: withoutIpv6Prefix(socket.remoteAddress), port: socket.remotePort ?? 0 };
  const own = { address: withoutIpv6Prefix(socket.localAddress), port: socket.localPort ?? 0 };
  if (![peer, own].every(({ address }) => isIPv4(address) || address === '::1')) return undefined;
  for (let tried = 0; tried < tries && !socket.destroyed; tried++) {
    if (tried > 0) await sleep(Math.min(2 ** tried, LONGEST_PAUSE_MS));
    const uid = await findOwner(peer, own);
    if (uid !== undefined) return uid;
  }
  return undefined;
}

/**
 * The uid at the other end of a loopback connection, or undefined if no process has that end open. The system's list
 * can skip a socket while others come and go, so it is read up to `tries` times.
 */
export function ownerOfPeer(socket: Socket, tries = 4): Promise<number | undefined> {
  return getOrCreate(owners, socket, () => awaitOwner(socket, tries));
}
