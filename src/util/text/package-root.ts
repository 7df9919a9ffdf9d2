/** The package's folder, whether this code runs from its source or from a bundle. */
export const PACKAGE_ROOT = __dirname.replace(/^(.*)[\\/](src|dist)([\\/].*)?$/, '$1');
