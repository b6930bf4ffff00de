import { MongoClient } from 'mongodb';
import { serve } from './serve.mjs';

const client = await MongoClient.connect(process.argv[2]);
await serve({
  run: (collection) =>
    client
      .db()
      .collection(collection)
      .find({}, { projection: { _id: 0 } })
      .toArray(),
  rowsOf: (documents) => documents.map(Object.values),
});
await client.close();
