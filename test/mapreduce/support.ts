import type { ServiceEnv } from '../services/index.ts';
import { uploadToHdfs } from '../support/upload.ts';
import type { TpcData } from '../tpc/data.ts';

export type YarnEnv = ServiceEnv<'yarn'>;

export async function tpchOnHdfs(env: YarnEnv, local: TpcData, folder: string): Promise<TpcData> {
  const tables: TpcData['tables'] = {};
  for (const [name, source] of Object.entries(local.tables)) {
    await uploadToHdfs(env, source, `${folder}/${name}`);
    tables[name] = `hdfs://${folder}/${name}`;
  }
  return { ...local, tables };
}
