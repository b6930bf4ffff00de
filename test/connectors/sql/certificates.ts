import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Makes the authorities `ca` and `stranger`, and what `ca` signs: `NAME.crt` with `NAME.key` for each given name. */
export function makeCertificates(folder: string, altNames: Record<string, string>) {
  const make = (name: string, ...extra: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', `${name}.key`];
    const request = ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', `${name}.crt`, ...extra];
    execFileSync('openssl', request, { cwd: folder, stdio: 'ignore' });
  };
  for (const authority of ['ca', 'stranger']) make(authority);
  for (const [name, altName] of Object.entries(altNames)) {
    const extensions = ['-addext', `subjectAltName=${altName}`, '-addext', 'basicConstraints=CA:FALSE'];
    make(name, '-CA', 'ca.crt', '-CAkey', 'ca.key', ...extensions);
  }
  return (file: string) => join(folder, file);
}
