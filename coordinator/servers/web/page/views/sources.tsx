import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { countText } from '../../../../../base/amounts.ts';
import type { Catalog } from '../catalog.ts';
import { failureOf } from '../client.ts';
import type { Loaded } from '../hooks.ts';
import { fileRoots, type TreeNode, tableRoots } from '../source-tree.ts';
import { Icon, IconButton } from '../widgets.tsx';

const MAX_SHOWN = 300;

interface Actions {
  insert(text: string): void;
  tryOut(sql: string): void;
}

interface TreeProps extends Actions {
  readonly filter: string;
}

interface BranchProps extends TreeProps {
  /** The branch loads again when this value changes. */
  readonly version: unknown;
  load(): Promise<TreeNode[]>;
}

function Entry({ node, ...tree }: TreeProps & { readonly node: TreeNode }): VNode | null {
  const [isOpen, setOpen] = useState(node.startsOpen ?? false);
  const { label, icon, detail, sql, hasRows, children } = node;
  const matches = label.toLowerCase().includes(tree.filter.toLowerCase());
  if (!matches && !isOpen) return null;
  return (
    <li>
      <div class="entry">
        <button
          type="button"
          class="label"
          title={detail ? `${sql}: ${detail}` : sql}
          aria-expanded={children && isOpen}
          onClick={() => (children ? setOpen(!isOpen) : tree.insert(sql ?? ''))}
        >
          <Icon name="chevron" />
          <Icon name={icon} />
          <span class="name">{label}</span>
          <span class="detail">{detail}</span>
        </button>
        <span class="actions">
          {sql && <IconButton icon="insert" label={`Insert ${label}`} onClick={() => tree.insert(sql)} />}
          {hasRows && (
            <IconButton
              icon="run"
              label={`Preview ${label}`}
              onClick={() => tree.tryOut(`SELECT * FROM ${sql} LIMIT 100;`)}
            />
          )}
        </span>
      </div>
      {isOpen && children && <Branch {...tree} filter={matches ? '' : tree.filter} version={node} load={children} />}
    </li>
  );
}

function Branch({ version, load, ...tree }: BranchProps): VNode {
  const [{ value: nodes, failure }, setLoaded] = useState<Loaded<TreeNode[]>>({});
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ value }),
      (error) => isWanted && setLoaded({ failure: failureOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [version]);
  if (!nodes?.length) return <p class="note">{failure?.message ?? (nodes ? 'Nothing here yet' : 'Loading…')}</p>;
  const isLong = nodes.length > MAX_SHOWN;
  const wanted = isLong ? nodes.filter(({ label }) => label.toLowerCase().includes(tree.filter.toLowerCase())) : nodes;
  return (
    <ul>
      {wanted.slice(0, MAX_SHOWN).map((node) => (
        <Entry key={`${node.icon} ${node.sql}`} {...tree} node={node} />
      ))}
      {wanted.length > MAX_SHOWN && (
        <li class="note">{countText(wanted.length - MAX_SHOWN)} more. The filter finds them</li>
      )}
    </ul>
  );
}

interface SourcesProps extends Actions {
  readonly catalog: Catalog;
  readonly folders: readonly string[];
  refresh(): void;
}

export function Sources({ catalog, folders, refresh, ...actions }: SourcesProps): VNode {
  const [filter, setFilter] = useState('');
  const tree = { ...actions, filter, version: catalog };
  return (
    <aside class="sources" aria-label="Sources">
      <div class="toolbar">
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <IconButton icon="refresh" label="List again" onClick={refresh} />
      </div>
      <div class="tree">
        <h2>Tables</h2>
        <Branch {...tree} load={() => tableRoots(catalog)} />
        <h2>Files</h2>
        {folders.length > 0 ? (
          <Branch {...tree} load={() => fileRoots(catalog, folders)} />
        ) : (
          <p class="note">This server allows no folder</p>
        )}
      </div>
    </aside>
  );
}
