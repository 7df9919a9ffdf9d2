interface ResolverOptions {
  defaultResolver(request: string, options: ResolverOptions): string;
}

/** Finds `./x.ts` for `./x.js`, as TypeScript does. Whatever Jest finds by itself is left as it is. */
function resolve(request: string, options: ResolverOptions): string {
  try {
    return options.defaultResolver(request, options);
  } catch (error) {
    if (!/^\.\.?\/.*\.[cm]?jsx?$/.test(request)) throw error;
    for (const source of [request.replace(/js(x?)$/, 'ts$1'), request.replace(/js$/, 'tsx')]) {
      try {
        return options.defaultResolver(source, options);
      } catch {
        // The first error names the path as the user wrote it.
      }
    }
    throw error;
  }
}

export = resolve;
