import type { CallRecord, RunRecord } from '../../../run/record/record';
import type { View } from './address';
import { drawCall } from './call';
import { choice, el, fill, section, type Child } from './dom';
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
  private readonly press: (view: View) => void;
  private steps: Step[] = [];
  private list: Paged | undefined;

  constructor(private readonly run: RunRecord) {
    const views = (Object.keys(VIEWS) as View[]).filter((view) => run[view].length > 0);
    const options = views.map((view) => [view, VIEWS[view]] as const);
    const tabs = choice('View', options, (view) => this.show((chosen.view = view)));
    this.press = tabs.press;
    this.element = section('What happened', views.length > 1 && tabs.element, this.body);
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
    const blaming = ({ number }: CallRecord) => findings.filter((finding) => finding.calls.includes(number));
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
    const made = calls.map((call) => ({ at: call.number, draw: () => drawCall(call, blaming(call)) }));
    this.steps = [...speech[view], ...made].sort((one, other) => one.at - other.at);
    this.list = paged(el('ol', 'timeline'), this.steps, 150, (step) => step.draw());
    fill(this.body, this.list.element, calls.length === 0 && el('p', 'muted', 'No tool was called.'));
    this.press(view);
  }
}

/** An agent that holds the conversation by itself leaves the user's turns only in its traffic. */
function fullestView({ conversation, traffic }: RunRecord): View {
  const sent = traffic.flatMap((exchange) => (exchange.speaker === 'agent' ? exchange.sent : []));
  const userTurns = (messages: readonly { role: string }[]) => messages.filter(({ role }) => role === 'user').length;
  const onlyTraffic = conversation.length === 0 && traffic.length > 0;
  return onlyTraffic || userTurns(sent) > userTurns(conversation) ? 'traffic' : 'conversation';
}
