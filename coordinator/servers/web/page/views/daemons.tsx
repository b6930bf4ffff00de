import type { VNode } from 'preact';
import { counted, countText, sizeText } from '../../../../../base/amounts.ts';
import type { DaemonUsage, DaemonView } from '../../../api.ts';
import { percent, tint } from '../format.ts';
import { usePolled } from '../hooks.ts';
import { Problem } from '../widgets.tsx';

interface GaugeProps {
  readonly title: string;
  readonly figure: string;
  readonly whole: number;
  readonly parts: ReadonlyArray<readonly [name: string, bytes: number]>;
}

function Gauge({ title, figure, whole, parts }: GaugeProps): VNode {
  return (
    <div class="gauge">
      <h4>{title}</h4>
      <span>{figure}</span>
      <span class="meter">
        {parts.map(([name, bytes], index) => (
          <span key={name} class={tint(index)} style={{ width: percent(bytes, whole) }} />
        ))}
      </span>
      {parts.length > 1 && (
        <span class="legend">
          {parts.map(([name, bytes], index) => (
            <span key={name} class={`key ${tint(index)}`}>
              {name} {sizeText(bytes)}
            </span>
          ))}
        </span>
      )}
    </div>
  );
}

function Usage({ usage }: { readonly usage: DaemonUsage }): VNode {
  const { memory, hot, cache, bytesRead, threads, runningTasks, rowsScanned } = usage;
  const { local, cached, remote } = bytesRead;
  const read = local + cached + remote;
  const spilled = memory.spilled > 0 ? `, ${sizeText(memory.spilled)} spilled` : '';
  return (
    <>
      <Gauge
        title="Memory"
        figure={`${sizeText(memory.resident)} of ${sizeText(memory.limit)}${spilled}`}
        whole={Math.max(memory.limit, memory.resident)}
        parts={Object.entries({ kernel: memory.kernel, other: Math.max(0, memory.resident - memory.kernel) })}
      />
      <Gauge
        title="Hot tier"
        figure={`${sizeText(hot.used)} of ${sizeText(hot.capacity)}${hot.loads > 0 ? ', loading' : ''}`}
        whole={hot.capacity}
        parts={[['used', hot.used]]}
      />
      <Gauge
        title="Cache"
        figure={`${sizeText(cache.used)} of ${sizeText(cache.capacity)}`}
        whole={cache.capacity}
        parts={[['used', cache.used]]}
      />
      <Gauge
        title="Locality"
        figure={
          read > 0
            ? `${Math.floor((100 * (local + cached)) / read)}% of ${sizeText(read)} local or cached`
            : 'nothing read yet'
        }
        whole={read}
        parts={Object.entries({ local, remote, cached })}
      />
      <footer class="muted">
        {counted(threads, 'thread')} · {counted(runningTasks, 'task')} running · {counted(rowsScanned, 'row')} scanned
      </footer>
    </>
  );
}

function Cards({ daemons }: { readonly daemons: readonly DaemonView[] }): VNode {
  return (
    <div class="daemons">
      {daemons.map(({ name, state, dataNode, usage }) => (
        <article key={name} class="card" aria-label={name}>
          <header>
            <h3>{name}</h3>
            <span class={`badge ${state}`}>{state}</span>
          </header>
          {dataNode && <p class="muted">Beside the DataNode {dataNode}</p>}
          {usage ? <Usage usage={usage} /> : <p class="muted">It does not answer.</p>}
        </article>
      ))}
    </div>
  );
}

export function Daemons(): VNode {
  const { value, failure } = usePolled<DaemonView[]>('daemons');
  const daemons = value?.filter(({ role }) => role === 'daemon') ?? [];
  return (
    <main class="page scrolls">
      {failure && <Problem error={failure} />}
      {value && (
        <>
          <h2>
            Daemons <span class="muted">{countText(daemons.length)}</span>
          </h2>
          {daemons.length > 0 ? (
            <Cards daemons={daemons} />
          ) : (
            <p class="card note">There are none, so the coordinator runs queries itself.</p>
          )}
          <h2>Coordinator</h2>
          <Cards daemons={value.filter(({ role }) => role === 'coordinator')} />
        </>
      )}
    </main>
  );
}
