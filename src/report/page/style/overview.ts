import { css } from './css';

export const OVERVIEW = css`
  table {
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
  }
  th,
  td {
    padding: 5px 10px;
    text-align: left;
  }
  th {
    font-weight: 600;
  }
  tr + tr,
  .variants > tr {
    border-top: 1px solid var(--line);
  }
  th small {
    display: block;
    color: var(--muted);
    font-size: 12px;
    font-weight: 400;
  }
  .plot {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 12px 32px;
  }
  .plot svg {
    flex: 1 1 300px;
    max-width: 500px;
  }
  .figures {
    flex: 1 1 280px;
    max-width: 420px;
    overflow-wrap: normal;
  }
  .plot line {
    stroke: var(--line);
  }
  .plot text {
    fill: var(--muted);
    font-size: 11px;
  }
  .plot .all {
    color: var(--accent);
  }
  .plot .any {
    color: var(--muted);
  }
  .plot polyline {
    fill: none;
    stroke: currentColor;
    stroke-width: 2;
  }
  .plot .any polyline {
    stroke-dasharray: 5 4;
    stroke-width: 1.5;
  }
  .plot circle {
    fill: currentColor;
  }
  .key {
    display: inline-block;
    width: 18px;
    margin-right: 6px;
    border-top: 2px solid;
    vertical-align: middle;
  }
  .key.any {
    border-top-style: dashed;
  }
  .kinds {
    padding: 6px;
  }
  .kinds button {
    display: grid;
    grid-template-columns: 140px 1fr 84px;
    align-items: center;
    gap: 10px;
    width: 100%;
    padding: 4px 8px;
    border: 0;
    text-align: left;
  }
  .kinds button:hover {
    background: var(--sunken);
  }
  .kinds button > :last-child {
    color: var(--muted);
    text-align: right;
  }
  .bar {
    min-width: 2px;
    height: 8px;
    border-radius: 2px;
    background: var(--red);
  }
  .scrolls {
    overflow-x: auto;
  }
  .variants {
    width: 100%;
  }
  .variants th,
  .variants td {
    min-width: 110px;
  }
  .variants [scope='row'] {
    font-weight: 400;
  }
  .variants thead [scope='row'] {
    color: var(--muted);
  }
  .gaps dt {
    margin: 8px 0 4px;
    color: var(--muted);
    font-size: 13px;
  }
  .gaps dd {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  .tag,
  kbd {
    padding: 1px 6px;
    border-radius: 4px;
    background: var(--sunken);
    color: var(--text);
  }
  .keys {
    display: flex;
    flex-wrap: wrap;
    gap: 6px 18px;
    margin-top: 24px;
    color: var(--muted);
    font-size: 12px;
  }
`;
