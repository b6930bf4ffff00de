import type { ComponentChildren, VNode } from 'preact';
import { counted, countText, sizeText } from '../../../../base/amounts.ts';
import type { Progress } from '../../../query-trace.ts';
import type { ApiError, QuerySummary } from '../../api.ts';
import { percent } from './format.ts';

const ICONS = {
  run: 'M5 3v10l8-5z',
  stop: 'M4 4h8v8H4z',
  download: 'M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10',
  refresh: 'M13 8a5 5 0 1 1-1.5-3.5M12 2v3H9',
  chevron: 'm6 4 4 4-4 4',
  database: 'M3 4c0-2.5 10-2.5 10 0v8c0 2.5-10 2.5-10 0zM3 4c0 2.5 10 2.5 10 0M3 8c0 2.5 10 2.5 10 0',
  source: 'M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.1M5 11h.1',
  table: 'M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13',
  folder: 'M2 4h4l1.5 1.5H14V13H2z',
  file: 'M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5',
  column: 'M6.5 8a1.5 1.5 0 1 0 3 0 1.5 1.5 0 1 0-3 0',
  insert: 'M8 3.5v9M3.5 8h9',
} as const;

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { readonly name: IconName }): VNode {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: { readonly icon: IconName; readonly label: string; onClick(): void }): VNode {
  return (
    <button type="button" class="quiet" title={props.label} aria-label={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}

export function Problem({ error }: { readonly error: ApiError }): VNode {
  return (
    <pre class={error.code === 'CANCELLED' ? 'problem mild' : 'problem'} role="alert">
      {error.message}
    </pre>
  );
}

export function Empty({ children }: { readonly children: ComponentChildren }): VNode {
  return <div class="empty">{children}</div>;
}

/** Shows the whole of what the user has picked. */
export function Inspector(props: { readonly title?: string | undefined; readonly text: string; close(): void }): VNode {
  return (
    <div class="inspector">
      {props.title !== undefined && <strong>{props.title}</strong>}
      <pre>{props.text}</pre>
      <button type="button" class="quiet" onClick={props.close}>
        Close
      </button>
    </div>
  );
}

export function StateBadge({ state }: Pick<QuerySummary, 'state'>): VNode {
  return <span class={`badge ${state}`}>{state}</span>;
}

export function ProgressBar({ progress }: { readonly progress: Progress | undefined }): VNode {
  const { splitsDone = 0, splitsTotal = 0, rowsScanned = 0, bytesRead = 0 } = progress ?? {};
  const figures = [
    splitsTotal > 0 && `${countText(splitsDone)} of ${counted(splitsTotal, 'split')}`,
    rowsScanned > 0 && counted(rowsScanned, 'row'),
    bytesRead > 0 && sizeText(bytesRead),
  ];
  return (
    <span class="progress">
      <span class={splitsDone > 0 ? 'meter' : 'meter busy'}>
        <span style={{ width: splitsDone > 0 ? percent(splitsDone, splitsTotal) : '30%' }} />
      </span>
      {figures.filter(Boolean).join(' · ')}
    </span>
  );
}

interface TabsProps<Name extends string> {
  readonly names: readonly Name[];
  readonly chosen: Name;
  choose(name: NoInfer<Name>): void;
}

export function Tabs<Name extends string>({ names, chosen, choose }: TabsProps<Name>): VNode {
  return (
    <div class="tabs" role="tablist">
      {names.map((name) => (
        <button key={name} type="button" role="tab" aria-selected={name === chosen} onClick={() => choose(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}
