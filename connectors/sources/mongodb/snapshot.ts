import { BSON, type ClientSession, type ClusterTime, type MongoClient, type Timestamp } from 'mongodb';

/** A moment in the history of a replica set or a sharded cluster, as Extended JSON. */
export type SnapshotTime = string;

interface Times {
  readonly operationTime: Timestamp;
  /** Signed, so that a member or a router that has not yet heard of the moment accepts it. */
  readonly $clusterTime: ClusterTime;
}

/** MongoDB 5.0, the first that reads at a given time outside a transaction. */
const FIRST_WIRE_VERSION = 13;
const WITHOUT_SNAPSHOTS: readonly unknown[] = ['local', 'available'];

export const READ_WITHOUT_SNAPSHOT =
  "add readConcernLevel=local to the options of the source's URL to read without one";

/** The time of the latest write. Undefined if the server keeps no history, as a standalone one, or the URL declines it. */
export async function latestTime(client: MongoClient): Promise<SnapshotTime | undefined> {
  if (WITHOUT_SNAPSHOTS.includes(client.readConcern?.level)) return undefined;
  const options = { readPreference: client.readPreference, promoteLongs: false };
  const { operationTime, $clusterTime, maxWireVersion } = await client.db('admin').command({ hello: 1 }, options);
  if (!operationTime || !$clusterTime || maxWireVersion < FIRST_WIRE_VERSION) return undefined;
  return BSON.EJSON.stringify({ operationTime, $clusterTime }, { relaxed: false });
}

export function startSession(client: MongoClient, time: SnapshotTime | undefined): ClientSession {
  const session = client.startSession({ causalConsistency: false, snapshot: time !== undefined });
  if (time === undefined) return session;
  const { operationTime, $clusterTime }: Times = BSON.EJSON.parse(time, { relaxed: false });
  session.advanceClusterTime($clusterTime);
  // The driver has no option for `atClusterTime`. It sends the session's `snapshotTime` under that name.
  return Object.assign(session, { snapshotTime: operationTime });
}
