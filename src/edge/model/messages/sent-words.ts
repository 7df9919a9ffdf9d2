import type { Json } from '../../../util/json/json';
import type { SdkReport } from '../../../core/calls/sdk-report';

/** What an app has streamed to its user. */
export interface Streamed {
  text: string;
  /** In order, what the stream says became of each call. The name is empty if the call was asked for in an earlier stream. */
  reports?: SdkReport[];
  /** Where the stream tells of the app's failure. */
  error?: string;
}

/** The assistant's words in a stream that may send one message in pieces, then whole, and then again. */
export class SentWords {
  private readonly texts: string[] = [];
  /** Each message's place in `texts`. The two forms are kept apart, since a stream may send both by turns. */
  private readonly pieced = new Map<Json | undefined, number>();
  private readonly whole = new Map<Json | undefined, number>();

  append(id: Json | undefined, piece: string): void {
    const at = this.pieced.get(id) ?? this.texts.push('') - 1;
    this.pieced.set(id, at);
    this.texts[at] += piece;
  }

  /** Words that a later version takes back are kept, since the user has been sent them. */
  addWhole(id: Json | undefined, text: string): void {
    const at = this.whole.get(id) ?? -1;
    if (at >= 0 && text.startsWith(this.texts[at] ?? '')) this.texts[at] = text;
    else this.whole.set(id, this.texts.push(text) - 1);
  }

  /** What a paused run asks its user, which may be data. */
  addQuestion(question: Json | undefined): void {
    if (question) this.texts.push(typeof question === 'string' ? question : JSON.stringify(question));
  }

  /** Equal texts count once whatever their ids, since an app may store a streamed message under a new one. */
  get text(): string {
    return [...new Set(this.texts)].filter(Boolean).join('\n');
  }
}
