import { condaProgram } from './support/conda.ts';
import { freeAddress, httpGet } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

const ACCESS_KEY = 'testkey';
const SECRET_KEY = 'testsecret';

export const s3 = {
  async start(sandbox: Sandbox) {
    const minio = await condaProgram('minio-server', '2025.01.20.14.49.07', 'minio');
    const address = await freeAddress();
    const env = {
      MINIO_ROOT_USER: ACCESS_KEY,
      MINIO_ROOT_PASSWORD: SECRET_KEY,
      // These would call out of the machine or open a second port.
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
      MINIO_BROWSER: 'off',
    };
    const options = ['--address', address, '--certs-dir', sandbox.path('certs'), '--quiet'];
    await sandbox.launch('minio', [...minio, 'server', sandbox.path('data'), ...options], { env });
    await sandbox.waitUntil(async () => (await httpGet(`http://${address}/minio/health/cluster`)).ok);
    return {
      AWS_ENDPOINT_URL: `http://${address}`,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: SECRET_KEY,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  },
};
