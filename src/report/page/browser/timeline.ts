import type { CallRecord, RunRecord } from '../../../run/record/record';
import type { View } from './address';
import { drawCall } from './call';
import { button, el, fill, section, type Child } from './dom';
import { paged, type Paged } from './lazy';
import { drawExchange, drawSpeech } from './speech';

const VIEWS: Record<View, string> = { conversation: 'Conversation', traffic: 'Model traffic', calls: 'Calls only' };

interface Step {
  /** A call stands at its number, and speech half a step after the call before it. */
  at: number;
  draw(): Child;
}

/** The reader's choice holds from run to run. */
export const chosen: { view?: View } = {};

/** A run's calls, in order with what was said between them. */
export class Timeline {
  readonly element: HTMLElement;
  private readonly body = el('div');
  private readonly tabs: [View, HTMLElement][];
  private steps: Step[] = [];
  private list: Paged | undefined;

  constructor(private readonly run: RunRecord) {
    const views = (Object.keys(VIEWS) as View[]).filter((view) => run[view].length > 0);
    this.tabs = views.map((view) => [view, button({}, () => this.show((chosen.view = view)), VIEWS[view])]);
    const tabs = this.tabs.map(([, tab]) => tab);
    this.element = section(
      'What happened',
      tabs.length > 1 && el('div', { class: 'switch', role: 'group', 'aria-label': 'View' }, tabs),
      this.body,
    );
    this.show(chosen.view && views.includes(chosen.view) ? chosen.view : fullestView(run));
  }

  goToCall(number: number): void {
    this.list?.reach(this.steps.findIndex(({ at }) => at === number));
    const call = this.body.querySelector(`[data-call="${number}"]`);
    call?.querySelector('summary')?.focus({ preventScroll: true });
    call?.scrollIntoView({ block: 'center' });
  }

  private show(view: View): void {
    const { calls, conversation, traffic, findings } = this.run;
    const charges = ({ number }: CallRecord) => findings.filter((finding) => finding.calls.includes(number));
    const speech: Record<View, Step[]> = {
      calls: [],
      conversation: conversation.map(({ role, content, callsBefore, simulated }) => ({
        at: callsBefore + 0.5,
        draw: () => drawSpeech(role, content, simulated),
      })),
      traffic: traffic.map((exchange) => ({
        at: exchange.callsBefore + 0.5,
        draw: () => drawExchange(exchange, conversation),
      })),
    };
    const made = calls.map((call) => ({ at: call.number, draw: () => drawCall(call, charges(call)) }));
    this.steps = [...speech[view], ...made].sort((one, other) => one.at - other.at);
    this.list = paged(el('ol', 'timeline'), this.steps, 150, (step) => step.draw());
    fill(this.body, this.list.element, calls.length === 0 && el('p', 'muted', 'No tool was called.'));
    for (const [each, tab] of this.tabs) tab.setAttribute('aria-pressed', String(each === view));
  }
}

/** An agent that holds the conversation by itself leaves the user's turns only in its traffic. */
function fullestView({ conversation, traffic }: RunRecord): View {
  const sent = traffic.flatMap((exchange) => (exchange.speaker === 'agent' ? exchange.sent : []));
  const userTurns = (messages: readonly { role: string }[]) => messages.filter(({ role }) => role === 'user').length;
  const onlyTraffic = conversation.length === 0 && traffic.length > 0;
  return onlyTraffic || userTurns(sent) > userTurns(conversation) ? 'traffic' : 'conversation';
}
