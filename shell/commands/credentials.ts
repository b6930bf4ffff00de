import { createToken, hashPassword, hashToken } from '../../coordinator/index.ts';
import { readSecretLine } from '../secret-input.ts';

export async function runHashPassword(): Promise<void> {
  process.stdout.write(`${await hashPassword(await readSecretLine('Password: '))}\n`);
}

export function runNewToken(): void {
  const token = createToken();
  process.stdout.write(`token: ${token}\nhash: ${hashToken(token)}\n`);
}
