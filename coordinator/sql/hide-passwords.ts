export const SECRET_WORD =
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
