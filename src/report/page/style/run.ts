import { css } from './css';

export const RUN = css`
  .back {
    font-size: 13px;
    text-decoration: none;
  }
  .title {
    display: flex;
    align-items: center;
    gap: 10px;
    margin: 2px 0;
  }
  blockquote {
    margin-top: 8px;
    padding-left: 10px;
    border-left: 3px solid var(--line);
  }
  .picker {
    max-height: 108px;
    margin: 8px -4px 2px;
    padding: 4px;
    overflow-y: auto;
  }
  .picker .cells {
    gap: 6px;
  }
  .picker .cell {
    padding: 0 9px;
  }
  .scenario > details > summary {
    width: fit-content;
    color: var(--muted);
    font-size: 13px;
  }
  .end-states {
    margin-top: 6px;
  }
  .end-states > li {
    display: grid;
    grid-template-columns: minmax(90px, 1fr) 4fr;
    align-items: start;
    gap: 12px;
  }
  .run-head {
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    justify-content: space-between;
    gap: 0 16px;
    margin-top: 12px;
    padding-top: 14px;
    border-top: 1px solid var(--line);
  }
  .run-head h3 {
    color: var(--tone);
    font-size: 17px;
  }
  .strip {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px;
    margin-top: 8px;
  }
  .strip button {
    padding: 1px 7px;
    color: var(--muted);
    font: 12px/1.7 var(--mono);
  }
  .strip .wrote {
    color: var(--text);
    font-weight: 700;
  }
  .strip .threw {
    background: var(--amber-soft);
    color: var(--amber);
  }
  .strip .guilty {
    border-color: var(--red);
    background: var(--red-soft);
    color: var(--red);
    font-weight: 700;
  }
  .fold {
    padding: 0 6px;
    line-height: 1.2;
    color: var(--accent);
  }
  .strip + section {
    margin-top: 12px;
  }
  .finding {
    margin-top: 10px;
    border-left: 3px solid var(--tone);
  }
  .finding-head {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 8px;
    margin-bottom: 4px;
  }
  .finding h4 {
    margin-right: auto;
    color: var(--tone);
    font-size: 13px;
  }
  .finding h4::first-letter {
    text-transform: uppercase;
  }
  .blame {
    padding: 0 8px;
    border-color: transparent;
    background: var(--red-soft);
    color: var(--red);
    font-size: 13px;
    text-align: left;
  }
  .what {
    font-weight: 600;
  }
  .details {
    padding-left: 2ch;
  }
  .beside {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(260px, 100%), 1fr));
    gap: 8px;
    margin-top: 8px;
  }
  .beside > div,
  .request > div {
    padding: 6px 10px;
    border: 1px solid var(--line);
    border-radius: 6px;
    background: var(--page);
    color: var(--text);
  }
  .beside > .passed h5,
  .beside > .failed h5 {
    color: var(--tone);
  }
  mark {
    border-radius: 3px;
    background: var(--tone-soft);
    box-shadow: 0 0 0 1px var(--tone-soft);
    color: var(--tone);
    font-weight: 700;
  }
  .command {
    display: flex;
    align-items: start;
    justify-content: space-between;
    gap: 12px;
  }
  .command button {
    flex: none;
  }
  .timeline {
    margin-top: 10px;
  }
  .timeline > li {
    margin-top: 6px;
  }
  .speech {
    display: grid;
    grid-template-columns: 52px 1fr;
    align-items: baseline;
  }
  .speech p {
    width: fit-content;
    max-width: min(100%, 90ch);
    padding: 6px 12px;
    border-radius: 8px;
    background: var(--sunken);
  }
  .timeline > .user {
    margin-top: 14px;
  }
  .speech.user p {
    background: var(--accent-soft);
  }
  .call,
  .exchange {
    margin-left: 52px;
  }
  .exchange {
    color: var(--muted);
    font-size: 12px;
  }
  .request > * {
    margin-top: 6px;
  }
  .call {
    padding: 5px 10px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--card);
  }
  .call.guilty {
    border-color: var(--red);
    box-shadow: inset 3px 0 var(--red);
  }
  .call > details > summary {
    display: flex;
    align-items: baseline;
    gap: 2px 8px;
  }
  .call > details > summary::before {
    content: '▸';
    color: var(--muted);
  }
  .call > details[open] > summary::before {
    content: '▾';
  }
  .call > details[open] {
    margin-bottom: 6px;
  }
  .number {
    flex: none;
    color: var(--muted);
    font-size: 12px;
  }
  .tool {
    font-weight: 700;
  }
  .args {
    flex: 1;
    overflow: hidden;
    color: var(--muted);
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .charge,
  .error {
    margin: 4px 0;
    padding: 3px 8px;
    border-radius: 4px;
    background: var(--red-soft);
    color: var(--red);
  }
  .error {
    background: var(--amber-soft);
    color: var(--amber);
  }
  .changes {
    font: 12.5px/1.6 var(--mono);
    white-space: pre-wrap;
  }
  .call .changes {
    margin-top: 4px;
    padding-top: 4px;
    border-top: 1px dashed var(--line);
  }
  .changes b {
    color: var(--amber);
    font-weight: 400;
  }
  .created b {
    color: var(--green);
  }
  .deleted b {
    color: var(--red);
  }
  .changes summary {
    list-style: none;
  }
  .changes summary::after {
    content: ' ▸';
    color: var(--accent);
  }
  del {
    color: var(--muted);
    text-decoration: none;
  }
  ins {
    text-decoration: none;
  }
  @media (max-width: 860px) {
    .speech {
      display: block;
    }
    .call,
    .exchange {
      margin-left: 0;
    }
    .call > details > summary {
      flex-wrap: wrap;
    }
    .args {
      flex-basis: 100%;
    }
  }
`;
