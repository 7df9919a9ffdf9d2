import fc from 'fast-check';
import { nanoid } from 'nanoid';
import { randomBytes, randomUUID } from 'node:crypto';
import { PROTOCOLS } from '../../../src/edge/model/protocols';
import { Varying } from '../../../src/edge/model/recording/varying/varying';
import { withClockShifted } from '../../../src/util/scope/other-clock';

const DAY = 86_400_000;
const LOCALES =
  'en-US en-GB de-DE fr-FR fr-CA es-ES pt-BR it-IT pl-PL ru-RU fi-FI tr-TR ja-JP zh-CN zh-TW ko-KR ar-EG he-IL fa-IR hi-IN bn-BD th-TH vi-VN'.split(
    ' ',
  );
const STYLES: Intl.DateTimeFormatOptions[] = [
  { dateStyle: 'short', timeStyle: 'medium' },
  { dateStyle: 'full', timeStyle: 'long' },
  { dateStyle: 'full', timeStyle: 'full' },
  { dateStyle: 'long' },
  { dateStyle: 'medium', timeStyle: 'short' },
  { weekday: 'short', month: 'short', day: 'numeric', year: 'numeric', hour: '2-digit', minute: '2-digit' },
  { weekday: 'long' },
  { timeStyle: 'medium' },
  {},
];
const ZONES = ['UTC', 'America/Los_Angeles', 'Europe/Berlin', 'Asia/Kolkata', 'Pacific/Auckland'];
const IDS = [randomUUID, nanoid, () => `msg_${randomBytes(12).toString('hex')}`];
const FIXED = [
  'Be brief.',
  'Refund up to 40 EUR.',
  'The sale ends on 2024-05-15.',
  '返品は30日以内。',
  'Open Mon to Fri.',
];

type Part = string | { locale: string; style: number } | { id: number };
const chat = PROTOCOLS.find(({ path }) => path.test('/v1/chat/completions'))!;
const requestOf = (texts: string[]) => ({ model: 'm', messages: [{ role: 'system', content: texts.join('') }] });

const textsOf = (parts: Part[], at: number, timeZone?: string) =>
  parts.map((part) => {
    if (typeof part === 'string') return part;
    if ('id' in part) return IDS[part.id]!();
    return new Intl.DateTimeFormat(part.locale, { ...STYLES[part.style], timeZone }).format(at);
  });

function offsetIn(timeZone: string, at: number): number {
  const wall = Date.parse(`${new Date(at).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T')}Z`);
  return Math.round((wall - at) / 60_000);
}

const under = <T>(at: number, work: () => T) => withClockShifted(at - Date.now(), async () => work());

/** Records a prompt at a moment and in a zone. Gives a function that says whether some texts replay at a later moment. */
async function recorded(parts: Part[], at: number, zone: string, named?: string) {
  const request = requestOf(textsOf(parts, at, named ?? zone));
  const clock = { at: new Date(at).toISOString(), runMs: 500, processMs: 9000, zone, utcOffset: offsetIn(zone, at) };
  const options = { clock, isSeed: () => false, handsOnTimes: false };
  const back = at - 500.505 * DAY;
  const varies = await under(back, () => {
    const learner = new Varying({ ...options, exchanges: [{ request }], isLearning: true });
    const sent = requestOf(textsOf(parts, back, named));
    const filled = learner.fill(chat, 0, [request, sent], true);
    expect(filled.old).toEqual(sent);
    learner.keep(0, filled);
    // The check under a second clock does this for the date of a zone that the app names.
    const isAnyZone = ({ clock = 'hour' }) => named !== undefined && !clock.includes('hour');
    return learner.learnt[0]?.map((place) => (isAnyZone(place) ? { ...place, anyZone: true as const } : place));
  });
  return (texts: string[], later: number) =>
    under(later, () => {
      const sent = requestOf(texts);
      const { old } = new Varying({ ...options, exchanges: [{ request, varies }], isLearning: false }).fill(chat, 0, [
        request,
        sent,
      ]);
      return JSON.stringify(old) === JSON.stringify(sent);
    });
}

const clockPart = fc.record({ locale: fc.constantFrom(...LOCALES), style: fc.nat(STYLES.length - 1) });
const line = fc.tuple(
  fc.constantFrom('Now: ', 'It is ', '今は ', '"at":"'),
  fc.oneof({ arbitrary: clockPart, weight: 3 }, fc.record({ id: fc.nat(IDS.length - 1) })),
  fc.constantFrom('. ', '\n', '" '),
  fc.constantFrom(...FIXED),
  fc.constantFrom(' ', '\n'),
);
const scene = fc.record({
  parts: fc.array(line, { minLength: 1, maxLength: 3 }).map((lines): Part[] => lines.flat()),
  at: fc.integer({ min: Date.UTC(2023, 0) / 1000, max: Date.UTC(2026, 0) / 1000 }).map((seconds) => seconds * 1000),
  hours: fc.nat(23),
  zone: fc.constantFrom(...ZONES),
  isNamed: fc.boolean(),
  edits: fc.array(fc.tuple(fc.nat(), fc.nat(), fc.constantFrom(...'x7 .Mé')), { minLength: 3, maxLength: 3 }),
});

test('a prompt of clocks, new ids and fixed text replays 400 days later, and not with a fixed character changed', async () => {
  const property = fc.asyncProperty(scene, async ({ parts, at, hours, zone, isNamed, edits }) => {
    const named = isNamed ? zone : undefined;
    const replays = await recorded(parts, at, isNamed ? 'UTC' : zone, named);
    const later = at + 400 * DAY + hours * 3_611_000;
    const texts = textsOf(parts, later, named);
    expect([texts, await replays(texts, later)]).toEqual([texts, true]);

    const fixed = [...parts.keys()].filter((index) => typeof parts[index] === 'string');
    for (const [which, where, char] of edits) {
      const index = fixed[which % fixed.length]!;
      const [text, place] = [texts[index]!, where % texts[index]!.length];
      const edited = texts.with(index, text.slice(0, place) + char + text.slice(place + 1));
      if (text[place] !== char) expect([edited, await replays(edited, later)]).toEqual([edited, false]);
    }
  });
  await fc.assert(property, { seed: 28, numRuns: 40 });
}, 60_000);
