// Runs a statement, and sends this process a signal just before one of its calls to a storage.
import { Session } from '../../coordinator/index.ts';

const [sql, storage, step, nth, signal] = process.argv.slice(2);
const WRITERS = {
  'local-writer': () => import('../../connectors/storage/local-writer.ts'),
  'hdfs/writer': () => import('../../connectors/storage/hdfs/writer.ts'),
  'object-stores/s3-writer': () => import('../../connectors/storage/object-stores/s3-writer.ts'),
};
const { writer } = await WRITERS[storage]();
let calls = 0;

function before(object, method, describe) {
  const original = object[method];
  let turn = Promise.resolve();
  object[method] = function (...args) {
    // One call at a time, so that all earlier ones have had their effect.
    const result = turn.then(() => {
      if (new RegExp(step).test(describe(...args)) && ++calls === Number(nth)) process.kill(process.pid, signal);
      return original.apply(this, args);
    });
    turn = result.catch(() => undefined);
    return result;
  };
}

for (const method of ['put', 'move', 'removeFile', 'removeTree', 'trash']) {
  if (writer[method]) before(writer, method, (location) => `${method} ${location}`);
}
if (step.startsWith('deleteObject')) {
  before((await import('@aws-sdk/client-s3')).S3.prototype, 'deleteObject', ({ Key }) => `deleteObject ${Key}`);
}

const session = await Session.open({ threads: 1 });
for await (const event of session.execute(sql)) if (event.kind === 'info') console.log(event.text);
await session.close();
