import type { GraphFragment, GraphOperator, PlanGraph } from '../../../../query-trace.ts';

export const NODE = { width: 196, height: 58 };
const GAP = { x: 14, y: 18 };
const PADDING = 12;
const FOOTER_HEIGHT = 52;
const COLUMN_GAP = 56;
/** Above each card, for the edges that come into it. */
const LANE_HEIGHT = 30;
const LANE_STEP = 6;

interface Box {
  x: number;
  y: number;
  readonly width: number;
  readonly height: number;
}

/** An operator's place within its card. */
export interface PlacedOperator {
  readonly operator: GraphOperator;
  readonly x: number;
  readonly y: number;
}

export interface Card extends Box {
  readonly fragment: GraphFragment;
  readonly nodes: readonly PlacedOperator[];
}

export interface PlanLayout {
  readonly width: number;
  readonly height: number;
  readonly cards: readonly Card[];
  /** SVG paths. An edge between two cards has the id of the fragment that it leaves. */
  readonly edges: ReadonlyArray<{ readonly path: string; readonly from?: number }>;
}

/** Rows flow down. Each leaf has a column of its own, so nothing stands above it. */
function cardOf(fragment: GraphFragment): Card {
  const { operators } = fragment;
  const depths = operators.map(() => 0);
  for (const [index, { inputs }] of [...operators.entries()].reverse()) {
    for (const input of inputs) depths[input] = (depths[index] ?? 0) + 1;
  }
  const deepest = Math.max(0, ...depths);
  const nodes: PlacedOperator[] = [];
  let leaves = 0;
  for (const [index, operator] of operators.entries()) {
    const xs = operator.inputs.map((input) => nodes[input]?.x ?? 0);
    const x = xs.length > 0 ? (Math.min(...xs) + Math.max(...xs)) / 2 : PADDING + leaves++ * (NODE.width + GAP.x);
    nodes.push({ operator, x, y: PADDING + (deepest - (depths[index] ?? 0)) * (NODE.height + GAP.y) });
  }
  const width = Math.max(1, leaves) * (NODE.width + GAP.x) - GAP.x + 2 * PADDING;
  const height = (deepest + 1) * (NODE.height + GAP.y) - GAP.y + 2 * PADDING + FOOTER_HEIGHT;
  return { fragment, nodes, x: 0, y: 0, width, height };
}

/** From the last column to the first. A fragment stands to the left of all that read it. */
function columnsOf(cards: readonly Card[]): Card[][] {
  const distances = new Map<number, number>();
  const columns: Card[][] = [];
  for (const card of cards.toReversed()) {
    const distance = distances.get(card.fragment.id) ?? Math.min(1, columns.length);
    for (const id of card.fragment.operators.flatMap(({ reads }) => reads)) {
      distances.set(id, Math.max(distances.get(id) ?? 0, distance + 1));
    }
    columns[distance] = [card, ...(columns[distance] ?? [])];
  }
  return columns;
}

function edgesOf(card: Card, byId: ReadonlyMap<number, Card>): PlanLayout['edges'] {
  const middle = (node: PlacedOperator): number => card.x + node.x + NODE.width / 2;
  let lanes = 0;
  return card.nodes.flatMap((node) => {
    const [x, y] = [middle(node), card.y + node.y];
    const inner = card.nodes
      .filter((_, index) => node.operator.inputs.includes(index))
      .map((input) => ({ path: `M${middle(input)} ${y - GAP.y}v${GAP.y / 3}H${x}V${y}` }));
    const outer = node.operator.reads.flatMap((from) => {
      const source = byId.get(from);
      if (!source) return [];
      const lane = 10 + LANE_STEP * (lanes++ % 3);
      const start = `M${source.x + source.width} ${source.y + source.height - FOOTER_HEIGHT / 2}`;
      return [{ from, path: `${start}H${card.x - lane - 8}V${card.y - lane}H${x}V${y}` }];
    });
    return [...inner, ...outer];
  });
}

export function layOut(graph: PlanGraph): PlanLayout {
  const cards = graph.map(cardOf);
  let [width, height] = [0, 0];
  for (const column of columnsOf(cards).reverse()) {
    const columnWidth = Math.max(...column.map((card) => card.width));
    let y = 0;
    for (const card of column) {
      card.x = width + columnWidth - card.width;
      card.y = y + LANE_HEIGHT;
      y = card.y + card.height;
    }
    width += columnWidth + COLUMN_GAP;
    height = Math.max(height, y);
  }
  const byId = new Map(cards.map((card) => [card.fragment.id, card]));
  return { width: width - COLUMN_GAP, height, cards, edges: cards.flatMap((card) => edgesOf(card, byId)) };
}
