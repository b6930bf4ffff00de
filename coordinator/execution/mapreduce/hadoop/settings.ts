import { invalid, SpringbokError } from '../../../../base/index.ts';
import {
  type HadoopConfiguration,
  loadHadoopConfiguration,
  resolveTarget,
  splitAddress,
  splitLocation,
} from '../../../../connectors/index.ts';

export interface HadoopSettings {
  readonly user: string;
  /** The URL of each ResourceManager's web server. */
  readonly resourceManagers: readonly string[];
  /** The user's own folder on the default file system, for scratch files and the runtime. */
  readonly directory: string;
  readonly containerMegabytes: number;
  readonly containerCores: number;
  /** The fewest tasks that share a scan or a shuffle. */
  readonly minTasks: number;
  /** Up to this much input is not worth a job of its own. */
  readonly smallBytes: number;
}

const SITE_FILES = ['core-site.xml', 'yarn-site.xml', 'mapred-site.xml'];
const PREFIX = 'yarn.resourcemanager';
const MIN_CONTAINER_MEGABYTES = 1024;

function resourceManagersOf(configuration: HadoopConfiguration): string[] {
  const isSecure = configuration.get('yarn.http.policy')?.toUpperCase() === 'HTTPS_ONLY';
  const [scheme, webKey, defaultPort] = isSecure
    ? ['https', 'webapp.https.address', 8090]
    : ['http', 'webapp.address', 8088];
  const ids = configuration.get(`${PREFIX}.ha.enabled`) === 'true' ? configuration.list(`${PREFIX}.ha.rm-ids`) : [];
  return (ids.length > 0 ? ids.map((id) => `.${id}`) : ['']).flatMap((suffix) => {
    const addressOf = (key: string): string => configuration.get(`${PREFIX}.${key}${suffix}`) ?? '';
    const hosts = [webKey, 'hostname', 'address'].map((key) => splitAddress(addressOf(key)).host).filter(Boolean);
    // The wildcard says where the server listens, not where to find it.
    const host = hosts.find((name) => name !== '0.0.0.0');
    // A one-machine installation names the framework and leaves every address at its default.
    if (!host && configuration.get('mapreduce.framework.name') !== 'yarn') return [];
    return `${scheme}://${host ?? 'localhost'}:${splitAddress(addressOf(webKey)).port || defaultPort}`;
  });
}

export async function isYarnConfigured(): Promise<boolean> {
  return resourceManagersOf(await loadHadoopConfiguration(SITE_FILES)).length > 0;
}

function notConfigured(lack: string): SpringbokError {
  const folder = process.env.HADOOP_CONF_DIR;
  const reason = folder ? `'${folder}' (HADOOP_CONF_DIR) ${lack}` : 'HADOOP_CONF_DIR is not set';
  return new SpringbokError('INVALID_QUERY', `MapReduce needs the configuration of a YARN cluster, but ${reason}`);
}

export async function readHadoopSettings(): Promise<HadoopSettings> {
  const configuration = await loadHadoopConfiguration(SITE_FILES);
  const resourceManagers = resourceManagersOf(configuration);
  if (resourceManagers.length === 0) throw notConfigured('names no ResourceManager in yarn-site.xml');
  const fileSystem = configuration.get('fs.defaultFS') ?? configuration.get('fs.default.name') ?? '';
  if (!fileSystem.startsWith('hdfs://')) throw notConfigured('gives no HDFS as fs.defaultFS in core-site.xml');
  const root = `hdfs://${splitLocation(fileSystem).authority}`;
  const { user } = await resolveTarget(root);
  const parent = configuration.get('springbok.mapreduce.directory') ?? '/user';
  const directory = `/${parent}/${user}/.springbok`.replace(/\/+/g, '/');
  // Hadoop reads these paths as URIs, as globs and as lists.
  if (!/^[\w./@-]+$/.test(directory)) {
    const message = `MapReduce cannot work in '${directory}': use only ASCII letters, digits and . _ - @ in its name`;
    invalid(message);
  }
  const numberOf = (name: string, fallback: number): number => {
    const text = configuration.get(name) ?? String(fallback);
    if (/^-?\d+$/.test(text)) return Number(text) < 0 ? fallback : Number(text);
    invalid(`The Hadoop setting ${name} must be a whole number, not '${text}'`);
  };
  return {
    user,
    resourceManagers,
    directory: root + directory,
    containerMegabytes: Math.max(MIN_CONTAINER_MEGABYTES, numberOf('mapreduce.map.memory.mb', 2048)),
    containerCores: Math.max(1, numberOf('mapreduce.map.cpu.vcores', 1)),
    minTasks: Math.max(2, numberOf('mapreduce.job.maps', 2)),
    smallBytes: numberOf('springbok.mapreduce.small-bytes', 32 * 2 ** 20),
  };
}
