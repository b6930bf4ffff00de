import { SpringbokError } from '../../../../base/errors.ts';
import { transferAddressOf } from '../datanodes.ts';
import { askNameNode } from '../namenodes.ts';
import { isDead } from '../routes.ts';
import type { Target } from '../target.ts';
import type { Parameters } from '../webhdfs.ts';

/**
 * The URL that takes a new file's bytes, on a DataNode that has not failed lately if there is one. The NameNode goes on
 * offering a dead DataNode for ten minutes, and always the one on the client's own host.
 */
export async function uploadUrl(target: Target, create: Parameters, signal: AbortSignal): Promise<URL> {
  const ask = async (exclusion: Parameters): Promise<URL> => {
    const parameters = { op: 'CREATE', noredirect: 'true', ...create, ...exclusion };
    return new URL(await askNameNode<string>(target, parameters, 'Location', signal));
  };
  const excluded = new Set<string>();
  let url = await ask({});
  while (isDead(url.host)) {
    const dataNode = await transferAddressOf(url.host, target, signal);
    if (excluded.has(dataNode)) break;
    excluded.add(dataNode);
    try {
      url = await ask({ excludedatanodes: [...excluded].join() });
    } catch (error) {
      // The NameNode has no other DataNode to offer.
      if (error instanceof SpringbokError && error.code === 'INVALID_QUERY') break;
      throw error;
    }
  }
  return url;
}
