/** For a module that loads on first use. Node resolves the name anew at every `import()`, which is slow on a hot path. */
export function loadOnce<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}
