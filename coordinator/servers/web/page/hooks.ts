import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Failure, failureOf, getJson } from './client.ts';

const POLL_INTERVAL_MS = 1000;

export interface Loaded<T> {
  readonly value?: T | undefined;
  readonly failure?: Failure | undefined;
}

/** Fetches again every second, while the tab shows and `mayChange` holds. */
export function usePolled<T>(path: string, mayChange: (value: T) => boolean = () => true): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { readonly path?: string }>({});
  useEffect(() => {
    let timer = 0;
    let isWanted = true;
    const poll = async (): Promise<void> => {
      let goesOn = true;
      try {
        const value = document.hidden ? undefined : await getJson<T>(path);
        if (value !== undefined && isWanted) setLoaded({ path, value });
        goesOn = value === undefined || mayChange(value);
      } catch (error) {
        const failure = failureOf(error);
        if (isWanted) setLoaded({ path, failure });
        goesOn = failure.code !== 'NOT_FOUND';
      }
      if (goesOn && isWanted) timer = setTimeout(poll, POLL_INTERVAL_MS);
    };
    void poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [path]);
  return loaded.path === path ? loaded : {};
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** Gives a ref for an element, and that element's size. */
export function useSize(): [{ current: HTMLDivElement | null }, Size] {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>({ width: 800, height: 400 });
  useLayoutEffect(() => {
    const element = ref.current as HTMLDivElement;
    const measure = (): void => {
      // A hidden element has no size.
      if (element.offsetWidth > 0) setSize({ width: element.offsetWidth, height: element.offsetHeight });
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}

/** What follows `#/` in the address. */
export function useRoute(): string {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return hash.startsWith('#/') ? hash.slice(2) : '';
}
