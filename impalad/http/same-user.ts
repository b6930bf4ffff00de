import { once } from 'node:events';
import type { Socket } from 'node:net';
import { denied } from '../../base/index.ts';
import { ownerOfPeer } from './socket-owner.ts';

// Without a cluster secret, each end of a connection checks that the other is a process of the same user.

/** About ten seconds. A busy server accepts late, and until then its end has no owner. */
const TRIES_UNTIL_ACCEPTED = 45;

export async function checkOwnClient(socket: Socket): Promise<void> {
  const uid = await ownerOfPeer(socket);
  if (uid !== undefined && uid === process.geteuid?.()) return;
  const advice = 'For other users, its operator can set a cluster secret (SPRINGBOK_SECRET) and add logins';
  denied(`This server lets in only the user who started it. ${advice}`);
}

/** To be awaited before anything is sent. */
export async function checkOwnServer(socket: Socket, description: string): Promise<void> {
  if (socket.connecting) await once(socket, 'connect');
  const uid = await ownerOfPeer(socket, TRIES_UNTIL_ACCEPTED);
  if (uid === undefined) throw new Error('no process of this user has accepted the connection');
  if (uid === process.geteuid?.()) return;
  const advice = "Another user's server needs a login: --user, SPRINGBOK_TOKEN or SPRINGBOK_SECRET";
  denied(`Nothing was sent to ${description}, because another user (uid ${uid}) listens there. ${advice}`);
}
