import { answeredByAll, type ContenderResult, type SuiteResult, sum } from '../harness/results.ts';
import { duration } from './tables.ts';

const WIDTH = 760;
const MARGIN = 20;
const BAR_START = 205;
const LONGEST_BAR = WIDTH - BAR_START - 80;
const ROW_HEIGHT = 24;
const COLORS = { own: '#c2571a', other: '#8c959f', ink: '#1f2328', faint: '#59636e' };

const escaped = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const text = (x: number, y: number, content: string, attributes = ''): string =>
  `<text x="${x.toFixed(0)}" y="${y}" ${attributes}>${escaped(content)}</text>`;

/** One suite's bars, over the queries that all of its engines got right. Each panel has a scale of its own. */
function panel({ title, contenders }: SuiteResult, top: number): { shapes: string[]; bottom: number } {
  const shown = contenders.filter((contender) => answeredByAll([contender]).length > 0);
  const names = answeredByAll(shown);
  if (names.length === 0) return { shapes: [], bottom: top };
  const totalOf = ({ queries }: ContenderResult): number => sum(names.map((name) => queries[name].medianMs ?? 0));
  const longestMs = Math.max(...shown.map(totalOf));
  const all = Object.keys(shown[0].queries).length;
  const count = `${names.length < all ? `${names.length} of ` : ''}${all} ${all === 1 ? 'query' : 'queries'}`;
  const bars = shown
    .toSorted((a, b) => totalOf(a) - totalOf(b))
    .flatMap((contender, at) => {
      const y = top + 28 + at * ROW_HEIGHT;
      const length = Math.max(1, (LONGEST_BAR * totalOf(contender)) / longestMs);
      const isOwn = !contender.isPeer && !['duckdb', 'storage'].includes(contender.name);
      const weight = isOwn ? 'font-weight="600"' : '';
      return [
        text(BAR_START - 8, y + 13, contender.label, `text-anchor="end" ${weight}`),
        `<rect x="${BAR_START}" y="${y}" width="${length.toFixed(1)}" height="17" rx="2" fill="${isOwn ? COLORS.own : COLORS.other}"/>`,
        text(BAR_START + length + 6, y + 13, duration(totalOf(contender)), weight),
      ];
    });
  const heading = text(MARGIN, top + 16, `${title}, ${count}`, 'font-size="15" font-weight="600"');
  return { shapes: [heading, ...bars], bottom: top + 42 + shown.length * ROW_HEIGHT };
}

export function chartOf(results: readonly SuiteResult[]): string {
  const shapes: string[] = [];
  let y = MARGIN - 6;
  for (const result of results) {
    const drawn = panel(result, y);
    shapes.push(...drawn.shapes);
    y = drawn.bottom;
  }
  const captions = [
    "The sum of each query's hot median time. Shorter is better.",
    ...new Set(results.map(({ hardware }) => hardware)),
  ];
  shapes.push(
    ...captions.map((line, at) => text(MARGIN, y + 8 + 16 * at, line, `font-size="11" fill="${COLORS.faint}"`)),
  );
  const height = y + 8 + 16 * captions.length;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${COLORS.ink}">
<title>Query time of Springbok and other engines</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${shapes.join('\n')}
</svg>
`;
}
