export const HINT_FILE = 'version-hint.text';

/** The first group is the version in a table that its folder alone describes, and the second in one of a catalog. */
export const METADATA_FILE = /^(?:v(\d+)|(\d{5,})-[\w-]+)(?:\.gz)?\.metadata\.json(?:\.gz)?$/;

export const versionOfFile = (name: string): number => Number(METADATA_FILE.exec(name)?.slice(1).find(Boolean));
