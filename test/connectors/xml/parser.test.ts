import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SpringbokError } from '../../../base/index.ts';
import { TextWindow } from '../../../connectors/formats/text/windows.ts';
import { type XmlHandler, XmlParser } from '../../../connectors/formats/xml/parser.ts';
import { useInputs } from '../inputs/support.ts';

const { harness, python } = useInputs();

const JUDGE = `
import json
from xml.parsers import expat
def events(document):
    found = []
    def key(name):
        uri, _, local = name.rpartition('\\x01')
        return f'{local} {uri}'
    parser = expat.ParserCreate('utf-8', '\\x01')
    parser.StartElementHandler = lambda name, attributes: found.append(
        f'<{key(name)}' + ''.join(sorted(f'|{key(n)}={v}' for n, v in attributes.items())) + '>')
    parser.EndElementHandler = lambda name: found.append('</>')
    parser.CharacterDataHandler = found.append
    try:
        parser.Parse(document.encode(), True)
    except expat.ExpatError:
        return None
    return ''.join(found)
print(json.dumps([events(document) for document in json.load(open('documents.json'))]))
`;

/** What the parser reports of a text that comes in windows of a size, or its error. */
function events(document: string, size: number): string | SpringbokError {
  const found: string[] = [];
  const handler: XmlHandler = {
    open({ key }, attributes) {
      const data = attributes.filter(({ name }) => !name.isMarkup).map(({ name, value }) => `|${name.key}=${value}`);
      found.push(`<${key}${data.sort().join('')}>`);
    },
    text: (text) => found.push(text),
    close: () => found.push('</>'),
  };
  const parser = new XmlParser('a.xml');
  try {
    for (let [start, end] = [0, 0]; end <= document.length; ) {
      end += size;
      const window = new TextWindow(document.slice(start, end), end > document.length, 1);
      parser.parse(window, handler);
      start += window.used;
    }
  } catch (error) {
    if (error instanceof SpringbokError) return error;
    throw error;
  }
  return found.join('');
}

const PROLOG = `<?xml version="1.0"?>\r\n<!DOCTYPE r [<!ENTITY e "a&#38;#60;&f;\r\n"><!ENTITY f 'b&#9;"'><!-- ]> -->
<!ATTLIST a t NMTOKENS " x  y " u CDATA #FIXED '&f;' v (p|q) #IMPLIED>]>`;
const BODY = `<r xmlns="u" xmlns:p='v'><a v=" p " p:w = 'x\r\n&#10;&e;>'>é&amp;&#x1F600;\r\r\n&e;]]</a ><?pi <a>?><ab/>
<p:a xmlns:p="w" xmlns=""><![CDATA[<&]]]><a\tu="1"/><!-- <a> - --></p:a><ab xml:lang="en">&lt;</ab></r>\n<!--end-->`;
const PIECES = [...'<>/&;"\'=:!?-[]# \r\n\tapx1é\0', '', '', '<a>', '</a>', '<a/>', ' v="1"', ']]>', '<!--', '&e;'];

/** We check no more of a prolog than changes values, and refuse what expat would pass over or we do not support. */
const REFUSED_ON_PURPOSE = /not declared in the file|holds markup|parameter entity|damaged ENTITY/;

test('damaged documents are parsed or refused as expat does, wherever windows end', async () => {
  const numRuns = Number(process.env.FUZZ_CASES ?? 5000);
  const original = PROLOG + BODY;
  const edit = fc.tuple(fc.noBias(fc.nat(original.length)), fc.nat(3), fc.noBias(fc.constantFrom(...PIECES)));
  const documents = fc
    .sample(fc.array(edit, { maxLength: 3 }), { numRuns, seed: Number(process.env.FUZZ_SEED ?? 1) })
    .map((edits) =>
      edits.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), original),
    );
  harness.write('documents.json', JSON.stringify(documents));
  const expected: Array<string | null> = JSON.parse(await python(JUDGE));
  expect(expected.filter(Boolean).length).toBeGreaterThan(numRuns / 10);
  const different = documents.flatMap((document, index) => {
    const [ours, theirs] = [events(document, 1 + (index % 40) ** 2), expected[index]];
    const agrees =
      typeof ours === 'string'
        ? ours === theirs || (theirs === null && !document.startsWith(PROLOG))
        : theirs === null || REFUSED_ON_PURPOSE.test(ours.message);
    return agrees ? [] : { document, ours: String(ours), theirs };
  });
  expect(different.slice(0, 5)).toEqual([]);
});
