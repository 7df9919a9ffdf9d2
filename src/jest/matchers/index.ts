export { toBeUnchanged } from './to-be-unchanged';
export { toEndLike } from './to-end-like';
export { toHaveCalledTool } from './to-have-called-tool';
export { toHaveChanged } from './to-have-changed';
export { toHaveChangedOnly } from './to-have-changed-only';
