import { css } from './css';

export const GRID = css`
  .sidebar {
    display: flex;
    flex-direction: column;
    border-right: 1px solid var(--line);
    background: var(--card);
  }
  .filters {
    display: flex;
    flex-wrap: wrap;
    gap: 8px;
    padding: 12px 16px 0;
  }
  .filters input {
    width: 100%;
    padding: 6px 10px;
    background: var(--page);
  }
  .filters .switch {
    width: 100%;
  }
  .filters select {
    flex: 1;
    font-size: 13px;
  }
  .amount {
    color: var(--muted);
    font-size: 12px;
  }
  .tally {
    padding: 8px 16px;
    border-bottom: 1px solid var(--line);
    color: var(--muted);
    font-size: 12px;
  }
  .grid {
    flex: 1;
    overflow-y: auto;
  }
  .empty {
    padding: 24px 16px;
    color: var(--muted);
  }
  .source {
    padding: 5px 16px;
    background: var(--page);
    color: var(--muted);
    font: 12px/1.5 var(--mono);
  }
  .row {
    display: flex;
    align-items: center;
    gap: 10px;
    min-height: 38px;
    scroll-margin: 90px;
    padding: 5px 16px 5px 13px;
    border-bottom: 1px solid var(--sunken);
    border-left: 3px solid var(--tone);
  }
  .row.passed {
    border-left-color: transparent;
  }
  .row:hover {
    background: var(--page);
  }
  .row.selected {
    background: var(--accent-soft);
  }
  .label {
    flex: 1;
    line-height: 1.35;
  }
  .name {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    color: inherit;
    font-weight: 500;
    text-decoration: none;
  }
  .name:hover {
    text-decoration: underline;
  }
  .cause {
    overflow: hidden;
    color: var(--muted);
    font-size: 12px;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .cells {
    display: flex;
    flex-wrap: wrap;
    gap: 3px;
  }
  .row .cells {
    flex: none;
    max-width: 132px;
  }
  .cell {
    flex: none;
    min-width: 24px;
    padding: 0 5px;
    border-radius: 5px;
    background: var(--tone-soft);
    color: var(--tone);
    font-size: 12px;
    font-weight: 600;
    line-height: 24px;
    text-align: center;
    text-decoration: none;
    white-space: nowrap;
  }
  .cell.failed {
    background: light-dark(#c9333f, #b53a44);
    color: #fff;
  }
  .cell.faded {
    opacity: 0.25;
  }
  .cell:hover,
  .cell[aria-current] {
    box-shadow:
      0 0 0 1px var(--card),
      0 0 0 3px var(--text);
  }
  @media (max-width: 860px) {
    .sidebar {
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }
    .grid {
      flex: none;
      max-height: 62vh;
    }
    .in-scenario .sidebar,
    .in-scenario .top .muted {
      display: none;
    }
    .filters input {
      font-size: 16px;
    }
  }
`;
