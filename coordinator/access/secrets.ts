import { SpringbokError } from '../../base/errors.ts';

const SECRET_WORD =
  /(?:password|passwd|pwd|secret|token|signature|credentials?|(?:access|account|api|footer|encryption|private)[._-]?key)/
    .source;

// Digits and a slash are a port, with the @ somewhere in the path.
const URL_PASSWORD = /(?<=:\/\/[^\s:/@']{0,256}:)(?!\d+\/)[^\s']{1,2048}(?=@)|(?<=[?&]password=)[^\s'&]+/gi;
const TOKEN_AS_USER = /(https?:\/\/)[^\s:/@']+(?=@)/gi;
const SECRET_OPTION = new RegExp(String.raw`([?&;](?:[\w.-]{0,60}${SECRET_WORD}|sig|key|auth)=)[^&;]+`, 'gi');
const URL_AFTER_SCHEME = /:\/\/[^\s']*/g;

/** Hides the passwords, tokens and signatures in URLs. */
export function withoutPasswords(text: string): string {
  return text
    .replace(URL_PASSWORD, '***')
    .replace(TOKEN_AS_USER, '$1***')
    .replace(URL_AFTER_SCHEME, (url) => url.replace(SECRET_OPTION, '$1***'));
}

/** For text that others than its author read. Any part of a URL's query string may be a signature. */
export function withoutQueryStrings(text: string): string {
  return withoutPasswords(text).replace(URL_AFTER_SCHEME, (url) => url.replace(/\?[^"]+/g, '?***'));
}

const SECRET_NAME = String.raw`[\w.-]{0,60}?${SECRET_WORD}[\w.-]{0,60}`;
const SECRET_PROPERTY = new RegExp(`${SECRET_WORD}(?![a-z])`, 'i');
/** A string of either dialect. A backslash escapes a quote, unless that seems to end the string. */
const QUOTED = /(?:e?'(?:\\'(?!\s*[,);])|[^']|'')*'?|\$\$[\s\S]*?(?:\$\$|$))/.source;
/** To Impala this is a string too, where the standard dialect has a name. */
const DOUBLE_QUOTED = /"(?:\\.|[^"]|"")*"?/.source;

/** In each pattern, the first group stays and the rest is hidden. A statement with a mistake in it must be safe too. */
const SECRETS: ReadonlyArray<readonly [RegExp, string]> = [
  // Any option of DuckDB's CREATE SECRET may hold one.
  [
    /(\bcreate\s+(?:\w+\s+){0,3}secret\b(?<!(?:table|view|database|schema|exists)\s+secret)[^(;]{0,200}\()[\s\S]+/i,
    '$1***)',
  ],
  // A URL's password, also one with a space or a quote in it. Digits and a slash or a quote are a port.
  [/(:\/\/[^\s:/@']{0,256}:)(?!\d+(?:[/?,]|'(?!')))(?:[^'\n]|''){1,2048}(?=@)/g, '$1***'],
  [new RegExp(`([?&;](?:${SECRET_NAME}|sig)=)[^\\s'&;]+`, 'gi'), '$1***'],
  [new RegExp(`(\\bvar\\s*:\\s*${SECRET_NAME}\\s*=\\s*)(?:${QUOTED}|[^;\\n])+`, 'gi'), '$1***'],
  // `PASSWORD 'x'`, `secret => 'x'`, `'fs.s3a.secret.key' = 'x'`. A column that is compared with `=` matches too.
  [
    new RegExp(
      `(\\b(?:${SECRET_NAME}(?:['"]?\\s*(?:=>|:?=|:)\\s*)|(?:${SECRET_NAME}['"]?|identified\\s+by)\\s+))${QUOTED}`,
      'gi',
    ),
    "$1'***'",
  ],
  [new RegExp(`(\\b${SECRET_NAME}(?:['"]?\\s*(?:=>|:?=)\\s*|['"]\\s+))${DOUBLE_QUOTED}`, 'gi'), '$1"***"'],
  // A property whose value lacks its quotes.
  [new RegExp(`('${SECRET_NAME}'\\s*=\\s*)[^\\s'"][^,)\\n]*`, 'gi'), '$1***'],
  [new RegExp(`(\\bset\\s+${SECRET_NAME}\\s*=\\s*)[^\\s';][^;\\n]*`, 'gi'), '$1***'],
  // As in `password=x` within a connection string, or `PGPASSWORD=x` before a program.
  [/((?:password|pwd|accountkey|sharedaccesssignature)=)[^\s'";&*]+/gi, '$1***'],
];

/** Every secret above comes with one of these signs, which are much quicker to look for. */
const SIGN_OF_SECRET = new RegExp(`://|sig|identified|${SECRET_WORD}`, 'i');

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

/**
 * An error may quote a URL of another user's view. It may also quote its statement, as for a mistyped ATTACH, in an
 * excerpt that lacks the words which mark a secret.
 */
export function hideSecretsOfError(error: SpringbokError, sql: string): SpringbokError {
  const hasSecrets = hideSecrets(sql) !== sql;
  const hidden = withoutQueryStrings(error.problem);
  const problem = hasSecrets ? hidden.replace(/ at or near "(?!\w+"|.*\*{3}).*$/s, '').trimEnd() : hidden;
  const excerpt = hasSecrets ? '' : error.excerpt;
  return problem + excerpt === error.message ? error : new SpringbokError(error.code, problem, { excerpt });
}
