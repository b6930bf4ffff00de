import { withoutPasswords } from '../sql/hide-passwords.ts';

const SECRET_NAME =
  /[\w.-]{0,60}?(?:password|passwd|pwd|secret|token|signature|credential|(?:access|account|api)[._]?key)[\w.-]{0,60}/
    .source;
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
  // A token in the place of a web address's user.
  [/(https?:\/\/)[^\s:/@']{1,2048}(?=@)/gi, '$1***'],
  // As in `password=x` within a connection string, or `PGPASSWORD=x` before a program.
  [/((?:password|pwd)=)[^\s'";&*]+/gi, '$1***'],
];

/** Every secret above comes with one of these, which are much quicker to look for. */
const SIGN_OF_SECRET = /:\/\/|passw|pwd|secret|token|sig|credential|(?:access|account|api)[._]?key|identified/i;

/** For text that is kept or shown again. It hides too much rather than too little. */
export function hideSecrets(text: string): string {
  if (!SIGN_OF_SECRET.test(text)) return text;
  return withoutPasswords(SECRETS.reduce((hidden, [secret, mask]) => hidden.replace(secret, mask), text));
}
