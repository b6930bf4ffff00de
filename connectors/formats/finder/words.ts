import { wordSet } from '../../../base/index.ts';

// What the wording of a cell tells. No row is left out for its words alone, unless they are nobody's name.

/** Nouns that end the names of columns, and hardly any value. */
const NAME_WORDS = wordSet(`
  account address age amount area author balance brand category city class client code colour color comment company
  continent cost count country county currency customer date day department description district division email employee
  entity field firm group guest id index indicator item key kind label land language location member members metric month
  model municipality name no note notes number owner period person phone place price product project qty quantity quarter rank rate region
  role sample score sector segment series site size sku source state station status store student subject supplier tag team text time
  title town type unit url user value variable vendor week weight word year zip zone
  artikel betrag datum jahr kommune kunde menge monat nr ort preis nom pays prix ville fecha nombre país precio`);

/** What the details above or below an export start with. Only the second kind names columns too. */
const DETAIL = /^(by|exported|filters?|generated|prepared|printed|report|zeitraum)\b/i;
const DETAIL_OR_NAME =
  /^(account|author|balance|company|compte|created|currency|date|from|iban|konto\w*|period|rows|run|saldo|solde|(data )?source|status|to|(last )?updated|user|version)\b/i;

/** The second line is how pivot tables say `Grand Total` in other languages. */
const SURE_TOTAL = new RegExp(
  '(?:^|\\s)(?:grand |sub-? ?)totals?\\b|^(?:zwischen|gesamt)summe|^sous-total|^小計|^小计|' +
    '^(?:gesamtergebnis|total (?:g[eé]n[eé]ral|geral)|totale complessivo|eindtotaal|hovedtotal|totalsum(?:ma)?|genel toplam|suma końcowa|общий итог|総計|총합계)$',
  'i',
);
const TOTAL_WORD =
  'totals?|sum|summe|gesamt|insgesamt|totaal|totale|totalt|i alt|summa|yhteensä|suma|razem|celkem|összesen|toplam|合計|合计|总计|합계|итого|всего|σύνολο|jumlah|ukupno|tổng cộng|รวม|المجموع';
