// Anthropic, Bedrock and Gemini's Interactions API stream an answer as numbered blocks, each a start and its deltas.
import { isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { stringIn } from './loose';

/** What an event adds to the block of its index: a start, text, a piece of a call's arguments, or further fields. */
type Piece = Partial<Record<'index' | 'start' | 'text' | 'json', Json>> & { fields?: JsonObject };

type Block = { fields: JsonObject; text: string; json: string };

export function joinBlocks(pieces: readonly Piece[]): Block[] {
  const blocks: (Block & Pick<Piece, 'index'>)[] = [];
  for (const { index, start, text, json, fields } of pieces) {
    // Bedrock's block of text has no start. A second start at an index is another block, so that no call is lost.
    const open = isRecord(start) ? undefined : blocks.findLast((block) => block.index === index);
    const block = open ?? { index, fields: isRecord(start) ? start : {}, text: '', json: '' };
    if (!open) blocks.push(block);
    if (fields) block.fields = { ...block.fields, ...fields };
    block.text += stringIn(text);
    block.json += stringIn(json);
  }
  return blocks;
}
