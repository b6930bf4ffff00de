import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf, SpringbokError } from '../../../base/errors.ts';
import { TtlCache } from '../../../base/index.ts';
import { absoluteLocation } from '../locations.ts';

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml'];
const INNERMOST_VARIABLE = /\$\{([^${}\s]+)\}/g;
/** Hadoop's own limit for variables. It also ends circular includes. */
const MAX_DEPTH = 20;

/** An element as the parser gives it when it preserves order: its one tag with the children, and its attributes. */
type XmlNode = { [tag: string]: XmlNode[] | undefined } & { ':@'?: { href?: string }; '#text'?: string };

interface Property {
  readonly value: string;
  readonly final: boolean;
}

const configurations = new TtlCache<HadoopConfiguration>(10_000, 8);

export class HadoopConfiguration {
  readonly #properties = new Map<string, Property>();

  get(name: string): string | undefined {
    let value = this.#properties.get(name)?.value;
    for (let depth = 0; value !== undefined; depth++) {
      const expanded = value.replace(INNERMOST_VARIABLE, (text, variable) => this.#variable(variable) ?? text);
      if (expanded === value) break;
      if (depth === MAX_DEPTH || expanded.length > 100_000) {
        throw new SpringbokError('BAD_DATA', `The Hadoop setting ${name} is defined in terms of itself`);
      }
      value = expanded;
    }
    return value || undefined;
  }

  list(name: string): string[] {
    return this.get(name)?.match(/[^,\s]+/g) ?? [];
  }

  #variable(name: string): string | undefined {
    if (name === 'user.name') return userInfo().username;
    const [, variable, operator, fallback] = /^env\.(\w+)(?:(:?-)(.*))?$/.exec(name) ?? [];
    if (variable === undefined) return this.#properties.get(name)?.value;
    return operator === ':-' ? process.env[variable] || fallback : (process.env[variable] ?? fallback);
  }

  async addFile(path: string, depth: number): Promise<void> {
    await this.#addNodes(await parseXml(path, depth), path, depth);
  }

  async #addNodes(nodes: readonly XmlNode[], path: string, depth: number): Promise<void> {
    for (const node of nodes) {
      if (node.configuration) await this.#addNodes(node.configuration, path, depth);
      if (node.property) this.#addProperty(node.property);
      if (node.include) {
        const included = absoluteLocation(node[':@']?.href ?? '', dirname(path));
        const fallback = node.include.find((child) => child.fallback)?.fallback;
        if (fallback && !existsSync(included)) await this.#addNodes(fallback, path, depth);
        else await this.addFile(included, depth + 1);
      }
    }
  }

  #addProperty(fields: readonly XmlNode[]): void {
    const text = (tag: string): string => fields.find((field) => field[tag])?.[tag]?.[0]?.['#text'] ?? '';
    if (this.#properties.get(text('name'))?.final) return;
    this.#properties.set(text('name'), { value: text('value'), final: text('final') === 'true' });
  }
}

async function parseXml(path: string, depth: number): Promise<XmlNode[]> {
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    preserveOrder: true,
    removeNSPrefix: true,
    parseTagValue: false,
    ignoreAttributes: false,
    attributeNamePrefix: '',
  });
  try {
    if (depth > MAX_DEPTH) throw new Error('it includes itself');
    return parser.parse(await readFile(path, 'utf8'), true);
  } catch (error) {
    throw new SpringbokError('BAD_DATA', `Cannot read the Hadoop configuration '${path}': ${messageOf(error)}`);
  }
}

/** From `HADOOP_CONF_DIR`. Empty if that is not set. */
export function loadHadoopConfiguration(siteFiles: readonly string[] = SITE_FILES): Promise<HadoopConfiguration> {
  const folder = process.env.HADOOP_CONF_DIR ?? '';
  return configurations.getOrLoad(join(folder, ...siteFiles), async () => {
    const configuration = new HadoopConfiguration();
    const paths = folder ? siteFiles.map((name) => join(folder, name)) : [];
    for (const path of paths.filter((candidate) => existsSync(candidate))) await configuration.addFile(path, 0);
    return configuration;
  });
}
