import { NEEDS_SERVER } from '../../sql';

// All that PostgreSQL knows in PGlite is in one WebAssembly memory, and in Emscripten's files in memory. An image is a
// copy of both, as fork() would make. Starting another PGlite instead takes half a second and 100 MB.

/** The parts of Emscripten's module that are used. Its files' fields are not public. */
export interface Emscripten {
  HEAPU8: Uint8Array;
  FS: {
    root: FileNode;
    nameTable: unknown[];
    streams: (OpenFile | null)[];
    write(stream: OpenFile, ...rest: unknown[]): number;
  };
}

interface FileNode {
  /** A file's bytes, or a folder's entries. */
  contents?: Uint8Array | Record<string, FileNode> | null;
}

interface OpenFile {
  node: FileNode;
  fd: number;
  position: number;
}

export interface Image {
  pages: readonly Buffer[];
  nodes: ReadonlyMap<FileNode, FileNode>;
  nameTable: readonly unknown[];
  streams: readonly ((OpenFile & { stream: OpenFile }) | null)[];
}

const PAGE = 65_536;
const ZEROS = Buffer.alloc(PAGE);

const isFolder = (contents: FileNode['contents']): contents is Record<string, FileNode> =>
  !!contents && !ArrayBuffer.isView(contents);
const copyOf = (node: FileNode) =>
  isFolder(node.contents) ? { ...node, contents: { ...node.contents } } : { ...node };

/** Takes images of one PGlite, and puts them back. They share whatever is the same in both. */
export class Images {
  /** The bytes of files that an image holds, which are copied before they are written to. */
  private readonly kept = new WeakSet<object>();

  constructor(private readonly module: Emscripten) {
    const { FS, HEAPU8 } = module as Partial<Emscripten>;
    if (!HEAPU8 || !FS || !isFolder(FS.root.contents) || !Array.isArray(FS.nameTable) || !Array.isArray(FS.streams))
      throw new Error(`This version of PGlite cannot be copied for each run. Install 0.6, or else: ${NEEDS_SERVER}`);
    const { write } = FS;
    FS.write = (stream, ...rest) => {
      const { node } = stream;
      if (ArrayBuffer.isView(node.contents) && this.kept.has(node.contents))
        node.contents = new Uint8Array(node.contents);
      return write.call(FS, stream, ...rest);
    };
  }

  take(last: Image | undefined): Image {
    const { memory } = this;
    const pages: Buffer[] = [];
    for (let at = 0; at < memory.length; at += PAGE) {
      const known = last?.pages[pages.length] ?? ZEROS;
      pages.push(known.compare(memory, at, at + PAGE) === 0 ? known : Buffer.from(memory.subarray(at, at + PAGE)));
    }
    // The allocator marks the end of its heap, so what lies past the last mark is not in use.
    pages.length = pages.findLastIndex((page) => page !== ZEROS) + 1;

    const { root, nameTable, streams } = this.module.FS;
    const nodes = new Map<FileNode, FileNode>();
    const visit = (node: FileNode) => {
      nodes.set(node, copyOf(node));
      if (isFolder(node.contents)) Object.values(node.contents).forEach(visit);
      else if (node.contents) this.kept.add(node.contents);
    };
    visit(root);
    // An open file may have been deleted.
    for (const stream of streams) if (stream && !nodes.has(stream.node)) visit(stream.node);
    const open = Array.from(streams, (stream) =>
      stream ? { stream, node: stream.node, fd: stream.fd, position: stream.position } : null,
    );
    return { pages, nodes, nameTable: [...nameTable], streams: open };
  }

  restore({ pages, nodes, nameTable, streams }: Image): void {
    const { memory } = this;
    pages.forEach((page, at) => page.compare(memory, at * PAGE, (at + 1) * PAGE) === 0 || page.copy(memory, at * PAGE));
    for (const [node, saved] of nodes) Object.assign(node, isFolder(saved.contents) ? copyOf(saved) : saved);
    const { FS } = this.module;
    FS.nameTable = [...nameTable];
    FS.streams = streams.map((open) => open && Object.assign(open.stream, { fd: open.fd, position: open.position }));
  }

  /** The memory's buffer is another once the memory has grown. */
  private get memory(): Buffer {
    return Buffer.from(this.module.HEAPU8.buffer);
  }
}