const TOTAL = new RegExp(`^(?:${TOTAL_WORD}) *(?::|$)`, 'i');
/** Such as `Total for the year` and `Total 2024`. */
const TOTAL_PHRASE = /^(total|sum)( [(\d]| (of|for|all|in)\b)/i;
/** How the labels of most totals start, in any letter case. */
export const TOTAL_START = `(?:grand |sub-? ?|zwischen|sous-)?(?:${TOTAL_WORD}|小計|小计|\\*+ \\S*)`;
/** SAP marks its totals with asterisks. */
const MENTIONS_TOTAL = new RegExp(
  `^\\*+ \\S+$|(?:^|[\\s(])(?:${TOTAL_WORD}|ergebnis|average|avg|mean|overall|all)(?:$|[\\s:)])`,
  'i',
);
const NOTE =
  /^([*†‡©#]+ |\*\p{L}|(sources?|notes?|quelle)\s*:|notes$|(generated|exported|printed|created|prepared|downloaded|(last )?updated)(:| (on|by|at|from)\b)|end of (report|file|data)|copyright [©(\d]|confidential( information| *[-–:(.,]|$)|(grand )?totals?\b.*: *\S|\(?\d+ (rows?|records?)( \w+)?[.)]?$|```$|[_=-]{5,}$)/iu;
const UNIT =
  /^(%|\p{Sc}[kKmM]?|°[CF]?|[kcmµμn]?(m[23²³]?|g|l|s|W|Wh|V|A|Hz|Pa)|m\/s|km\/h|min|h|t|lbs?|pcs|units|days|EUR|USD|GBP)$/u;
const UNIT_PHRASE =
  /^in |\bper\b|[/%°\p{Sc}]|(met(er|re)|gram(me?)?|lit(er|re)|ton(ne)?|pound|degree|celsius|fahrenheit|kelvin|percent|second|minute|hour|dollar|euro|thousand|[mb]illion|mile|feet|inch(es)?|knot|volt|watt|byte|year|piece|\b(k?cal|m?bar|psi|oz|mol|deg|sec|int|integer|float|double|decimal|numeric))s?$/iu;
const BRACKETED = /^[([](.{1,20})[)\]]$/;
/** Amounts such as `($5.00)`, and words for a missing value. */
const VALUE = /^([\p{Sc}\d.,' -]*\d[\p{Sc}% ]*|none|blank|empty|unknown|missing|null|n\/?a|tbd|pending|not? .*)$/iu;

const wordsIn = (text: string): string[] =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

/** Such as `name`, `unit price` and `customerId`. */
export function isUsualName(text: string): boolean {
  const found = wordsIn(text.replace(/\(.*\)/, ''));
  return found.length <= 2 && !/[\d"]/.test(text) && NAME_WORDS.has(found.at(-1) ?? '');
}

/** The name of a column in which any sentence may stand. */
export const isProseName = (text: string): boolean => /remark|comment|notes?$|descri|message|text$|reason/i.test(text);

/** What identifiers of one kind share: `SKU-001` and `SKU-27` give the same, as do `4 Oak Road` and `12 Elm Street`. */
export const patternOf = (text: string): string =>
  text.replace(/^\d+[a-z]? \p{Lu}.*/u, '0 street').replace(/\b[\da-f]{4,}\b|\d+/gi, '0');

/** An address, a path or a marker of NULL, which names no column. */
export const isSurelyValue = (text: string): boolean => /^[^\s@]+@[^\s@]+\.\w+$|^\w+:\/\/|^\\N$/.test(text);

export const isYear = (text: string): boolean => /^(19|20)\d\d$/.test(text);
export const isComment = (text: string): boolean => /^(#.|```|\/\/)/.test(text);
export const isSureDetail = (text: string): boolean => DETAIL.test(text);
export const mayBeDetail = (text: string): boolean => DETAIL.test(text) || DETAIL_OR_NAME.test(text);

/** Too long for a name, of a column or of a person. */
export const isPhrase = (text: string): boolean => /\S+ +\S+ +\S|\p{L}.* .*\d{4}|\p{L}: /u.test(text);
/** A footnote that starts with its mark, such as `1)` or `(a)`, counts too. */
export const mayBeSentence = (text: string): boolean => /\p{L}: |(\S+ ){4}|^[([]?\w[)\]] /u.test(text);
export const isSentence = (text: string): boolean => /^\p{L}[\p{L} ]*: \S|(\S+ ){3}\S+[.!]$/u.test(text);
export const isWordedAsNote = (text: string): boolean => NOTE.test(text);
export const isPageNumber = (text: string): boolean => /^page \d+ of \d+$/i.test(text);
/** The label of the number of rows, with which some exports end. */
export const namesCount = (text: string): boolean =>
  /^(trailer|(row |record )?count|(number of )?(rows|records)):?$/i.test(text);

/** Unlike `Total`, `Subtotal` is nobody's name. Many names, such as `Total Wine`, mention one. */
export function totalWording(text: string): 'sure' | 'total' | 'phrase' | 'mention' | undefined {
  if (text.length > 60) return undefined;
  if (SURE_TOTAL.test(text)) return 'sure';
  if (!MENTIONS_TOTAL.test(text)) return undefined;
  return TOTAL.test(text) ? 'total' : TOTAL_PHRASE.test(text) ? 'phrase' : 'mention';
}

/** What a total has in place of a key, in any letter case: nothing, or a word that stands for all the keys. */
export const OPEN_KEY =
  '(?:null|\\\\N|world(?:wide)?|global|welt|monde|mundo|national|nationwide|everyone|combined|consolidated|overall|all)?';
const IS_OPEN = new RegExp(`^${OPEN_KEY}$`, 'i');
export const isOpenKey = (text: string): boolean => IS_OPEN.test(text);
export const namesWhole = (text: string): boolean => isOpenKey(text) && !/^(null|\\N|)$/i.test(text);

/** A side of a journal, or a row that settles others. */
export const namesPayment = (text: string): boolean =>
  /^(?:[cdhs]|[cd]r|soll|haben)$|\b(?:credit|debit|pay(?:ment|out|able)s?|paid|deposit|transfer|settlement|bank|zahlung)\b/i.test(
    text,
  );

export const namesPivot = (text: string): boolean =>
  /^(row labels|zeilenbeschriftungen|étiquettes de lignes|etiquetas de fila|(average|max|min) of .+)$/i.test(text);
export const isRule = (text: string): boolean => /^[-=+: ]*[-=]{2}[-=+: ]*$/.test(text);
export const isPlaceholder = (text: string): boolean => VALUE.test(text.replace(BRACKETED, '$1'));
/** Symbols such as `ppm` and `mmHg` have no vowel. Sizes such as `XL` have no small letter. */
export const mayBeUnit = (text: string): boolean =>
  isUnit(text) || UNIT_PHRASE.test(text) || /^(?=.*[a-z])[^aeiouyAEIOU\W\d]{2,5}$/.test(text);
export const isUnit = (text: string): boolean => (BRACKETED.test(text) ? !isPlaceholder(text) : UNIT.test(text));
