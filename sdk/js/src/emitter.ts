import { report } from './errors.js';

/** Calls listeners by name. One that throws is reported, and the rest still run. */
export class Emitter<Events extends Record<keyof Events, unknown[]>> {
  // Lists are replaced and never changed, so a listener may add or remove others.
  #listeners: { [Name in keyof Events]?: readonly ((...args: Events[Name]) => void)[] } = {};

  on<Name extends keyof Events>(name: Name, listener: (...args: Events[Name]) => void): () => void {
    const own = (...args: Events[Name]) => listener(...args);
    this.#listeners[name] = [...(this.#listeners[name] ?? []), own];
    return () => {
      this.#listeners[name] = this.#listeners[name]?.filter((other) => other !== own);
    };
  }

  emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): void {
    const listeners = this.#listeners[name];
    if (!listeners) return;
    for (const listener of listeners) {
      try {
        listener(...args);
      } catch (error) {
        report(error);
      }
    }
  }

  clear(): void {
    this.#listeners = {};
  }
}
