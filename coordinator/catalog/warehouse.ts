import { join } from 'node:path';
import { absoluteLocation } from '../../connectors/index.ts';
import { springbokHome } from '../../impalad/index.ts';
import { CatalogFile } from './catalog-file.ts';
import { TemporarySpaces } from './temporary-space.ts';

export interface WarehouseOptions {
  readonly warehouse?: string | undefined;
  readonly workingDirectory?: string | undefined;
}

/** What an engine's sessions share: the stored catalog, the place for new tables, and each one's temporary tables. */
export class Warehouse {
  readonly location: string;
  readonly catalog = new CatalogFile(join(springbokHome(), 'catalog'));
  readonly temporarySpaces: TemporarySpaces;

  constructor({ warehouse, workingDirectory = process.cwd() }: WarehouseOptions, scratchDirectory: string) {
    this.location = absoluteLocation(warehouse || join(springbokHome(), 'warehouse'), workingDirectory);
    this.temporarySpaces = new TemporarySpaces(join(scratchDirectory, 'temporary'));
  }
}
