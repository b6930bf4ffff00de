import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from './cache.ts';
import { findTool, run } from './tools.ts';

/** From `group:artifact:version`. `extra` is further XML, such as a classifier. */
export function dependency(coordinates: string, extra = ''): string {
  const [group, artifact, version] = coordinates.split(':');
  const name = `<groupId>${group}</groupId><artifactId>${artifact}</artifactId>`;
  return `<dependency>${name}<version>${version}</version>${extra}</dependency>`;
}

/** For a dependency's `extra`: none of its own dependencies come with it. */
export const ALONE = '<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>';

export const pomOf = (dependencies: readonly string[]): string => `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>springbok</groupId><artifactId>test-jars</artifactId><version>1</version>
  <dependencies>${dependencies.join('\n')}</dependencies>
</project>`;

/** Fetches a POM's dependencies with Maven, and returns the class path entry for their jars. */
export async function mavenJars(name: string, pom: string): Promise<string> {
  const digest = createHash('sha256').update(pom).digest('hex').slice(0, 8);
  const folder = await cachedFolder(`${name}-${digest}`, (cwd) => {
    const maven = findTool('mvn', 'apt-get install maven');
    writeFileSync(join(cwd, 'pom.xml'), pom);
    const goal = ['dependency:copy-dependencies', '-DoutputDirectory=jars', '-DincludeScope=runtime'];
    return run([maven, '--batch-mode', '--quiet', ...goal], { cwd });
  });
  return join(folder, 'jars', '*');
}
