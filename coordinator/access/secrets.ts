import { SECRET_WORD, withoutPasswords } from '../sql/hide-passwords.ts';

const SECRET_NAME = String.raw`[\w.-]{0,60}?${SECRET_WORD}[\w.-]{0,60}`;
const SECRET_PROPERTY = new RegExp(`${SECRET_WORD}(?![a-z])`, 'i');
const QUOTED = /'(?:[^']|'')*'?/.source;

/** In each, the first group stays and the rest is hidden. A statement with a mistake in it must be safe too. */
const SECRETS: ReadonlyArray<readonly [RegExp, string]> = [
  // A URL's password, also one with a space or a quote in it. Digits and a slash or a quote are a port.
  [/(:\/\/[^\s:/@']{0,256}:)(?!\d+(?:[/?,]|'(?!')))(?:[^'\n]|''){1,2048}(?=@)/g, '$1***'],
  [new RegExp(`([?&;](?:${SECRET_NAME}|sig)=)[^\\s'&;]+`, 'gi'), '$1***'],
  [new RegExp(`(\\bvar\\s*:\\s*${SECRET_NAME}\\s*=\\s*)(?:${QUOTED}|[^;\\n])+`, 'gi'), '$1***'],
  // `PASSWORD 'x'`, `secret => 'x'`, `'fs.s3a.secret.key' = 'x'`. A column that is compared with `=` matches too.
  [
    new RegExp(
      `(\\b(?:${SECRET_NAME}(?:['"]?\\s*(?:=>|:?=|:)\\s*)|(?:password|secret|identified\\s+by)\\s+))${QUOTED}`,
      'gi',
    ),
    "$1'***'",
  ],
  [new RegExp(`(\\bset\\s+${SECRET_NAME}\\s*=\\s*)[^\\s';][^;\\n]*`, 'gi'), '$1***'],
  // As in `password=x` within a connection string, or `PGPASSWORD=x` before a program.
  [/((?:password|pwd)=)[^\s'";&*]+/gi, '$1***'],
];

/** Every secret above comes with one of these, which are much quicker to look for. */
const SIGN_OF_SECRET = /:\/\/|passw|pwd|secret|token|sig|credential|(?:access|account|api)[._-]?key|identified/i;

/** For text that is kept or shown again. It hides too much rather than too little. */
export function hideSecrets(text: string): string {
  if (!SIGN_OF_SECRET.test(text)) return text;
  return withoutPasswords(SECRETS.reduce((hidden, [secret, mask]) => hidden.replace(secret, mask), text));
}

/** A table's properties as they are shown. Hadoop's users keep keys and passwords in them. */
export function hideSecretProperties(properties: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(properties).map(([key, value]) => [
      key,
      SECRET_PROPERTY.test(key) ? '***' : withoutPasswords(value),
    ]),
  );
}
